"""Seeded comments, with many ties, for the tests of threads, feeds and gravity on PostgreSQL."""

import random
from datetime import UTC, datetime, timedelta

from support import fetch

from wilsonsql import Ranking

#: SQL that turns a number into a key of each type.
KEYS = {
    "integer": "{}",
    "uuid": "md5({}::text)::uuid",
    'text COLLATE "C"': "'k' || {} * 7 % 1009",
}
SOURCES = {
    "counters": {"up": "likes", "down": "dislikes"},
    "votes": {"votes": "votes", "item": "comment_id", "up_when": "liked", "down_when": "NOT liked"},
}


def plant(db, seed=0, key="integer", posts=6, size=70):
    """Each post has a tree of another shape: flat, bushy or deep, with votes or with none."""
    rng, rows, now = random.Random(seed), [], datetime.now(UTC)
    for post in range(posts):
        ids = rng.sample(range(post * size + 1, (post + 1) * size + 1), size)
        ids = sorted(ids) if post % 2 else ids
        for n, id_ in enumerate(ids):
            earlier = ids[max(0, n - (2, size, 10)[post % 3]) : n]
            parent = rng.choice(earlier) if earlier and rng.random() > post / 12 else None
            counts = [rng.choice([0, 0, 0, 1, 2, 9]) * (post != 3) for _ in "ud"]
            at = now - timedelta(hours=rng.choice([-3, 1, 2, 30, 900]))
            flags = rng.random() < 0.05, rng.random() < 0.08
            rows.append((id_, post, parent, *counts, *flags, None if n % 17 == 5 else at))
    db.execute(f"""
        CREATE TABLE seeds (id int, post_id int, parent_id int, likes int, dislikes int,
          hidden boolean, sticky boolean, created_at timestamptz);
        CREATE TABLE comments (id {key} PRIMARY KEY, post_id int, parent_id {key}, likes int,
          dislikes int, hidden boolean DEFAULT false, sticky boolean, created_at timestamptz, body text);
        CREATE TABLE votes (comment_id {key}, liked boolean, cast_at timestamptz DEFAULT now());
        CREATE INDEX ON votes (comment_id)""")
    with db.cursor().copy("COPY seeds FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    typed = KEYS.get(key, "{}").format
    db.execute(f"""
        INSERT INTO comments SELECT {typed("id")}, post_id, {typed("parent_id")}, likes, dislikes,
          hidden, sticky, created_at, 'comment ' || id FROM seeds;
        INSERT INTO votes SELECT id, n <= likes, created_at
        FROM comments, generate_series(1, likes + dislikes) AS n;
        DROP TABLE seeds; ANALYZE""")


def ranking(source="counters", name="best", **options):
    return Ranking(name, **{"table": "comments", **SOURCES[source], **options})


def in_order(db, declared, columns, where="true"):
    """Some columns of the view's rows, best first."""
    order = ", ".join(
        f"{name} DESC" for name in declared.updated({"key": declared.key or "id"}).order
    )
    return fetch(db, f"SELECT {columns} FROM {declared.name} WHERE {where} ORDER BY {order}")
