"""Which options of a ranking go together. Each refusal names those that do not."""

from typing import TYPE_CHECKING

from wilsonsql.errors import UsageError
from wilsonsql.scores import registry
from wilsonsql.syntax import names

if TYPE_CHECKING:
    from wilsonsql.declaration.ranking import Ranking


def check(ranking: "Ranking") -> None:
    for each in (_priors, _links, _stored, _moving, _pages):
        each(ranking)


def _priors(ranking: "Ranking") -> None:
    if bool(ranking.prior_table) != bool(ranking.prior_key) or (
        ranking.prior_table and not ranking.row_arguments.keys() & {"prior_up", "prior_down"}
    ):
        raise UsageError(
            "--prior-table, --prior-key and a prior that reads that table go together.",
            "For example: --score bayes --prior-table authors --prior-key author_id "
            "--prior-up good_posts --prior-down bad_posts.",
        )
    theirs = ranking.prior_table_key_columns
    if theirs and len(theirs) != len(ranking.prior_key_columns):
        raise UsageError(
            f"--prior-key does not match that table's key, {','.join(ranking.prior_table_key)}.",
            "Give one column of the items for each column of that key, in the same order.",
        )


def _links(ranking: "Ranking") -> None:
    if bool(ranking.via) != bool(ranking.via_key) or (ranking.via_table_key and not ranking.via):
        raise UsageError(
            "--via and --via-key go together.",
            "To rank authors by their posts' votes: --votes votes --item post_id --via posts "
            "--via-key author_id.",
        )
    if ranking.via and ranking.item_key:
        raise UsageError(
            "--via and --item-key each say what --item refers to.",
            "Give one. With --via, --via-table-key names the columns of that table.",
        )
    if ranking.via and ranking.key and len(ranking.via_key_columns) != len(ranking.key_columns):
        raise UsageError(
            f"--via-key does not match the key {','.join(ranking.key)}.",
            f"Give one column of {ranking.via} for each column of the key, in the same order.",
        )
    target = ranking.link.voted_on if ranking.link else ranking.key_columns
    if ranking.vote_rows and target and len(ranking.item) != len(target):
        raise UsageError(
            f"--item {','.join(ranking.item)} does not match the key {','.join(target)}.",
            "Give one column of the votes for each column of the key, in the same order."
            + " If it refers to other columns of the items, name those with --item-key."
            * (not ranking.link),
        )


def _stored(ranking: "Ranking") -> None:
    taken = [*ranking.identity_columns, *ranking.own_columns, "pinned", *ranking.extra_columns]
    if ranking.tallied and ranking.score_column in set(taken) - {"score"}:
        raise UsageError(
            f"The view already has a column called {ranking.column}.",
            "Give --column another name.",
        )
    if ranking.show_totals and not ranking.tallied:
        raise UsageError("--show-totals needs --votes or --prior-table.", "Leave it out.")


def _moving(ranking: "Ranking") -> None:
    if ranking.half_life is not None and not ranking.method.decays:
        takers = ", ".join(s.name for s in registry.SCORES.values() if s.decays)
        raise UsageError(
            f"The score {ranking.method.name} does not take --half-life.",
            f"Choose a score that does: {takers}.",
        )
    if ranking.half_life is not None and ranking.also:
        raise UsageError(
            "--also does not go with --half-life: no index can hold a score that decays.",
            "Make a ranking of its own for the score that decays.",
        )
    if ranking.moves and ranking.column:
        raise UsageError(
            f"A score that {'decays' if ranking.half_life else 'ages'} changes all the time, so no "
            "column can store it.",
            "Leave out --column, and read the view or its _top function.",
        )


def _pages(ranking: "Ranking") -> None:
    if ranking.feed and len(ranking.within_columns) != 1:
        raise UsageError(
            "--feed needs one --within column.",
            "Name the column that holds each row's parent, such as --within community_id.",
        )
    if reply := ranking.reply_column:
        if reply in ranking.key_columns + ranking.within_columns:
            raise UsageError(
                f"--reply-to {ranking.reply_to} is also in --key or --within.",
                "Leave it out there. For comments: --within post_id --reply-to parent_id.",
            )
        if ranking.key and len(ranking.row_key) != 1:
            raise UsageError(
                f"--reply-to is one column, and the key is {','.join(ranking.key)}.",
                "Give a --key of one column, apart from any that --within names.",
            )
    for word, name in ranking.functions.items():
        names.column_name(names.spell(name), f"With _{word} added, the ranking's name")
