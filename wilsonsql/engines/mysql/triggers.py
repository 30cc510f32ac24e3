"""The tally on MySQL and MariaDB: its table, its triggers, and counting while votes go on."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from wilsonsql.engines.catalog import Part
from wilsonsql.engines.layout import of
from wilsonsql.engines.mysql import schema
from wilsonsql.engines.tally import Tally, names
from wilsonsql.lifecycle.steps import Step
from wilsonsql.options import Role
from wilsonsql.syntax.names import Name

#: How the names of a tally's triggers end.
JOBS = [f"{row}_{event}" for row in ("item", "vote") for event in ("insert", "update", "delete")]

#: The rows of the tally that one statement of a recount locks.
_BATCH = 10_000
_MOST_BATCHES = 1_000
_BREAK = re.compile(r"(`[^`]*`|'(?:[^'\\]|\\.)*')|\n")


class Triggered(Tally):
    """A recount locks none of the user's rows. It finds in one snapshot how far the tally is from
    them, and adds that: the triggers keep the difference as it is. Where a trigger sets a value
    outright it raises `_recounts` or `_edits`, and the recount leaves that value alone.
    """

    def part(self) -> Part:
        layout = self.layout
        item = ", ".join([*map(layout.sql, layout.item.values()), *["NULL"] * len(self.copies)])
        # The union gives the key a type that fits both tables, and lets the copies be NULL.
        create = (
            f"CREATE TABLE IF NOT EXISTS {self.table} (PRIMARY KEY ({names(layout.keys)}))\n"
            "ENGINE=InnoDB ROW_FORMAT=DYNAMIC AS\n"
            f"{self.items} WHERE FALSE\n"
            f"UNION ALL SELECT {item} FROM {layout.table('votes')} WHERE FALSE"
        )
        return Part("table", layout.name("tally"), None, create)

    def additions(self) -> list[str]:
        """The clauses that complete the table."""
        sql = self.layout.sql
        return [
            *(
                f"ADD _{counter} {self.counter_type} NOT NULL DEFAULT 0"
                for counter in self.counters
            ),
            *(f"ADD _{version} BIGINT NOT NULL DEFAULT 0" for version in ("recounts", "edits")),
            *(f"ADD _{s} DOUBLE AS ({sql(node)}) STORED" for s, node in self.computed.items()),
        ]

    def triggers(self) -> Iterator[Part]:
        layout = self.layout
        items, votes = layout.table_name(), layout.table_name("votes")
        arrive, leave = self._arrive(), self._leave()
        key = layout.ranking.key_columns
        follow = _if(self._changed(key), [*leave, *arrive], [self._copy()])
        update = self._if_updated("table", self.item_columns, [follow])
        add, subtract = self._vote("NEW", "+"), self._vote("OLD", "-")
        change = self._if_updated("votes", self.vote_columns, [subtract, add])
        yield self._trigger("item_insert", items, arrive)
        yield self._trigger("item_update", items, [update])
        yield self._trigger("item_delete", items, leave)
        yield self._trigger("vote_insert", votes, [add])
        yield self._trigger("vote_update", votes, [change])
        yield self._trigger("vote_delete", votes, [subtract])

    def _trigger(self, job: str, table: Name, body: Sequence[str]) -> Part:
        relation, name = self.layout.relation, self.layout.name(job)
        event = job.rpartition("_")[2].upper()
        head = f"{relation(name)} AFTER {event} ON {relation(table)} FOR EACH ROW"
        return Part("trigger", name, table, f"{head}\nBEGIN\n{_statements(body)}END")

    def _changed(self, columns: Sequence[str]) -> str:
        return f"NOT ({_same('OLD', 'NEW', map(self.layout.quote, columns))})"

    def _if_updated(self, role: Role, columns: Sequence[str], body: Sequence[str]) -> str:
        layout = self.layout
        if layout.dialect.name == "mariadb":
            # It fires the trigger even for a row that UPDATE IGNORE left as it was.
            key = layout.ranking.key_columns if role == "table" else schema.vote_key(layout)
            tests = [f"r.{column} = OLD.{column}" for column in map(layout.quote, key)]
            where = layout.where(*tests, _same("OLD", "r", map(layout.quote, columns)))
            unchanged = f"SELECT 1 FROM {layout.table(role)} AS r{where} LOCK IN SHARE MODE"
            body = [_if(f"NOT EXISTS ({unchanged})", body)]
        return _if(self._changed(columns), body)

    def _upsert(self, columns: Sequence[str], values: str, updates: Sequence[str]) -> str:
        return (
            f"INSERT INTO {self.table} ({names([*self.layout.keys, *columns])})\n{values}\n"
            f"ON DUPLICATE KEY UPDATE {', '.join(updates)}"
        )

    def _values(self, row: str, nodes: Sequence[exp.Expr], *more: str) -> str:
        return f"VALUES ({', '.join([*(self.layout.sql(of(row, n)) for n in nodes), *more])})"

    def _vote(self, row: str, sign: str) -> str:
        layout = self.layout
        shares = (f"0 {sign} {layout.sql(of(row, node))}" for node in self.counters.values())
        updates = [f"_{counter} = _{counter} + VALUES(_{counter})" for counter in self.counters]
        values = self._values(row, [*layout.item.values()], *shares)
        return _if(
            layout.sql(of(row, layout.counted)), [self._upsert([*self.counters], values, updates)]
        )

    def _copy(self) -> str:
        keys = self.layout.keys
        values = self._values("NEW", [*keys.values(), *self.copies.values()], "1")
        updates = [*(f"_{copy} = VALUES(_{copy})" for copy in self.copies), "_edits = _edits + 1"]
        upsert = self._upsert([*self.copies, "edits"], values, updates)
        return _if(self._has_key("NEW"), [upsert])

    def _has_key(self, row: str) -> str:
        keys = self.layout.keys.values()
        return " AND ".join(f"{self.layout.sql(of(row, key))} IS NOT NULL" for key in keys)

    def _votes_of(self, row: str) -> str:
        layout = self.layout
        pairs = zip(layout.item.values(), layout.keys.values(), strict=True)
        tests = (f"{layout.sql(item)} = {layout.sql(of(row, key))}" for item, key in pairs)
        return f"FROM {layout.table('votes')}{layout.where(layout.counted, *tests)}"

    @property
    def _cascades(self) -> bool:
        """Whether an item's votes may go or move with it, which fires none of their triggers."""
        layout = self.layout
        cascades = layout.tables["votes"].cascades if layout.tables else ()
        return any(schema.follows_item(layout, cascade) for cascade in cascades)

    def _arrive(self) -> list[str]:
        if not self._cascades:
            return [self._copy()]
        sums = [
            f"_{c} = (SELECT COALESCE(SUM({self.layout.sql(share)}), 0) {self._votes_of('NEW')})"
            for c, share in self.counters.items()
        ]
        row = self.is_row_of("NEW", self.layout.keys)
        recount = (
            f"UPDATE {self.table} SET {', '.join(sums)}, _recounts = _recounts + 1\nWHERE {row}"
        )
        # Counting takes locks on the votes, so it is done only if a plain read finds a need.
        need = (
            f"SELECT EXISTS (SELECT 1 {self._votes_of('NEW')})\n"
            f"OR EXISTS (SELECT 1 FROM {self.table} WHERE {row} AND NOT ({self.is_empty}))\n"
            "INTO wilsonsql_stale"
        )
        body = ["DECLARE wilsonsql_stale BOOLEAN", need, _if("wilsonsql_stale", [recount])]
        return [self._copy(), f"BEGIN\n{_statements(body)}END"]

    def _leave(self) -> list[str]:
        values = self._values("OLD", [*self.layout.keys.values()], "0", "1")
        unlist = self._upsert(["listed", "edits"], values, ["_listed = 0", "_edits = _edits + 1"])
        spent = (
            f"NOT EXISTS (SELECT 1 {self._votes_of('OLD')})" if self._cascades else self.is_empty
        )
        row = self.is_row_of("OLD", self.layout.keys)
        delete = f"DELETE FROM {self.table} WHERE {row} AND {spent}"
        return [_if(self._has_key("OLD"), [unlist, delete])]

    def recount(self) -> list[Step]:
        layout = self.layout
        keys, counters, copies = names(layout.keys), [*self.counters], [*self.copies]
        negated = ", ".join(f"-_{counter}" for counter in counters)
        sums = ", ".join(f"SUM(u._{counter}) AS _{counter}" for counter in counters)
        off = " OR ".join(f"SUM(u._{counter}) <> 0" for counter in counters)
        counts = (
            f"SELECT {keys}, {sums}, MAX(u._recounts) AS _recounts FROM (\n"
            f"SELECT v.*, 0 AS _recounts FROM ({self.totals}) AS v\n"
            f"UNION ALL SELECT {keys}, {negated}, _recounts FROM {self.table}\n"
            f") AS u GROUP BY {keys} HAVING {off}"
        )
        matches = " AND ".join(f"t._{key} = i._{key}" for key in layout.keys)
        same = _same("t", "i", (f"_{copy}" for copy in copies))
        known = (f"i._{key} IS NOT NULL" for key in layout.keys)
        values = (
            f"SELECT i.*, COALESCE(t._edits, 0) AS _edits FROM ({self.items}) AS i\n"
            f"LEFT JOIN {self.table} AS t ON {matches}{layout.where(f'NOT ({same})', *known)}"
        )
        return [
            self._correct("Count the votes", counts, counters, "recounts", "{old} + {new}"),
            self._correct("List the items", values, copies, "edits", "{new}"),
            Step("Gather statistics", (f"ANALYZE TABLE {self.table}",), False, quiet=True),
        ]

    def _correct(
        self, title: str, query: str, columns: Sequence[str], version: str, value: str
    ) -> Step:
        layout, tally = self.layout, self.table
        drift = layout.relation(layout.name("drift"))
        discard = f"DROP TEMPORARY TABLE IF EXISTS {drift}"
        updates = [
            f"{tally}._{c} = IF({tally}._{version} = d._{version}, "
            f"{value.format(old=f'{tally}._{c}', new=f'd._{c}')}, {tally}._{c})"
            for c in columns
        ]
        rows = layout.tables["table"].rows if layout.tables else 0
        size = max(_BATCH, rows // _MOST_BATCHES)
        ranges = [f"BETWEEN {n + 1} AND {n + size}" for n in range(0, rows - size, size)]
        ranges.append(f"> {len(ranges) * size}")
        select = f"SELECT {names([*layout.keys, *columns])} FROM {drift} AS d WHERE _n"
        statements = (
            discard,
            "COMMIT",
            # At this level, the query reads a snapshot and takes no locks.
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            f"CREATE TEMPORARY TABLE {drift} (_n BIGINT AUTO_INCREMENT PRIMARY KEY) AS\n{query}",
            *(self._upsert(columns, f"{select} {range_}", updates) for range_ in ranges),
            discard,
            "COMMIT",
        )
        undo = Step("Drop the working table", (discard,), transactional=False, quiet=True)
        return Step(title, statements, transactional=False, undo=undo)


def _statements(body: Sequence[str]) -> str:
    """Indented. Only a quoted name can hold a line break of its own."""
    lines = (_BREAK.sub(lambda m: m[1] or "\n  ", statement) for statement in body)
    return "".join(f"  {statement};\n" for statement in lines)


def _if(condition: str, body: Sequence[str], otherwise: Sequence[str] = ()) -> str:
    rest = f"ELSE\n{_statements(otherwise)}" if otherwise else ""
    return f"IF {condition} THEN\n{_statements(body)}{rest}END IF"


def _same(left: str, right: str, columns: Iterable[str]) -> str:
    # As bytes too, since a collation may call two spellings equal.
    return " AND ".join(
        f"{left}.{c} <=> {right}.{c} AND CAST({left}.{c} AS BINARY) <=> CAST({right}.{c} AS BINARY)"
        for c in columns
    )
