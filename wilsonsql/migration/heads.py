"""The migration that a new one follows, found without importing files that need the application."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from wilsonsql.errors import UsageError


def alembic(folder: Path) -> str | None:
    wrong = UsageError(
        f"{folder} is not an Alembic versions folder.", "Give it as in --out alembic/versions."
    )
    if not folder.is_dir() or (folder / "env.py").exists():
        raise wrong
    revisions: set[str] = set()
    parents: set[str] = set()
    for path in folder.glob("**/" * _is_recursive(folder) + "[!.]*.py"):
        values = _assignments(_module(path).body)
        if "revision" in values:
            revisions.update(_ids(values["revision"], path))
            parents.update(_ids(values.get("down_revision", ast.Constant(None)), path))
    others = (p for p in folder.glob("[!._]*") if p.is_file() and p.stem.upper() != "README")
    if not revisions and any(others):
        raise wrong
    return _only(revisions - parents, folder, "Run `alembic merge heads` first.")


def _is_recursive(folder: Path) -> bool:
    """Whether Alembic reads subfolders, by its settings here or above the versions."""
    places = (Path.cwd(), *folder.resolve().parents)
    files = (place / name for place in places for name in ("alembic.ini", "pyproject.toml"))
    setting = rb"(?m)^recursive_version_locations\s*[=:]\s*true"
    return any(re.search(setting, file.read_bytes()) for file in files if file.is_file())


def require_package(folder: Path) -> None:
    if not (folder / "__init__.py").is_file():
        raise UsageError(
            f"{folder} is not an app's migrations folder: it has no __init__.py.",
            "Run `manage.py makemigrations APP` first, and give --out APP/migrations.",
        )


def django(folder: Path, label: str) -> tuple[str | None, int]:
    """The leaf of the app's graph, and the highest number in use."""
    parents: dict[str, list[str]] = {}
    squashed: dict[str, str] = {}
    for path in folder.glob("[!._~]*.py"):
        classes = [c for c in _module(path).body if isinstance(c, ast.ClassDef)]
        values = _assignments(node for c in classes if c.name == "Migration" for node in c.body)
        parents[path.stem] = _in_app(values.get("dependencies"), label)
        squashed |= dict.fromkeys(_in_app(values.get("replaces"), label), path.stem)
    live = parents.keys() - squashed.keys()
    followed = {squashed.get(parent, parent) for name in live for parent in parents[name]}
    advice = f"Run `manage.py makemigrations --merge`, or if the app is not {label}, give --app."
    numbers = (re.match(r"(?:.*_squashed_)?(\d*)", name) for name in parents)
    highest = max((int(match[1] or 0) for match in numbers if match), default=0)
    return _only(live - followed, folder, advice), highest


def _only(heads: set[str], folder: Path, advice: str) -> str | None:
    if len(heads) > 1:
        raise UsageError(f"{folder} has several heads: {', '.join(sorted(heads))}.", advice)
    return min(heads, default=None)


def _module(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError) as error:
        raise UsageError(f"{path} cannot be read: {error}.", "Mend it, or move it away.") from None


def _assignments(body: Iterable[ast.stmt]) -> dict[str, ast.expr]:
    return {
        ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value
        for node in body
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value
    }


def _ids(value: ast.expr, path: Path) -> list[str]:
    nodes = value.elts if isinstance(value, (ast.Tuple, ast.List)) else [value]
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    if len(constants) < len(nodes):
        raise UsageError(
            f"The revision in {path} cannot be read.",
            "Its revision and down_revision must be plain values.",
        )
    return [str(constant) for constant in constants if constant is not None]


def _in_app(value: ast.expr | None, label: str) -> list[str]:
    """The names in a list of (app, name). It may also hold calls, such as swappable_dependency."""
    pairs = (n.elts for n in ast.walk(value or ast.Pass()) if isinstance(n, (ast.Tuple, ast.List)))
    texts = ([getattr(node, "value", None) for node in pair] for pair in pairs)
    return [str(pair[1]) for pair in texts if len(pair) == 2 and pair[0] == label]
