"""The query for how a tally differs from its sources. Filling and repairing both apply it."""

from wilsonsql.engines.postgresql.tally.shape import WALL, Shape, listed


def query(shape: Shape) -> str:
    """The changes that would make the tally, with those already noted, equal its sources."""
    keys, tally, pending = listed(shape.keys), shape.full(), shape.full("pending")
    copied = listed([*shape.keys, *shape.copies])
    nothing = "".join(f", 0 AS {name}" for name in shape.deltas)
    stale = (
        f"SELECT DISTINCT {keys}, true AS stale{nothing}\nFROM (\n"
        f"  SELECT {copied} FROM ({shape.described(shape.full)}) AS i\n"
        f"  UNION ALL SELECT {copied} FROM {tally} WHERE listed\n"
        f") AS sides\nGROUP BY {copied} HAVING count(*) = 1\n"
        f"UNION SELECT {keys}, true{nothing} FROM {tally}\n"
        f"WHERE listed AND ROW({listed(shape.derived)})\n"
        f"  IS DISTINCT FROM ROW({listed(shape.derived.values())})"
    )
    if not shape.sums:
        return stale
    negated = listed(shape.sums, "-{}")
    at = "at, " if shape.half_life else ""
    terms = [
        f"SELECT {keys}, {at}{listed(shape.sums)} FROM {shape.full('votes')}",
        f"SELECT {keys}, {at and 'clock, '}{negated} FROM {tally}",
        f"SELECT {keys}, {at}{negated} FROM {pending}",
    ]
    if shape.half_life:
        return f"{_faded_drift(shape, terms)}\nUNION ALL\n({stale})"
    sums = listed(f"CAST(sum({name}) AS {type_}) AS {name}" for name, type_ in shape.sums.items())
    return (
        f"SELECT {keys}, false AS stale, {sums}\nFROM (\n  " + "\n  UNION ALL ".join(terms) + "\n"
        f") AS terms\nGROUP BY {keys} HAVING {' OR '.join(f'sum({n}) <> 0' for n in shape.sums)}\n"
        f"UNION ALL\n({stale})"
    )


def _faded_drift(shape: Shape, terms: list[str]) -> str:
    keys = listed(shape.keys)
    ahead = listed(
        [
            *(
                f"-ahead[i][3] * (ahead[i][2] = {n})::integer"
                for n in range(1, len(shape.levels) + 1)
            ),
            *("0" for _ in shape.levels),
        ]
    )
    terms = [
        *terms,
        f"SELECT {keys}, ahead[i][1], {ahead}\n"
        f"  FROM {shape.full()}, generate_subscripts(ahead, 1) AS i WHERE ahead IS NOT NULL",
    ]
    faded = {
        f"{level}_weight": f"{level}_weight * wilsonsql._fade(wall - at, {shape.half_life})"
        for level in shape.levels
    }
    sums = [f"wilsonsql.amount(sum({value})) AS {name}" for name, value in faded.items()]
    sums += [f"CAST(sum({name}) AS bigint) AS {name}" for name in shape.counted]
    differs = [
        *(
            f"bool_or(abs(sum({v})) > 1e-9 * greatest(sum(abs({v})), 1)) OVER item"
            for v in faded.values()
        ),
        *(f"sum(sum({name})) OVER item <> 0" for name in shape.counted),
    ]
    return (
        f"SELECT {keys}, false AS stale, {listed(shape.deltas)}\nFROM (\n"
        f"  SELECT {keys}, greatest(at, wall) AS at,\n  {listed(sums)},\n"
        f"  {' OR '.join(differs)} AS differs\n"
        f"  FROM (SELECT {WALL} AS wall) AS moment, (\n  " + "\n  UNION ALL ".join(terms) + "\n"
        f"  ) AS terms\n  GROUP BY {keys}, greatest(at, wall)\n"
        f"  WINDOW item AS (PARTITION BY {keys})\n"
        ") AS summed WHERE differs"
    )
