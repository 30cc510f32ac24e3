"""Files as an origin."""

from collections.abc import Mapping
from pathlib import Path

from wilsonsql import spreadsheets
from wilsonsql.analysis.origins import PRIOR_COLUMNS
from wilsonsql.analysis.origins.files.checks import Checks
from wilsonsql.analysis.origins.files.data_file import DataFile
from wilsonsql.analysis.origins.files.table import FileTable
from wilsonsql.analysis.workspace import Workspace, atomic_write, literal, path_literal
from wilsonsql.errors import Error
from wilsonsql.syntax.names import quote


class Files:
    dialect = "duckdb"
    nulls_descending = "NULLS LAST"

    def __init__(self, work: Workspace, files: Mapping[str, DataFile], decimal: str | None) -> None:
        self.work = work
        self.checks = Checks(work, list(files.values()), decimal)
        self.tables = {role: FileTable(self.checks, file) for role, file in files.items()}

    def pull(self, name: str, query: str, types: Mapping[str, str]) -> None:
        columns = ", ".join(f"CAST({c} AS {type_}) AS {c}" for c, type_ in types.items())
        self.checks.run(f"CREATE TABLE {name} AS SELECT {columns} FROM ({query})")

    def store_priors(self, name: str, key: Mapping[str, str], *, replace: bool) -> None:
        """As CSV or Parquet."""
        work, path = self.work, Path(name)
        kind = "parquet" if path.suffix.lower() == ".parquet" else "csv"
        if path.exists():
            old = work.columns(f"read_{kind}({path_literal(path.absolute())})")
            if list(old)[len(key) :] != list(PRIOR_COLUMNS):
                raise Error(f"{path} already exists, and holds no priors.", "Choose another name.")
            if not replace:
                raise Error(f"{path} already exists.", "Add --replace, or choose another name.")
        if kind == "csv":
            key = {spreadsheets.defused_sql(k): spreadsheets.defused(h) for k, h in key.items()}
        outputs = [*(f"{sql} AS {quote(header)}" for sql, header in key.items()), *PRIOR_COLUMNS]
        with atomic_write(path) as draft:
            query = f"SELECT {', '.join(outputs)} FROM priors"
            work.rows(f"COPY ({query}) TO {literal(draft)} (FORMAT {kind})")
