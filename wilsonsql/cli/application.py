"""The Typer application, built afresh for each run with no more than that run needs."""

from collections.abc import Sequence
from typing import Annotated

import typer

from wilsonsql.cli import analysis, commands
from wilsonsql.cli.options import Command, grouped

_COMMANDS = {command.__name__: command for command in (*commands.ALL, *analysis.ALL)}


def run(arguments: Sequence[str]) -> None:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    wanted = next((word for word in arguments if not word.startswith("-")), "")
    main: Command = _main
    command = _COMMANDS.get(wanted)
    # Otherwise Typer keeps its own --help, without which its errors do not suggest it.
    if not arguments or "--help" in arguments:
        main, command = _with_help(main), command and _with_help(command)
    app.callback()(main)
    if command:
        app.command()(command)
    else:  # to list the commands, or suggest one, takes none of their options
        for name, each in _COMMANDS.items():
            app.command(name, help=each.__doc__)(lambda: None)
    app(list(arguments), prog_name="wilsonsql")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"wilsonsql {version('wilsonsql')}")
        raise typer.Exit


def _print_help(context: typer.Context, wanted: bool) -> None:
    if wanted:
        print(context.get_help())
        raise typer.Exit


_VERSION = typer.Option("--version", help="Print the version.", metavar="", callback=_print_version)
_HELP = typer.Option(
    "--help", help="Show this message and exit.", metavar="", callback=_print_help, is_eager=True
)
#: Replaces Typer's --help, which lists itself as taking a <bool> and loads Pydantic.
_with_help = grouped(helping={"help": Annotated[bool, _HELP]})


def _main(version: Annotated[bool, _VERSION] = False) -> None:
    """Rank rows by their votes in SQL: correctly, and from an index."""
