"""Checks that a table can be ranked, and gathers what the plan must know of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from wilsonsql.declaration.ranking import Ranking
from wilsonsql.engines.postgresql.found import Relation, relation
from wilsonsql.engines.postgresql.layout import Layout
from wilsonsql.engines.postgresql.session import Session
from wilsonsql.errors import DatabaseError, nearest
from wilsonsql.lifecycle import refusals
from wilsonsql.options import Role
from wilsonsql.syntax import expressions, names
from wilsonsql.syntax.names import Name

KINDS = {
    "r": "a table",
    "p": "a table",
    "m": "a materialized view",
    "v": "a view",
    "f": "a foreign table",
    "i": "an index",
    "I": "an index",
    "S": "a sequence",
    "c": "a type",
}

_TABLES = """
SELECT relname, nspname, pg_table_is_visible(c.oid) AS visible
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'm') AND nspname !~ '^pg_|^information_schema$'
"""

_TRAITS = """
SELECT relpersistence = 't' AS temporary,
       relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = oid) AS inherited,
       NOT relispartition AND EXISTS (SELECT FROM pg_inherits WHERE inhrelid = oid) AS inherits,
       EXISTS (
         SELECT FROM pg_partition_tree(oid) JOIN pg_foreign_table ON ftrelid = relid) AS remote
FROM pg_class WHERE oid = $1
"""

# From PostgreSQL 18. No index can hold one, and a trigger sees it as NULL.
_VIRTUAL = """
SELECT attname, pg_get_expr(adbin, adrelid) FROM pg_attribute
  JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = $1 AND attgenerated = 'v'
"""

_SIZE = """
SELECT pg_size_pretty(coalesce((SELECT sum(pg_table_size(relid)) FROM pg_partition_tree($1::oid)),
                               pg_table_size($1::oid)))
"""

_UNIQUE = """
SELECT indisprimary AS primary, array_agg(attname::text ORDER BY position) AS columns,
       bool_and(attnotnull) AS not_null
FROM pg_index, unnest(indkey::int2[]) WITH ORDINALITY AS k (attnum, position)
  JOIN pg_attribute AS a ON a.attrelid = $1 AND a.attnum = k.attnum
WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
  AND position <= indnkeyatts
GROUP BY indexrelid, indisprimary
"""

_FOREIGN_KEYS = """
SELECT confrelid AS target,
       ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY AS k (attnum, position)
             JOIN pg_attribute USING (attnum) WHERE attrelid = $1 ORDER BY position) AS columns
FROM pg_constraint WHERE conrelid = $1 AND contype = 'f'
"""

_PARTITIONS = """
SELECT relname, nspname, relkind::text, c.oid, parentrelid::oid AS parent
FROM pg_partition_tree($1::oid) JOIN pg_class AS c ON c.oid = relid
  JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE level > 0 ORDER BY nspname, relname
"""

# PostgreSQL 18 refuses updates to such a table once it has a generated column.
_PUBLISHED_IN_FULL = """
SELECT min(pubname) FROM pg_publication_tables JOIN pg_publication AS p USING (pubname)
  JOIN pg_class AS c ON c.oid = format('%I.%I', schemaname, tablename)::regclass
WHERE (c.oid = $1 OR c.oid IN (SELECT relid FROM pg_partition_tree($1::oid)))
  AND EXISTS (
    SELECT FROM pg_class WHERE relreplident = 'f'
      AND (oid = c.oid OR oid IN (SELECT relid FROM pg_partition_tree(c.oid))))
  AND (pubupdate OR pubdelete) AND to_jsonb(p) ->> 'pubgencols' = 'n'
