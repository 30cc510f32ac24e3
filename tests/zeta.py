"""BigQuery's language, run by Google's reference implementation of it."""

from decimal import Decimal
from unittest import mock

import databases


class ZetaSQL(databases.Database):
    """It holds no data, so each table goes in front of each query."""

    name = "bigquery"

    def __init__(self):
        self.api, types = databases.need("zetasql.api"), databases.need("zetasql.types")
        language = types.LanguageOptions.maximum_features()
        language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
        self.catalog = self.api.CatalogBuilder("db").with_builtin_functions(functions).build()
        self.options = types.AnalyzerOptions(language_options=language, default_timezone="UTC")
        self.tables = []
        self.types = {"int": "INT64", "double": "FLOAT64", "decimal": "NUMERIC", "text": "STRING"}
        self.types |= {"time": "DATETIME"}

    def table(self, name, columns, rows=()):
        def select(row):
            cells = zip(row, columns.items(), strict=True)
            cast = (f"CAST({self.literal(v, k)} AS {self.types[k]}) AS {n}" for v, (n, k) in cells)
            return f"SELECT {', '.join(cast)}"

        self.tables.append(f"{name} AS ({' UNION ALL '.join(map(select, rows))})")

    def run(self, sql):
        query = self.api.PreparedQuery.builder().set_sql(f"WITH {', '.join(self.tables)} {sql}")
        with query.set_analyzer_options(self.options).set_catalog(self.catalog).prepare() as ready:
            return [tuple(map(_value, row.cell)) for row in ready.execute().content.table_data.row]


def _value(cell):
    if cell.numeric_value is not None:
        return Decimal(int.from_bytes(cell.numeric_value, "little", signed=True)).scaleb(-9)
    values = (cell.int64_value, cell.double_value, cell.bool_value, cell.string_value)
    return next((value for value in values if value is not None), None)


def started():
    """The optimising compiler would take half a minute over its WebAssembly."""
    wasmtime = databases.need("wasmtime")
    config = wasmtime.Config()
    config.cranelift_opt_level = "none"
    config.cranelift_flag_set("regalloc_algorithm", "single_pass")
    config.max_wasm_stack = 2_000_000
    with mock.patch("zetasql.core.wasm_client.Config", lambda: config):
        databases.need("zetasql.core.local_service").ZetaSqlLocalService.get_instance()
    return ZetaSQL
