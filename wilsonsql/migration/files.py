"""Putting a migration's files in their folder: all of them, or none."""

import json
import os
import re
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from wilsonsql.errors import Error, UsageError


def slug(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_") or "ranking"


def timestamp() -> int:
    return int(time.strftime("%Y%m%d%H%M%S", time.gmtime()))


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise UsageError(f"{path} cannot be read: {error}.", "Mend it first.") from None


def write(folder: Path, new: Mapping[str, str], rewritten: Mapping[str, str] = {}) -> list[Path]:
    """Both give texts by their paths in the folder. Only the `rewritten` ones may exist."""
    contents = {folder / name: text for name, text in {**new, **rewritten}.items()}
    try:
        if taken := next(filter(os.path.lexists, (folder / name for name in new)), None):
            raise UsageError(f"{taken} already exists.", "Move it away, or choose another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".wilsonsql") as drafts:
            for number, text in enumerate(contents.values()):
                Path(drafts, str(number)).write_text(text, encoding="utf-8", newline="")
            with ExitStack() as undo:
                for number, path in enumerate(contents):
                    _move(Path(drafts, str(number)), path, undo)
                undo.pop_all()
    except OSError as error:
        raise Error(
            f"Cannot write in {folder}: {error.strerror}.", "Choose another --out."
        ) from None
    return list(contents)


def _move(draft: Path, path: Path, undo: ExitStack) -> None:
    if not path.parent.exists():
        path.parent.mkdir()
        undo.callback(path.parent.rmdir)
    if path.exists():
        backup = draft.with_suffix(".old")
        backup.write_bytes(path.read_bytes())
        draft.replace(path)
        undo.callback(backup.replace, path)
    else:
        draft.replace(path)
        undo.callback(path.unlink)
