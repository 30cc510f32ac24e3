"""The `<name>_top` function of a ranking that decays."""

from wilsonsql.engines.postgresql import marks, search_path, text
from wilsonsql.engines.postgresql.tally.shape import Shape, listed
from wilsonsql.syntax.names import Name, quote

#: The function's comment starts with this, and ends in its body's checksum.
MARK = "wilsonsql: The first n rows of a ranking, found by index. "


def place(shape: Shape, view: Name) -> list[str]:
    """Statements that make the function, in place of any that the view has."""
    name = quote(f"{view.name}_top")
    types = ["bigint", *(f"{shape.bare()}.{parent}%TYPE" for parent in shape.parents)]
    arguments = listed(f"{n} {t}" for n, t in zip(["n", *_parents(shape)], types, strict=True))
    body = _body(shape.local)
    mark = MARK + marks.body_checksum(f"\n{body}\n")
    definition = (
        f"CREATE OR REPLACE FUNCTION {name}({arguments})\nRETURNS SETOF {quote(view.name)}\n"
        "LANGUAGE plpgsql STABLE ROWS 20\nSET search_path FROM CURRENT SET jit = off\n"
        "SET enable_seqscan = off SET enable_bitmapscan = off\n"
        "SET plan_cache_mode = force_generic_plan\n"
        f"AS {text.dollar_quote(body, 'top')}"
    )
    marking = ";\n  ".join(
        f"COMMENT ON FUNCTION {signature} IS {text.literal(mark)};\n"
        f"  GRANT EXECUTE ON FUNCTION {signature} TO PUBLIC"
        for signature in (f"{name}({listed(types)})", f"{shape.bare('shown')}(tid[])")
    )
    making = text.block(
        "place_top",
        view=text.literal(view.sql),
        path=search_path.of_tally(shape.full(), shape.full("pending")),
        shown=text.dollar_quote(_shown(shape, view), "shown"),
        definition=definition,
        marking=marking,
    )
    return [making, drop(view, keep=mark)]


def drop(view: Name, keep: str = "") -> str:
    literals = {"view": view.sql, "mark": MARK, "keep": keep}
    return text.block("drop_top", **{name: text.literal(v) for name, v in literals.items()})


def _parents(shape: Shape) -> list[str]:
    return [f"parent_{n}" for n in range(1, len(shape.parents) + 1)]


def _shown(shape: Shape, view: Name) -> str:
    """The view's rows for some of the tally's. A SQL-standard body follows a renamed view."""
    keys = (f"v.{quote(c)} = t.{shape.identity[c]}" for c in shape.ranking.key_columns)
    return (
        f"CREATE OR REPLACE FUNCTION {shape.bare('shown')}(tid[])\n"
        f"RETURNS SETOF {quote(view.name)}\nLANGUAGE sql STABLE\nBEGIN ATOMIC\n"
        f"  SELECT v.* FROM {shape.bare('rows')} AS t, LATERAL (\n"
        f"    SELECT * FROM {quote(view.name)} AS v WHERE {' AND '.join(keys)} OFFSET 0) AS v\n"
        "  WHERE t.place = ANY ($1)\n"
        f"  ORDER BY {listed(map(quote, shape.ranking.order), 'v.{} DESC')};\nEND"
    )


def _body(shape: Shape) -> str:
    ranking, scored = shape.ranking, shape.scored()
    tests = ["listed", *(f"{c} = {p}" for c, p in zip(shape.parents, _parents(shape), strict=True))]
    scope = " AND ".join(tests + ["pinned = pin"] * ("pinned" in scored))

    def keep(candidates: str) -> str:
        """Keeps the best of the rows kept so far and the candidates."""
        rows = f"SELECT * FROM {shape.bare('rows')} WHERE"
        return (
            "SELECT coalesce(array_agg(place), '{}'), min(points) INTO kept, bar FROM (\n"
            f"        SELECT place, {scored['score']} AS points\n"
            f"        FROM ({rows} place = ANY (kept)\n"
            f"          UNION ALL ({rows} {scope} AND {candidates})) AS candidate\n"
            f"        {shape.live}\n"
            f"        ORDER BY points DESC, {scored['tiebreak']} DESC, "
            f"{listed(shape.keys, '{} DESC')}\n"
            "        LIMIT wanted) AS best"
        )

    # Rounding must not lose a row: Wilson's error is relative, and the Bayesian fit's absolute.
    safe_bar = "bar * (1 - 1e-9)" if ranking.method.name == "wilson" else "bar - 1e-8"
    if "ceiling" in shape.derived:
        # With priors of their own, rows that have under one vote are bounded by their ceiling.
        first_cutoff, raise_cutoff = "today - 0.001", ""
        quiet = "reach < cutoff AND place <> ALL (kept)"
        keep_rest = (
            f"{keep(f'{quiet} ORDER BY ceiling DESC LIMIT 2 * wanted + 50')};\n"
            f"    {keep(f'{quiet} AND ceiling >= {safe_bar}')};"
        )
    else:
        first_cutoff = "-1e300"
        raise_cutoff = "\n      " + text.fragment(
            "tally/raise_cutoff",
            best_of_none=shape.best("0"),
            best_of_middle=shape.best("2 ^ middle"),
            safe_bar=safe_bar,
        )
        # Rows with no votes all tie, so the index has them in their order.
        own = ["tiebreak"] if "tiebreak" in shape.layout.own_order else []
        unvoted = f"reach = '-Infinity' ORDER BY {listed(own + shape.keys, '{} DESC')} LIMIT wanted"
        keep_rest = f"IF cutoff = {first_cutoff} THEN\n      {keep(unvoted)};\n    END IF;"
    return text.fragment(
        "tally/top",
        tally=shape.bare("rows"),
        shown=shape.bare("shown"),
        half_life=shape.half_life,
        pins="ARRAY[true, false]" if "pinned" in scored else "ARRAY[false]",
        scope=scope,
        first_cutoff=first_cutoff,
        raise_cutoff=raise_cutoff,
        keep_range=keep("reach >= below AND reach < above"),
        keep_rest=keep_rest,
    )
