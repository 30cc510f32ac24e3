"""The steps that make, fill and drop a tally."""

from collections.abc import Iterator, Mapping

from wilsonsql.engines.postgresql import search_path, text
from wilsonsql.engines.postgresql.marks import Mark
from wilsonsql.engines.postgresql.tally import access, drift, triggers, upkeep
from wilsonsql.engines.postgresql.tally.shape import MARK, Feed, Shape, listed
from wilsonsql.engines.postgresql.text import literal
from wilsonsql.lifecycle.steps import Step
from wilsonsql.options import Role
from wilsonsql.syntax.names import Name, quote

Tables = Mapping[Role, Name]

# A plan that is cached while a table is small must stay fit for when it is large.
_BY_INDEX = (
    "SET jit = off SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off"
)

_IGNORE = """\
-- A data-only restore brings the tally's rows, but its votes are counted as they arrive.
BEGIN
  RETURN NULL;
END"""


def build(shape: Shape, tables: Tables, mark: Mark) -> list[Step]:
    create = text.unless_present(
        f"to_regclass({literal(shape.full())})", objects(shape, tables, mark)
    )
    return [
        Step(f"Create tally {shape.name}", (create,), undo=drop(shape.name, tables["table"])),
        *fill(shape, tables),
    ]


def fill(shape: Shape, tables: Tables) -> list[Step]:
    """Steps that make a tally exact, whatever it holds, while writes go on."""
    # A transaction for each table, so that no lock is held while another is waited for.
    watches = [
        Step(
            f"Watch {tables[role]} with triggers",
            (_watch(shape, feed, tables[role]),),
            locks=tables[role].sql,
        )
        for role, feed in shape.feeds.items()
    ]
    names = {suffix: shape.full(suffix) for suffix in ("pending", "apply", "reconcile")}
    path = search_path.of_tally(shape.full(), names["pending"])
    backfill = text.block("tally/backfill", tally_text=literal(shape.full()), path=path, **names)
    vacuums = (
        f"VACUUM (ANALYZE, TRUNCATE false) {shape.full()}",
        f"VACUUM (SKIP_LOCKED, TRUNCATE false) {names['pending']}",
    )
    return [
        *watches,
        Step(
            "Count the rows, in batches; reads and writes go on", (backfill,), transactional=False
        ),
        Step("Gather statistics on the tally", vacuums, transactional=False),
    ]


def drop(tally: Name, items: Name) -> Step:
    statement = dropping(f"to_regclass({literal(tally.sql)})")
    return Step(
        f"Drop tally {tally} and its triggers",
        (f"DO {text.dollar_quote(statement)}",),
        locks=items.sql,
    )


def dropping(tally: str) -> str:
    """A PL/pgSQL block that drops the tally whose oid is given, as SQL."""
    return text.fragment("tally/drop", tally=tally, mark=literal(MARK))


def objects(shape: Shape, tables: Tables, mark: Mark) -> Iterator[str]:
    yield search_path.adding_types_of(table.sql for table in tables.values())
    for role, feed in shape.feeds.items():
        yield from _feed(shape, feed, tables[role])
    yield from _tables(shape)
    yield _view(shape.full("drift"), "How the tally differs from its sources.", drift.query(shape))
    yield access.view(shape, tables)
    if shape.sums:
        yield access.sighted(shape, tables)
    traits = f"{_BY_INDEX} SET row_security = off"
    yield _function(shape, "apply(bigint)", "void", traits, upkeep.apply(shape.local))
    yield _function(
        shape,
        "reconcile(bigint)",
        "void",
        "SET jit = off SET row_security = off",
        upkeep.reconcile(shape),
    )
    for feed in shape.feeds.values():
        body = triggers.on_change(shape.local, feed)
        traits = "SECURITY DEFINER" + " SET enable_seqscan = off" * (feed.role == "votes")
        yield _function(shape, f"on_{feed.word}()", "trigger", traits, body)
    yield _function(shape, "ignore()", "trigger", "", _IGNORE)
    for table in (shape.full(), shape.full("pending")):
        yield (
            f"CREATE TRIGGER ignore_restored_rows BEFORE INSERT ON {table} FOR EACH ROW\n"
            "WHEN (pg_trigger_depth() = 0 AND current_setting('wilsonsql.backfill', true) "
            f"IS DISTINCT FROM 'on')\nEXECUTE FUNCTION {shape.full('ignore')}()"
        )
    yield text.block(
        "tally/seal",
        tally_text=literal(shape.full()),
        name=literal(shape.name.name),
        path=search_path.of_tally(shape.full(), shape.full("pending")),
        sources=text.array((table.sql for table in tables.values()), "regclass"),
        mark=literal(MARK),
    )
    yield from access.grants(shape, tables)
    yield f"COMMENT ON TABLE {shape.full()} IS\n  {literal(mark.text())}"


