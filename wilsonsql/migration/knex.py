"""Which kind of JavaScript a Knex project's migrations are written in."""

from pathlib import Path

from wilsonsql.migration import files

_SUFFIXES = (".js", ".cjs", ".mjs", ".ts")


def language(folder: Path) -> tuple[str, bool]:
    """The suffix of the last migration or else of the knexfile, and whether it takes `export`."""
    places = (folder.resolve(), *folder.resolve().parents)
    knexfiles = (path for place in places for path in place.glob("knexfile.*"))
    models = [*sorted(folder.glob("*"), reverse=True), *knexfiles]
    suffix = next((path.suffix for path in models if path.suffix in _SUFFIXES), ".js")
    package = next(filter(Path.is_file, (place / "package.json" for place in places)), None)
    if suffix == ".js" and package:
        return suffix, files.read_json(package).get("type") == "module"
    return suffix, suffix in (".mjs", ".ts")
