"""Refit the default Bayesian score: ``python -m wilsonsql.scores.beta [FOLDER]``.

The results are committed, not fitted at install, because the last bits of a fit differ between
machines and an index needs the same score everywhere.
"""

import argparse
from pathlib import Path

from wilsonsql import resources
from wilsonsql.scores.beta.expression import default_file
from wilsonsql.scores.beta.functions import library_function


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wilsonsql.scores.beta", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=resources.SQL)
    folder: Path = parser.parse_args().folder
    for kind, text in ("postgresql/library", library_function()), ("formulas", default_file()):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        (folder / kind / "bayes_score.sql").write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
