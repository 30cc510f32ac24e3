"""A user's casts for the other engines, as forms over the value {0} and the type {1}."""

from sqlglot import exp

from wilsonsql.syntax import evident, spelling

#: Whether the text {0} is all of the pattern {1}.
_MATCHES = {
    "mysql": "{0} REGEXP '^{1}$'",
    "mariadb": "{0} REGEXP '^{1}$'",
    "duckdb": "REGEXP_MATCHES({0}, '^{1}$')",
    "clickhouse": "match({0}, '^{1}$')",
    "spark": "{0} RLIKE '^{1}$'",
    "trino": "REGEXP_LIKE({0}, '^{1}$')",
    "bigquery": "REGEXP_CONTAINS({0}, '^{1}$')",
}
#: Where a plain CAST could be tried on a row that the CASE around it passes over.
_TRY = {
    "duckdb": "TRY_CAST({0} AS {1})",
    "clickhouse": "accurateCastOrNull({0}, '{1}')",
    "spark": "TRY_CAST({0} AS {1})",
    "trino": "TRY_CAST({0} AS {1})",
    "bigquery": "SAFE_CAST({0} AS {1})",
    "snowflake": "TRY_CAST({0} AS {1})",
    "sqlserver": "TRY_CAST({0} AS {1})",
}
_TEXT = {"mysql": "CHAR", "mariadb": "CHAR", "sqlite": "TEXT"}


def form(cast: exp.Cast, engine: str) -> str | None:
    """None where sqlglot's translation serves."""
    source, target = evident.kind(cast.this), evident.kind(cast)
    if target == "boolean" and (engine in _TEXT or source == "text"):
        word = "TRIM({0})" if source == "text" else f"CAST({{0}} AS {_TEXT[engine]})"
        true, false = (f"LOWER({word}) IN {words}" for words in (spelling.TRUE, spelling.FALSE))
        if source == "text":
            return f"CASE WHEN {true} THEN TRUE WHEN {false} THEN FALSE END"
        return f"(NOT {false})"
    if target not in evident.NUMBERS:
        return None
    if source == "text" and cast.meta_get(spelling.GUARDED):
        return _of_text(cast, engine)
    if target == "number" and source not in ("text", "boolean") and not cast.this.is_int:
        return {  # these would cut the decimals off
            "sqlite": "CAST(CASE TYPEOF({0}) WHEN 'real' THEN ROUND({0}) ELSE {0} END AS {1})",
            "clickhouse": "CAST(round({0}) AS {1})",
            "spark": "CAST(CAST({0} AS DECIMAL(38, 0)) AS {1})",
        }.get(engine)
    return "ROUND({0}, " + _scale(cast) + ")" if engine == "sqlite" and _scale(cast) else None


def _scale(cast: exp.Cast) -> str:
    sizes = [size.name for size in cast.to.expressions] if cast.is_type("decimal") else []
    return [*sizes, "0"][1] if sizes else ""


def _of_text(cast: exp.Cast, engine: str) -> str:
    """NULL unless it is a number that fits the type, as `spelling.guarded_cast` gives."""
    bits, text = spelling.BITS.get(cast.to.this), "TRIM({0})"
    value = _TRY.get(engine, "CAST({0} AS {1})").replace("{0}", text)
    if engine == "sqlite":
        # Beside a number, text becomes one only if all of it is one.
        test = f"CAST({text} AS NUMERIC) = {text}" + f" AND {text} NOT GLOB '*[.eE]*'" * bool(bits)
        value = f"ROUND({value}, {_scale(cast)})" if _scale(cast) else value
    elif engine in _MATCHES:
        pattern = "[-+]?[0-9]{1,18}" if bits else spelling.NUMBER
        pattern = pattern.replace("{", "{{").replace("}", "}}")
        test = _MATCHES[engine].replace("{0}", text).replace("{1}", pattern)
    else:
        return value
    if bits and bits < 64 and engine in ("sqlite", "mysql", "mariadb", "bigquery"):
        fits = f"{value} BETWEEN {-(2 ** (bits - 1))} AND {2 ** (bits - 1) - 1}"
        value = f"CASE WHEN {fits} THEN {value} END"
    return f"CASE WHEN {test} THEN {value} END"
