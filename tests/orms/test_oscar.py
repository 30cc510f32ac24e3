"""The manual's rankings for django-oscar, in a test database that Django builds from nothing."""

from pathlib import Path

import psycopg
import pytest
from manual import Reader, blocks
from test_django_projects import MANAGE, dependencies, manage, write_files

pytestmark = pytest.mark.needs_all

SETTINGS = """
import oscar
from oscar.defaults import *
INSTALLED_APPS, SECRET_KEY, SITE_ID, STATIC_URL = ["store", "wilsonsql.django", *oscar.INSTALLED_APPS], "x", 1, "/static/"
HAYSTACK_CONNECTIONS = {{"default": {{"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}}}
DATABASES = {{"default": {{"ENGINE": "django.db.backends.postgresql", "NAME": {dbname!r}, "OPTIONS": {options}}}}}
OSCAR_MODERATE_REVIEWS = False
SILENCED_SYSTEM_CHECKS = ["admin.E403", "admin.E408", "admin.E409", "admin.E410"]
"""
TESTS = """
import wilsonsql
from django.contrib.auth.models import User
from django.db import connection
from django.test import TestCase
from oscar.core.loading import get_model
from store.lists import best_products, helpful_reviews

Product, Review = get_model("catalogue", "Product"), get_model("reviews", "ProductReview")

def product(title, stars, **fields):
    made = Product.objects.create(title=title, **fields)
    for score in stars:
        made.reviews.create(score=score, title="t", body="b")
    return made

class Rankings(TestCase):
    def tearDown(self):
        self.assertEqual([result.faults for result in wilsonsql.verify(connection.connection)], [[], []])

    def test_best_products(self):
        product("lucky", [5, 5]), product("proven", [4, 5] * 15), product("awful", [0] * 9), product("new", [])
        product("withdrawn", [5] * 9, is_public=False)
        shown = [(each.title, each.ranking_ratings) for each in best_products()]
        self.assertEqual(shown, [("proven", 30), ("lucky", 2), ("new", 0), ("awful", 9)])
        Review.objects.filter(product__title="proven").update(status=Review.REJECTED)
        self.assertEqual(best_products().first().title, "lucky")
        Product.objects.get(title="lucky").delete()
        self.assertEqual([each.title for each in best_products()], ["new", "proven", "awful"])

    def test_helpful_reviews(self):
        users = User.objects.bulk_create(User(username=n) for n in range(40))
        shoes = product("shoes", [1, 2, 3, 4])
        disputed, trusted, lone, rejected = shoes.reviews.order_by("score")
        for review, up, down in [(disputed, 25, 15), (trusted, 8, 0), (lone, 1, 0), (rejected, 9, 0)]:
            for n, user in enumerate(users[: up + down]):
                review.vote_up(user) if n < up else review.vote_down(user)
        rejected.status = Review.REJECTED
        rejected.save()
        self.assertEqual(shoes.reviews.first(), disputed)  # by Oscar's own order
        self.assertEqual(list(helpful_reviews(shoes)), [trusted, disputed, lone])
"""


def test_helpful_reviews_and_best_products(db, url, server, tmp_path, monkeypatch):
    options = psycopg.conninfo.conninfo_to_dict(url)
    settings = SETTINGS.format(dbname=options.pop("dbname"), options=options)
    app = {"store/__init__.py": "", "store/migrations/__init__.py": "", "store/tests.py": TESTS}
    write_files(tmp_path, {"manage.py": MANAGE, "settings.py": settings, **app})
    monkeypatch.chdir(tmp_path)
    Reader(db, None, server.bin).follow(blocks("docs/orms.md", "django-oscar"))
    written = sorted(Path("store/migrations").glob("0*.py"))
    apps = [[app for app, _ in dependencies(path)] for path in written]
    assert apps == [["reviews"], ["store", "catalogue", "reviews"]]
    assert "Found 2 test" in manage("test", "store")
