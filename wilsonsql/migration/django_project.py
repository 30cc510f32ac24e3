"""What a Django migration must follow: the last migration of its app, and of the tables' apps."""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wilsonsql.errors import UsageError, nearest
from wilsonsql.migration import django_probe, heads
from wilsonsql.syntax.names import Name

_log = logging.getLogger("wilsonsql")
_ASK = "--depends-on APP for each app that owns one of the tables"


@dataclass(frozen=True)
class App:
    folders: Sequence[str]
    names: Sequence[str]
    leaves: Sequence[str]
    #: Whether a migration makes each.
    tables: Mapping[str, bool] = field(default_factory=dict)


def table_name(db_table: str) -> Name:
    """A model's table in another schema is written '"schema"."table"'."""
    schema, _, name = db_table.strip('"`').rpartition('"."')
    return Name(name, schema or None)


def place(
    folder: Path, label: str | None, tables: Sequence[Name], given: Sequence[str]
) -> tuple[int, list[tuple[str, str]]]:
    """The new migration's number, and its dependencies. `given` are `APP` or `APP.MIGRATION`."""
    heads.require_package(folder)
    guess = label or folder.resolve().parent.name
    unclaimed = [] if given else [str(t) for t in tables if not t.name.startswith(f"{guess}_")]
    try:
        apps = _project(folder.resolve())
    except UsageError:
        if unclaimed:
            raise
        apps = {}
    label = label or _label(apps, folder) or guess
    head, highest = heads.django(folder, label)
    needed = [(label, head)] if head else []
    needed += [_given(text, apps, folder) for text in given]
    settled = {label, *(app for app, _ in needed)}
    owners = (owner for owner in _owners(apps, tables) if owner not in settled)
    needed += [(owner, _leaf(owner, apps[owner])) for owner in owners if apps[owner].leaves]
    if unclaimed and not apps:
        _log.warning(
            "Note: no manage.py or DJANGO_SETTINGS_MODULE led to the project, so the migration "
            "depends on no other app. If another app makes %s, a fresh database will fail: delete "
            "the file, and write it again with %s.",
            " or ".join(unclaimed),
            _ASK,
        )
    return highest + 1, list(dict.fromkeys(needed))


def _owners(apps: Mapping[str, App], tables: Iterable[Name]) -> Iterator[str]:
    """A table that no model has may be made by hand, or outside Django."""
    for table in tables:
        for label, app in apps.items():
            for name, is_made in app.tables.items():
                if not table.may_be(table_name(name)):
                    continue
                if not is_made:
                    raise UsageError(
                        f"No migration of the app {label} makes {table} yet.",
                        f"Run `manage.py makemigrations {label}` first.",
                    )
                yield label


def _given(text: str, apps: Mapping[str, App], folder: Path) -> tuple[str, str]:
    label, _, name = text.strip().removesuffix(".py").partition(".")
    app = apps.get(label) if apps else _beside(folder, label)
    if not label.isidentifier() or (apps and not app):
        guess = nearest(label, apps)
        raise UsageError(
            f"--depends-on {text} does not name an app of the project.",
            f"Did you mean {guess}?" if guess else "Write APP or APP.MIGRATION.",
        )
    if not app:
        if not name:
            raise UsageError(
                f"The migrations of the app {label} were not found.",
                f"Name its latest, as in --depends-on {label}.0001_initial.",
            )
        return label, name
    if not name:
        return label, _leaf(label, app)
    matches = [each for each in app.names if each.startswith(name)]
    if name not in matches and len(matches) != 1:
        found = "several migrations" if matches else "no migration"
        raise UsageError(
            f"The app {label} has {found} called {name}.",
            f"`manage.py showmigrations {label}` lists them.",
        )
    return label, name if name in matches else matches[0]


def _leaf(label: str, app: App) -> str:
    """Not `__latest__`: the app's next migration would then come before one that has been run."""
    if len(app.leaves) != 1:
        raise UsageError(
            f"The app {label} has {'several heads' if app.leaves else 'no migration'}.",
            f"Run `manage.py makemigrations {'--merge' if app.leaves else label}` first.",
        )
    return app.leaves[0]


def _beside(folder: Path, label: str) -> App | None:
    """With no project to ask, the app of that name beside the one that is written to."""
    theirs = folder.resolve().parent.parent / label / "migrations"
    if not (theirs / "__init__.py").is_file():
        return None
    head, _ = heads.django(theirs, label)
    return App([], [path.stem for path in theirs.glob("[!._~]*.py")], [head] if head else [])


def _label(apps: Mapping[str, App], folder: Path) -> str | None:
    owners = (label for label, app in apps.items() for f in app.folders if folder.samefile(f))
    return next(owners, None)


def _project(folder: Path) -> dict[str, App]:
    """The apps of the project that the folder belongs to, or none."""
    for describe in (_in_this_process, _in_its_own_process):
        apps = {label: App(**values) for label, values in describe(folder).items()}
        if _label(apps, folder):
            return apps
    return {}


def _in_this_process(folder: Path) -> Any:
    registry = sys.modules.get("django.apps")
    return django_probe.describe() if registry and registry.apps.ready else {}


def _in_its_own_process(folder: Path) -> Any:
    # It is run, so one that another user left in a shared folder is passed over.
    scripts = (place / "manage.py" for place in (*folder.parents, Path.cwd()))
    owner = folder.stat().st_uid
    manage = next((s for s in scripts if s.is_file() and s.stat().st_uid == owner), None)
    if not (manage or os.environ.get("DJANGO_SETTINGS_MODULE")):
        return {}
    program = [str(manage)] if manage else ["-m", "django"]
    code = f"import runpy; runpy.run_path({django_probe.__file__!r}, run_name='__main__')"
    done = subprocess.run(
        [sys.executable, *program, "shell", "-c", code],
        cwd=manage and manage.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    _, mark, answer = done.stdout.rpartition(django_probe.MARK)
    if done.returncode or not mark:
        said = done.stderr.strip().rpartition("\n")[2] or "it gave no answer"
        raise UsageError(
            f"The Django project of {manage or 'DJANGO_SETTINGS_MODULE'} cannot be loaded: {said}",
            f"Run this where `python manage.py check` works, or give {_ASK}.",
        )
    return json.loads(answer.partition("\n")[0])
