"""DuckDB: views over tables and Parquet files, and the scores as macros."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, ClassVar

from sqlglot import exp

from wilsonsql.engines import marks, plain
from wilsonsql.engines.base import Database, name_taken
from wilsonsql.engines.catalog import Category, Column, Part, Table, Unique
from wilsonsql.engines.duckdb import macros
from wilsonsql.lifecycle.features import Feature
from wilsonsql.engines.layout import Layout, relation
from wilsonsql.engines.live import LiveEngine
from wilsonsql.engines.session import Outage, Session, database_file
from wilsonsql.errors import DatabaseError, UsageError
from wilsonsql.lifecycle.results import Change, Problem, Report
from wilsonsql.lifecycle.steps import Locks, Step
from wilsonsql.syntax import dialects, names
from wilsonsql.syntax.names import Name

_CATEGORIES: dict[Category, str] = {
    "number": r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\(.*\)",
    "time": r"DATE|TIMESTAMP[\w ]*",
    "boolean": "BOOLEAN",
    "text": "VARCHAR",
}
_HERE = (
    "database_name = current_database()"
    " AND lower(schema_name) = lower(COALESCE(?, current_schema()))"
)


class DuckDB(LiveEngine):
    can: ClassVar = {
        Feature.SCRIPT: "plain view",
        Feature.CONNECT: "yes",
        Feature.INSTALL: "macros",
        Feature.VOTES: "plain view",
        Feature.DECAY: "plain view",
        Feature.PRIOR_TABLE: "plain view",
    }
    client = "duckdb -bail DATABASE < FILE"
    parameter = "${}"
    indexes = False

    @contextmanager
    def connect(self, db: Database, *, writing: bool) -> Iterator[Session]:
        import duckdb  # here, as a script needs no driver

        try:
            with (
                closing(_open(duckdb, db, writing)) if isinstance(db, str) else nullcontext(db) as c
            ):
                yield _Session(c, duckdb, own=isinstance(db, str))
        except (duckdb.Error, Outage) as error:
            message = str(error).splitlines()[0].rstrip(".")
            advice = "Close it there first." if "set lock" in message else "Nothing was changed."
            raise DatabaseError(f"DuckDB says: {message}.", advice) from error

    def parts(self, layout: Layout) -> list[Part]:
        return [Part("view", layout.ranking.view_name, None, plain.select(layout))]

    def change(self, old: Sequence[Part], new: Layout | None) -> list[Step]:
        if new is None:
            drop = "DROP VIEW IF EXISTS {}".format
            return [Step(f"Drop {p}", (drop(relation(p.name, self.dialect)),)) for p in old]
        statements = (
            f"CREATE OR REPLACE VIEW {new.view} AS\n{plain.select(new)}",
            f"COMMENT ON VIEW {new.view} IS {new.literal(new.mark)}",
        )
        return [Step(f"Create view {new.ranking.view_name}", statements)]

    def create_blind(self, layout: Layout, *, replace: bool) -> list[Step]:
        ours = marks.PREFIX if replace else marks.opening(layout.tag)
        return [_check_name(layout.ranking.view_name, ours, replace), *self.change([], layout)]

    def drop_blind(self, view: Name) -> list[Step]:
        return [_check_name(view, marks.PREFIX, True), *self.change([Part("view", view)], None)]

    def enclosed(self, steps: list[Step]) -> list[Step]:
        return [Step("Do all of this, or none", ("BEGIN",)), *steps, Step("Keep it", ("COMMIT",))]

    def install(self, db: Database, *, dry_run: bool, locks: Locks, report: Report) -> Change:
        if db is None:
            return self.described(macros.install(None))
        return self.described(self.apply(db, macros.install, dry_run, locks, report))

    def uninstall(self, db: Database, *, dry_run: bool, locks: Locks, report: Report) -> Change:
        if db is None:
            raise UsageError("Without a database, what uses the macros is not known.", "Give --db.")
        return self.described(self.apply(db, macros.uninstall, dry_run, locks, report))

    def library(self, session: Session) -> tuple[int, list[Problem]]:
        return macros.status(session)


def _open(duckdb: Any, url: str, writing: bool) -> Any:
    path = str(database_file(url))
    try:
        return duckdb.connect(
            path, read_only=not writing, config={"autoinstall_known_extensions": False}
        )
    except duckdb.ConnectionException:  # this process has the file open for writing
        return duckdb.connect(path)
    except duckdb.IOException as error:
        if "sqlite_scanner" in str(error):
            raise UsageError(
                f"{path} is a SQLite database.", "Start the URL with sqlite:///."
            ) from None
        raise


def _text(value: str) -> str:
    return dialects.render(exp.Literal.string(value), "duckdb")


def _check_name(view: Name, ours: str, replace: bool) -> Step:
    here = _HERE.replace("?", _text(view.schema) if view.schema else "NULL")
    check = (
        f"SELECT error({_text(name_taken(view, replace=replace))}) FROM duckdb_views()\n"
        f"WHERE {here} AND lower(view_name) = lower({_text(view.name)})\n"
        f"AND NOT starts_with(COALESCE(comment, ''), {_text(ours)})"
    )
    return Step("Check the name", (check,))


def _category(type_: str) -> Category:
    return next((c for c, types in _CATEGORIES.items() if re.fullmatch(types, type_)), "other")


class _Session(Session):
    def __init__(self, connection: Any, duckdb: Any, *, own: bool) -> None:
        self.connection, self.duckdb = connection, duckdb
        self.cancel = connection.interrupt if own else None
        self.errors = (duckdb.Error,)

    def is_outage(self, error: Exception) -> bool:
        return isinstance(error, (self.duckdb.OutOfMemoryException, self.duckdb.FatalException))

    def cursor(self) -> AbstractContextManager[Any]:
        return nullcontext(self.connection)  # its cursors are other connections

    @contextmanager
    def turn(self, locks: Locks) -> Iterator[None]:
        # A BEGIN inside the caller's transaction would abort it.
        if self.rows("SELECT txid_current()") == self.rows("SELECT txid_current()"):
            yield
            return
        self.rows("BEGIN")
        try:
            yield
        except BaseException:
            with suppress(Outage, *self.errors):
                self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    def schemas(self) -> list[str | None]:
        others = self.rows(
            "SELECT schema_name FROM duckdb_schemas()"
            " WHERE database_name = current_database() AND schema_name <> current_schema()"
        )
        return [None, *(name for (name,) in others)]

    def table_names(self, schema: str | None) -> list[str]:
        tables = self.rows(f"SELECT table_name FROM duckdb_tables() WHERE {_HERE}", schema)
        return [name for (name,) in tables] + [view.name.name for view in self.objects(schema)]

    def table(self, name: Name) -> Table | None:
        if name.name.endswith(names.PARQUET):
            name = Name(str(Path(name.name).absolute()))  # the view may be read from anywhere
            if not self.rows("SELECT 1 FROM glob(?)", name.name):
                return None
        elif name.name.lower() not in map(str.lower, self.table_names(name.schema)):
            return None
        described = self.rows(f"DESCRIBE SELECT * FROM {name.sql}")
        constraints = self.rows(
            "SELECT constraint_type, constraint_column_names FROM duckdb_constraints()"
            f" WHERE {_HERE} AND lower(table_name) = lower(?)",
            name.schema,
            name.name,
        )
        required = {c for kind, columns in constraints if kind == "NOT NULL" for c in columns}
        columns = {
            column.lower(): Column(column, type_, _category(type_), column not in required)
            for column, type_, *_ in described
        }
        keys = [(kind, key) for kind, key in constraints if kind in ("PRIMARY KEY", "UNIQUE")]
        uniques = [Unique(kind, dict.fromkeys(key, "")) for kind, key in keys]
        return Table(name, columns, dict(keys).get("PRIMARY KEY", ()), uniques)

    def objects(self, schema: str | None) -> list[Part]:
        views = self.rows(
            f"SELECT view_name, concat(comment, ' ''', sql) FROM duckdb_views() WHERE {_HERE}"
            " AND NOT internal",
            schema,
        )
        return [Part("view", Name(name, schema), None, definition) for name, definition in views]

    def category(self, table: Table, node: exp.Expr, *, indexed: bool) -> Category:
        sql = dialects.render(node, "duckdb")
        return _category(self.rows(f"DESCRIBE SELECT {sql} FROM {table.name.sql}")[0][1])

    def is_edited(self, actual: Part, wanted: Part) -> bool:
        """The catalog has its own way of writing a query, so both are written that way."""
        normal = "json_deserialize_sql(json_serialize_sql(?::VARCHAR))"
        query = re.split(r" AS (?=WITH )", actual.definition.partition("'")[2], maxsplit=1)[-1]
        try:
            return self.rows(f"SELECT {normal} = {normal}", query, wanted.definition) != [(True,)]
        except self.errors:
            return True


ENGINE = DuckDB("duckdb")
