"""The statements that change a tally, which its triggers and its `apply` function share.

They reach the user's tables only through views and SQL-standard functions, which PostgreSQL binds
by number. So a renamed table or column cannot fail a vote.
"""

from wilsonsql.engines.postgresql import text
from wilsonsql.engines.postgresql.tally.shape import NOW, WALL, Shape, listed
from wilsonsql.syntax.dialects import render
from wilsonsql.syntax.expressions import fill, substitute, template


def body(file: str, shape: Shape, **values: object) -> str:
    return text.fragment(
        f"tally/{file}",
        tally=shape.bare(),
        tally_text=text.literal(shape.bare()),
        keys=listed(shape.keys),
        **{suffix: shape.bare(suffix) for suffix in ("pending", "apply", "reconcile", "drift")},
        **values,
    )


def same_key(shape: Shape, left: str, right: str) -> str:
    return " AND ".join(f"{left}.{key} = {right}.{key}" for key in shape.keys)


def variables(shape: Shape) -> str:
    return f"\n  wall float8 := {WALL};" if shape.half_life else ""


def assign(shape: Shape, values: dict[str, str], source: str = "") -> str:
    """A SET clause that gives the row `t` these values, and its derived columns theirs."""
    timing = ["clock", "ahead"] if shape.half_life else []
    row = {name: f"t.{name}" for name in [*shape.sums, *timing, *shape.copies]} | values
    if not (shape.half_life or source):  # a sum is cheaper to repeat than a subquery is to start
        columns = {name: fill(value) for name, value in row.items()}
        derived = {n: render(substitute(template(v), columns)) for n, v in shape.derived.items()}
        return "SET " + ",\n        ".join(
            f"{name} = {v}" for name, v in (values | derived).items()
        )
    return (
        f"SET ({listed([*values, *shape.derived])}) = (\n"
        f"        SELECT {listed([*values, *shape.derived.values()])}\n"
        f"        FROM (SELECT {listed(f'{v} AS {name}' for name, v in row.items())}"
        f"{source} OFFSET 0) AS n)"
    )


def upsert(shape: Shape, changes: str, *, noted: bool = False) -> str:
    """Adds changes to the tally. Noted ones may be for items whose copies are stale."""
    keys = listed(shape.keys)
    summed = {name: f"sum({name})" for name in shape.sums}
    updates = {name: f"t.{name} + excluded.{name}" for name in shape.sums}
    changed = [f"sum({name}) <> 0" for name in shape.sums]
    if shape.half_life:
        summed, updates = summed | _faded_sums(shape), updates | _faded_updates(shape)
        changed = [f"sum({name}) <> 0" for name in shape.counted] + [
            f"sum({level}_weight * wilsonsql._fade(wall - at, {shape.half_life})) <> 0"
            for level in shape.levels
        ]
        changed.append("max(at) > wall")
    outputs = listed([keys, *(f"{value} AS {name}" for name, value in summed.items())])
    columns = [*shape.keys, *summed]
    if noted:
        changed.append("bool_or(stale)")
        outputs += ", bool_or(stale) AS stale"
    query = (
        f"SELECT {outputs}\n      FROM {changes}\n"
        f"      GROUP BY {keys} HAVING {' OR '.join(changed)}"
    )
    if noted:
        outputs = listed(
            [
                *(f"{item_keys(shape, 'd').get(c, f'd.{c}')} AS {c}" for c in columns),
                *(f"{v} AS {c}" for c, v in copied(shape).items()),
            ]
        )
        query = (
            f"SELECT *, {listed(shape.derived.values())} FROM (\n"
            f"      SELECT {outputs}\n      FROM ({query}) AS d\n"
            f"      LEFT JOIN LATERAL ({item(shape)}) AS i ON d.stale OFFSET 0) AS n"
        )
        columns += [*copied(shape), *shape.derived]
    # A row that a change leaves as it is must still be locked.
    same = " AND ".join(f"excluded.{name} = 0" for name in shape.sums) or "true"
    same += " AND excluded.ahead IS NULL" * bool(shape.half_life)
    action = assign(shape, updates) + (f"\n      WHERE NOT ({same})" if noted else "")
    order = listed(str(n) for n in range(1, len(shape.keys) + 1))
    return (
        f"INSERT INTO {shape.bare()} AS t ({listed(columns)})\n      {query} ORDER BY {order}\n"
        f"      ON CONFLICT ({keys}) DO UPDATE {action}"
    )


def _faded_sums(shape: Shape) -> dict[str, str]:
    """The weights as of the transaction's start, or of the newest vote that is not ahead."""
    half_life, past = shape.half_life, "FILTER (WHERE at <= wall)"
    clock = f"greatest({NOW}, max(at) {past}, wall - {half_life})"
    sums = {
        f"{level}_weight": (
            f"wilsonsql.amount(sum({level}_weight * wilsonsql._fade(wall - at, {half_life})) "
            f"{past} / wilsonsql._fade(wall - {clock}, {half_life}))"
        )
        for level in shape.levels
    }
    ahead = " || ".join(
        f"array_agg(ARRAY[at, {n}, {level}_weight]) FILTER (WHERE at > wall)"
        for n, level in enumerate(shape.levels, 1)
    )
    merged = f"CASE WHEN max(at) > wall THEN wilsonsql._ahead_merge({ahead}, wall) END"
    return sums | {"clock": clock, "ahead": merged}


def _faded_updates(shape: Shape) -> dict[str, str]:
    """new = old * 2^(-t / H) + the change, and any votes ahead whose time has come."""
    half_life, clock = shape.half_life, "greatest(t.clock, excluded.clock)"
    updates = {
        f"{level}_weight": (
            f"wilsonsql._faded(t.{level}_weight, t.clock, excluded.{level}_weight, "
            f"excluded.clock, {half_life}, t.ahead, {n})"
        )
        for n, level in enumerate(shape.levels, 1)
    }
    merged = (
        f"CASE WHEN t.ahead IS NULL THEN excluded.ahead ELSE wilsonsql._ahead_merge("
        f"wilsonsql._ahead_merge(t.ahead, {clock}) || excluded.ahead, '-Infinity') END"
    )
    return updates | {"clock": clock, "ahead": merged}


def item(shape: Shape, row: str = "d") -> str:
    items = shape.described(shape.bare)
    return f"SELECT * FROM ({items}) AS i WHERE {same_key(shape, 'i', row)} LIMIT 1"


def item_keys(shape: Shape, row: str) -> dict[str, str]:
    """The item's own spelling of its key: with citext, a vote's may differ."""
    return {key: f"coalesce(i.{key}, {row}.{key})" for key in shape.keys}


def copied(shape: Shape) -> dict[str, str]:
    return {name: f"i.{name}" for name in shape.copies} | {"listed": "i.listed IS TRUE"}
