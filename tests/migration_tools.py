"""Fetches the migration tools that the tests run, into `.engines`, and says how to start them.

Rails is Debian's, Node.js is conda-forge's, and the rest are npm's, at the versions of
`migration/node/package.json`. No package's install script is run, so all comes from the registries.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from servers import HOME, Missing

_PACKAGE = Path(__file__).parent / "migration" / "node" / "package.json"
_DEBIAN = ["ruby-railties", "ruby-activerecord", "ruby-pg", "ruby-sqlite3", "ruby-mysql2"]
_WANTED = {"node": _PACKAGE.read_text(encoding="utf-8"), "ruby": " ".join(_DEBIAN)}


def _run(folder, *command):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def _fetch_node(folder):
    """Under this version of Node.js, better-sqlite3 needs no compiler."""
    channel = ["--override-channels", "-c", "conda-forge"]
    _run(folder, "micromamba", "create", "-y", "-p", folder / "runtime", *channel, "nodejs=22")
    shutil.copy(_PACKAGE, folder)
    path = f"PATH={folder}/runtime/bin{os.pathsep}{os.environ['PATH']}"
    _run(
        folder,
        "env",
        path,
        "npm",
        "install",
        "--ignore-scripts",
        "--legacy-peer-deps",
        "--no-audit",
    )


def _fetch_ruby(folder):
    """Whatever the machine lacks of the packages and what they need."""
    plan = _run(folder, "apt-get", "install", "--simulate", "--no-install-recommends", *_DEBIAN)
    _run(folder, "apt-get", "download", *{*_DEBIAN, *re.findall(r"(?m)^Inst (\S+)", plan)})
    for package in folder.glob("*.deb"):
        _run(folder, "dpkg", "-x", package, folder)
        package.unlink()


def _is_fetched(name):
    mark = HOME / name / "fetched"
    return mark.exists() and mark.read_text(encoding="utf-8") == _WANTED[name]


def fetch(name):
    if _is_fetched(name):
        return
    shutil.rmtree(HOME / name, ignore_errors=True)
    (HOME / name).mkdir(parents=True)
    try:
        {"node": _fetch_node, "ruby": _fetch_ruby}[name](HOME / name)
    except (OSError, subprocess.CalledProcessError) as error:
        detail = getattr(error, "stderr", "")[-500:]
        print(f"Could not fetch the tools for {name}: {error} {detail}", file=sys.stderr)
    else:
        (HOME / name / "fetched").write_text(_WANTED[name], encoding="utf-8")


def home(name):
    if not _is_fetched(name):
        raise Missing(f"{HOME / name} lacks its tools; `python3 run.py test --all` fetches them")
    return (HOME / name).resolve()


def environment(name):
    """The variables under which the fetched programs run. None reports on its use."""
    root = home(name)

    def paths(*patterns):
        return os.pathsep.join(str(path) for pattern in patterns for path in root.glob(pattern))

    if name == "node":
        return {
            "PATH": paths("node_modules/.bin", "runtime/bin"),
            "CHECKPOINT_DISABLE": "1",
            "DO_NOT_TRACK": "1",
            "SUPABASE_NO_UPDATE_NOTIFIER": "1",
            "SUPABASE_TELEMETRY_DISABLED": "1",
            "NODE_ENV": "test",  # under which Wrangler fetches nothing for its simulator
            "WRANGLER_HIDE_BANNER": "true",
            "WRANGLER_SEND_METRICS": "false",
        }
    libraries = ("vendor_ruby", "vendor_ruby/[0-9]*", "[0-9]*")
    return {
        "PATH": paths("usr/bin"),
        "LD_LIBRARY_PATH": paths("usr/lib/*-linux-gnu"),
        "RUBYLIB": paths(*(f"usr/lib/{at}ruby/{x}" for x in libraries for at in ("", "*-gnu/"))),
        "GEM_PATH": paths("usr/**/rubygems-integration/*", "usr/lib/ruby/gems/*"),
    }


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        list(pool.map(fetch, _WANTED))
