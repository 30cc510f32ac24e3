"""A ranking on DuckDB, which is one view."""

from typing import ClassVar

from wilsonsql.engines.common import fingerprints
from wilsonsql.engines.common.catalog import SchemaObject
from wilsonsql.engines.common.layout import PortableLayout
from wilsonsql.engines.common.templates import Templates

SQL = Templates("duckdb")


class DuckDBView(SchemaObject):
    @property
    def fingerprint(self) -> str:
        return fingerprints.of(fingerprints.constants(fingerprints.unquoted(self.sql)))


class DuckDBLayout(PortableLayout):
    templates = SQL
    object_class = DuckDBView
    key_casts: ClassVar = {
        "integer": "TRY_CAST({0} AS HUGEINT)",
        "uuid": "TRY_CAST({0} AS UUID)",
        "text": "CAST({0} AS TEXT)",
    }

    def as_number(self, sql: str) -> str:
        return sql  # its type is known to be a number's

    def as_text(self, sql: str) -> str:
        return f"CAST({sql} AS VARCHAR)"