"""


@dataclass(frozen=True)
class Tree:
    """A table and, if it is partitioned, its partitions."""

    name: Name
    partitions: "tuple[Tree, ...] | None" = None


def require(session: Session, name: Name) -> Relation:
    table = relation(session, name)
    if not table:
        rows = session.rows(_TABLES)
        choices = [Name(r.relname, None if r.visible else r.nspname) for r in rows]
        elsewhere = [str(c) for c in choices if c.name.casefold() == name.name.casefold()]
        guess = elsewhere[0] if elsewhere else nearest(str(name), map(str, choices))
        database = session.value("SELECT current_database()")
        raise DatabaseError(
            f"There is no table {name} in database {database}.",
            _suggest(guess) or "Check the database and the schema.",
        )
    [traits] = session.rows(_TRAITS, table.oid)
    obstacle = (
        "temporary" if traits.temporary
        else "a parent of inheriting tables" if traits.inherited
        else None if table.kind in "rpm"
        else KINDS.get(table.kind, "not a table")
    )  # fmt: skip
    if obstacle:
        raise DatabaseError(
            f"{name} is {obstacle}, so no lasting index can serve its order.",
            "Rank the table that holds the rows, or use `wilsonsql query`, which needs no index.",
        )
    return table


def _suggest(guess: str | None) -> str:
    if guess is None:
        return ""
    return f"Did you mean {guess}?" + (f" In a shell, write '{guess}'." if '"' in guess else "")


def require_columns(table: Relation, ranking: Ranking, role: Role) -> None:
    for option, node in ranking.expressions(role):
        for column in expressions.columns_of([node]):
            if column not in table.columns:
                raise refusals.no_column(option, table.short, column, table.columns)


def require_stored(session: Session, table: Relation, ranking: Ranking, role: Role) -> None:
    virtual = dict(session.execute(_VIRTUAL, table.oid).fetchall())
    for option, node in ranking.indexed(role):
        for column in virtual.keys() & expressions.columns_of([node]):
            raise DatabaseError(
                f"{option}: {names.spell(column)} is a virtual generated column, which neither "
                "an index nor a trigger can read.",
                f"Write its expression in its place: {virtual[column]}",
            )


def require_schema(session: Session, schema: str | None) -> str:
    """The schema in which an object would be made."""
    schema = schema or session.value("SELECT current_schema()")
    if schema is None:
        raise DatabaseError(
            "The search path has no schema to create the ranking in.",
            "Name one, as in public.best_comments.",
        )
    if not session.value("SELECT oid FROM pg_namespace WHERE nspname = $1", schema):
        guess = nearest(schema, session.value("SELECT array_agg(nspname::text) FROM pg_namespace"))
        raise DatabaseError(
            f"There is no schema {names.spell(schema)}.",
            _suggest(guess and names.spell(guess))
            or f"Create it: CREATE SCHEMA {names.spell(schema)};",
        )
    return schema


def primary_key(session: Session, table: Relation, option: str) -> list[str]:
    indexes = session.rows(_UNIQUE, table.oid)
    for index in indexes:
        if index.primary:
            return list(index.columns)
    example = ",".join(map(names.spell, indexes[0].columns if indexes else table.columns[:1]))
    raise DatabaseError(
        f"{table.short} has no primary key, and a ranking needs a key to tell its rows apart.",
        f"Name the columns that identify a row, such as {option} {example}.",
    )


def key_is_constrained(session: Session, table: Relation, ranking: Ranking) -> bool:
    identity = set(ranking.key_columns + ranking.within_columns)
    indexes = session.rows(_UNIQUE, table.oid)
    return any(index.not_null and set(index.columns) <= identity for index in indexes)


def require_unique(session: Session, table: Relation, key: list[str]) -> None:
    """A tally looks rows up by their key, and relies on finding one."""
    if not any(set(index.columns) <= set(key) for index in session.rows(_UNIQUE, table.oid)):
        columns = ", ".join(map(names.spell, key))
        raise DatabaseError(
            f"Nothing keeps ({columns}) unique in {table.short}, and a tally needs that.",
            f"First run: CREATE UNIQUE INDEX CONCURRENTLY ON {table.short} ({columns});",
        )


def require_reference(
    session: Session, votes: Relation, item: Sequence[str], items: Relation
) -> None:
    """Catches an --item that the votes' own foreign keys show to be the wrong column."""
    keys = session.rows(_FOREIGN_KEYS, votes.oid)
    right = [key.columns for key in keys if key.target == items.oid]
    if right and list(item) not in right and any(key.columns == list(item) for key in keys):
        raise DatabaseError(
            f"--item {','.join(item)} refers to another table than {items.short}.",
            f"Did you mean --item {','.join(map(names.spell, right[0]))}?",
        )


def require_watchable(session: Session, table: Relation) -> None:
    """Triggers must see every write, and read every row."""
    [traits] = session.rows(_TRAITS, table.oid)
    obstacles = {
        "is a materialized view": table.kind == "m",
        "inherits from another table": traits.inherits,
        "has a foreign table as a partition": traits.remote,
    }
    if what := next((words for words, present in obstacles.items() if present), None):
        raise DatabaseError(
            f"{table.short} {what}, so triggers would miss its changes.",
            "Name an ordinary table, or a partitioned one whose rows are all local.",
        )
    if session.value("SELECT row_security_active($1::oid)", table.oid):
        raise DatabaseError(
            f"Row security hides rows of {table.short} from this role, so a tally would be wrong.",
            "Connect as a role that sees every row, such as one with BYPASSRLS.",
        )


def key_fault(session: Session, table: Relation, layout: Layout) -> str | None:
    """How the key fails to identify each ranked row, if it does. This reads the whole table."""
    key, within = layout.ranking.key_columns, layout.ranking.within_columns
    listed, grouped = (", ".join(map(names.quote, c)) for c in (key, key + within))
    rows = f"{table.name.sql} WHERE {layout.condition or 'true'}"
    for row in session.rows(
        f"SELECT concat_ws(', ', {listed}) AS value, num_nulls({listed}) AS nulls FROM {rows} "
        f"GROUP BY {grouped} HAVING count(*) > 1 OR num_nulls({listed}) > 0 LIMIT 1"
    ):
        return "is NULL in some rows" if row.nulls else f"is not unique: {row.value} repeats"
    return None


def require_room_for_column(session: Session, table: Relation) -> None:
    if table.kind == "m":
        raise DatabaseError(
            f"{table.short} is a materialized view, which cannot have a generated column.",
            "Leave out --column: the index serves the order without it.",
        )
    if publication := session.value(_PUBLISHED_IN_FULL, table.oid):
        raise DatabaseError(
            f"Publication {publication} sends {table.short} with REPLICA IDENTITY FULL. With a "
            "generated column, PostgreSQL would refuse every update of the table.",
            "Leave out --column, or first run: ALTER PUBLICATION "
            f"{names.spell(publication)} SET (publish_generated_columns = stored);",
        )


def size(session: Session, table: Relation) -> str:
    return str(session.value(_SIZE, table.oid))


def tree(session: Session, table: Relation) -> Tree:
    rows = session.rows(_PARTITIONS, table.oid)

    def grow(oid: int, name: Name, kind: str) -> Tree:
        if kind == "f":
            raise DatabaseError(
                f"The partition {name} is a foreign table, which cannot be indexed.",
                "Rank the local partitions one by one, or use `wilsonsql query`.",
            )
        children = (
            grow(r.oid, Name(r.relname, r.nspname), r.relkind) for r in rows if r.parent == oid
        )
        return Tree(name, tuple(children) if kind == "p" else None)

    return grow(table.oid, table.name, table.kind)