def _view(name: str, purpose: str, query: str) -> str:
    return f"CREATE VIEW {name} WITH (security_invoker = true) AS\n-- {purpose}\n{query}"


def _feed(shape: Shape, feed: Feed, table: Name) -> Iterator[str]:
    """A view of what the tally takes from each row, and a function that gives it for one row."""
    view = shape.full(f"{feed.word}s")
    yield _view(view, f"What the tally takes from each {feed.word}.", feed.select(table.sql))
    row = listed(f"($1).{quote(name)}" for name in feed.reads)
    yield (
        f"CREATE FUNCTION {shape.full(feed.word)}({table.sql}) RETURNS SETOF {view}\n"
        f"LANGUAGE sql STABLE\nBEGIN ATOMIC\n{feed.select(f'(SELECT {row}) AS one')};\nEND"
    )


def _tables(shape: Shape) -> Iterator[str]:
    def common(columns: list[str], views: list[str]) -> str:
        """A type that holds either table's keys, so that no stray key fails a write."""
        selects = (f"SELECT {listed(columns)} FROM {shape.full(view)}" for view in views)
        return "(\n  " + "\n  UNION ALL ".join(selects) + f"\n) AS {columns[0]}s"

    keys = common(shape.keys, ["items", *(["votes"] if shape.sums else [])])
    sums = [f"{name} {type_} NOT NULL DEFAULT 0" for name, type_ in shape.sums.items()]
    tally, pending = shape.full(), shape.full("pending")
    # Through a UNION with NULL, a column loses its domain, which may forbid NULL.
    copies = (
        f",\n  (SELECT {listed(shape.copies)} FROM ({shape.described(shape.full)}) AS i"
        f" UNION ALL SELECT {listed('NULL' for _ in shape.copies)}) AS copies"
    ) * bool(shape.copies)
    yield f"CREATE TABLE {tally} AS\nSELECT * FROM {keys}{copies}\nWITH NO DATA"
    additions = ["listed boolean NOT NULL DEFAULT false", *sums]
    if shape.half_life:
        additions += ["clock double precision NOT NULL DEFAULT 0", "ahead double precision[]"]
    additions += [f"{name} double precision" for name in shape.derived]
    additions.append(f"CONSTRAINT {shape.bare('key')} PRIMARY KEY ({listed(shape.keys)})")
    yield _alter(tally, additions)
    for suffix, definition in shape.indexes.items():
        yield f"CREATE INDEX {shape.bare(suffix)} ON {tally} {definition}"

    rest = f", {common(shape.prior_keys, ['items', 'priors'])}" if shape.prior_keys else copies
    # Unlogged: after a crash its rows are worked out again, and no publication should carry them.
    yield f"CREATE UNLOGGED TABLE {pending} AS\nSELECT * FROM {keys}{rest}\nWITH NO DATA"
    at = ["at double precision NOT NULL DEFAULT 0"] if shape.half_life else []
    sign = [] if shape.prior_keys else ["sign bigint"]
    stale = "stale boolean NOT NULL DEFAULT false"
    yield _alter(pending, ["batch bigint NOT NULL", stale, *sign, *at, *sums])
    yield f"CREATE INDEX {shape.bare('batch')} ON {pending} (batch)"


def _alter(table: str, additions: list[str]) -> str:
    return f"ALTER TABLE {table}\n  " + ",\n  ".join(f"ADD {addition}" for addition in additions)


def _function(shape: Shape, signature: str, returns: str, traits: str, body: str) -> str:
    suffix, _, arguments = signature.partition("(")
    return (
        f"CREATE FUNCTION {shape.full(suffix)}({arguments} RETURNS {returns}\n"
        f"LANGUAGE plpgsql{traits and ' ' + traits}\nAS {text.dollar_quote(body, 'body')}"
    )


def _watch(shape: Shape, feed: Feed, table: Name) -> str:
    return text.block(
        "tally/watch",
        source=literal(table.sql),
        prefix=literal(f"{shape.name.name}_{feed.word}_"),
        role=literal(feed.word),
        drift=literal(shape.full("drift")),
        tally_text=literal(shape.full()),
        function=literal(shape.full(f"on_{feed.word}")),
    )
