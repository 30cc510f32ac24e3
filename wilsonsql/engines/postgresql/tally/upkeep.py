"""The bodies of the functions that apply noted changes to a tally, and that note its drift."""

from wilsonsql.engines.postgresql import text
from wilsonsql.engines.postgresql.tally import statements
from wilsonsql.engines.postgresql.tally.shape import Shape, listed

BATCH_SIZE = 2000
_MOST_LOCKS = 16  # of each kind, for one statement: they fill a table that the whole server shares


def apply(shape: Shape) -> str:
    variables, priors = statements.variables(shape), ""
    if shape.prior_keys:
        variables += "\n  prior integer;\n  changed bigint;\n  taken_up bigint;"
        prior_keys = listed(shape.prior_keys)
        priors = "\n  " + statements.body(
            "lock_priors",
            shape,
            prior_keys=prior_keys,
            items=shape.bare("items"),
            lock=f"{text.literal(shape.bare())}::regclass::oid::integer",
            few=_MOST_LOCKS,
        )
    copied, own_item = statements.copied(shape), statements.item(shape, "t")
    # During a backfill a row holds only changes, whose rows can cancel out while weights do not.
    zero = dict.fromkeys(shape.sums, "< 1e-12") | dict.fromkeys(shape.counted, "= 0")
    return statements.body(
        "apply",
        shape,
        variables=variables,
        unsighted="\n  " + _unsighted(shape) if shape.sums else "",
        priors=priors,
        upsert=statements.upsert(shape, f"{shape.bare('pending')} WHERE batch = $1", noted=True),
        change=statements.assign(
            shape,
            statements.item_keys(shape, "t") | copied,
            f"\n          FROM (SELECT) AS d LEFT JOIN ({own_item}) AS i ON true",
        ),
        old_values=listed([*copied, *shape.derived], "t.{}"),
        new_values=listed(
            [
                *copied.values(),
                *(f"(SELECT {v} FROM (SELECT t.*) AS n)" for v in shape.derived.values()),
            ]
        ),
        item=statements.item(shape),
        same_key=statements.same_key(shape, "t", "d"),
        no_votes=" AND ".join(f"abs(t.{name}) {zero[name]}" for name in shape.sums) or "true",
    )


def _unsighted(shape: Shape) -> str:
    """Applies a batch without reading the items. Their priors could not be found that way."""
    batch = f"{shape.bare('pending')} WHERE batch = $1"
    changes = [statements.upsert(shape, f"{batch} AND NOT stale")]
    only_votes = f" AND NOT EXISTS (SELECT FROM {batch} AND (stale OR key_1 IS NULL))"
    if not shape.prior_keys:
        only_votes, keys, row = "", listed(shape.keys), shape.keys + shape.copies
        # Of an item's noted rows, all cancel out but its first and its last.
        changes.append(
            f"UPDATE {shape.bare()} AS t "
            f"{statements.assign(shape, {name: f'd.{name}' for name in [*row, 'listed']})}\n"
            f"      FROM (SELECT DISTINCT ON ({keys}) {listed(row)}, sum(sign) > 0 AS listed\n"
            f"        FROM {batch} AND stale GROUP BY {listed(row)} HAVING sum(sign) <> 0\n"
            f"        ORDER BY {keys}, sum(sign) DESC) AS d\n"
            f"      WHERE {statements.same_key(shape, 't', 'd')}"
        )
    return statements.body(
        "unsighted",
        shape,
        sighted=shape.bare("sighted"),
        only_votes=only_votes,
        changes=";\n    ".join(changes),
    )


def reconcile(shape: Shape) -> str:
    columns = listed([*shape.keys, "stale", *shape.deltas])
    return statements.body("reconcile", shape, columns=columns, batch_size=BATCH_SIZE)
