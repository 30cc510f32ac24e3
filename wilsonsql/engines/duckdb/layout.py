"""A ranking on DuckDB, which is one view."""

from wilsonsql.engines.common import fingerprints
from wilsonsql.engines.common.layout import PortableLayout


def fingerprint(sql: str) -> str:
    return fingerprints.of(fingerprints.constants(fingerprints.unquoted(sql)))


class DuckDBLayout(PortableLayout):
    def as_number(self, sql: str) -> str:
        return sql  # its type is known to be a number's

    def as_text(self, sql: str) -> str:
        return f"CAST({sql} AS VARCHAR)"

    def view_fingerprint(self, sql: str) -> str:
        return fingerprint(sql)
