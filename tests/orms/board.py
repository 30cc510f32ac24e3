"""One set of tables, with models for Django and for SQLAlchemy, on any engine.

Django is set up in the tests' own process, and is given each test's database as its default.
"""

import random
import sys
from contextlib import contextmanager

import django
import psycopg
import pymysql
import sqlalchemy as sa
from django.apps import AppConfig
from django.conf import settings
from django.db import connections, models
from django.db.utils import ConnectionHandler
from sqlalchemy import orm

from wilsonsql import Ranking

pymysql.install_as_MySQLdb()
settings.configure(
    INSTALLED_APPS=[AppConfig("board", sys.modules[__name__])],
    LOGGING_CONFIG=None,
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
)
django.setup()


class Base(models.Model):
    class Meta:
        abstract = True


class Topic(Base):
    pass


class Post(Base):
    topic = models.ForeignKey(Topic, models.DO_NOTHING, null=True, db_constraint=False)
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, db_constraint=False)
    likes = models.IntegerField(db_column="ups")
    dislikes = models.IntegerField()
    weight = models.IntegerField(null=True)
    sticky = models.BooleanField(default=False)
    hidden = models.BooleanField(default=False)
    seen = models.IntegerField(default=0)


class Poll(Post):
    pass


class Vote(Base):
    post = models.ForeignKey(Post, models.DO_NOTHING, db_constraint=False)
    value = models.IntegerField()


class Note(Base):
    id = models.UUIDField(primary_key=True)
    book = models.CharField(max_length=9)
    line = models.IntegerField()
    likes = models.IntegerField()


class Mapped(orm.DeclarativeBase):
    pass


class MappedPost(Mapped):
    __tablename__ = "board_post"
    number = orm.mapped_column("id", sa.Integer, primary_key=True)
    topic_id = orm.mapped_column(sa.Integer)
    parent_id = orm.mapped_column(sa.Integer)
    seen = orm.mapped_column(sa.Integer)


class MappedVote(Mapped):
    __tablename__ = "board_vote"
    id = orm.mapped_column(sa.Integer, primary_key=True)


NOTES = sa.Table(
    "board_note",
    Mapped.metadata,
    sa.Column("id", sa.Uuid, primary_key=True),
    sa.Column("book", sa.String),
    sa.Column("line", sa.Integer),
)
ROWS = {"table": "board_post", "within": "topic_id", "where": "NOT hidden"}
ROWS |= {"reply_to": "parent_id", "feed": True, "also": "difference"}
LIKED = Ranking("liked", up="ups", down="dislikes", first="sticky", tiebreak="weight", **ROWS)
VOTED = Ranking(
    "voted", votes="board_vote", item="post_id", up_when="value > 0", down_when="value < 0", **ROWS
)


def django_settings(sql):
    if sql.name == "sqlite":
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(sql.path)}
    if sql.name == "postgresql":
        options = psycopg.conninfo.conninfo_to_dict(sql.url)
        name = options.pop("dbname")
        return {"ENGINE": "django.db.backends.postgresql", "NAME": name, "OPTIONS": options}
    address = {"HOST": str(sql.server.socket), "USER": "root"}
    return {"ENGINE": "django.db.backends.mysql", "NAME": sql.database, **address}


@contextmanager
def django_on(sql):
    connections["default"] = ConnectionHandler({"default": django_settings(sql)})["default"]
    try:
        yield connections["default"]
    finally:
        connections["default"].close()
        del connections["default"]


def sqlalchemy_on(sql):
    driver = {"sqlite": "sqlite", "postgresql": "postgresql+psycopg"}.get(sql.name, "mysql+pymysql")
    return sa.create_engine(f"{driver}://{sql.url.partition('://')[2]}", poolclass=sa.NullPool)


def fill(connection):
    """240 posts with many ties, in topics 1 to 3 or none. Each has a vote for each of its counts."""
    with connection.schema_editor() as editor:
        for model in (Topic, Post, Poll, Vote):
            editor.create_model(model)
    chance, posts = random.Random(1), []
    for key in range(1, 241):
        topic = chance.choice([1, 1, 2, 3, None])
        earlier = [post.pk for post in posts if post.topic_id == topic]
        posts.append(
            Post(
                pk=key,
                topic_id=topic,
                parent_id=chance.choice([None, *earlier[-2:]]),
                likes=chance.choice([0, 0, 1, 2, 9]),
                dislikes=chance.choice([0, 0, 1, 3]),
                weight=chance.choice([None, 1, 2]),
                sticky=key % 40 == 0,
                hidden=key % 23 == 0,
            )
        )
    Topic.objects.bulk_create(Topic(pk=key) for key in (1, 2, 3))
    Post.objects.bulk_create(posts)
    Vote.objects.bulk_create(
        Vote(post=post, value=value)
        for post in posts
        for value in [1] * post.likes + [-1] * post.dislikes
    )
    return posts
