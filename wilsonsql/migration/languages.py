"""Steps as they are written in SQL, Ruby and JavaScript. Users' text in them stays text."""

import json
import re
from collections.abc import Sequence

from wilsonsql.lifecycle.engine import comment
from wilsonsql.lifecycle.steps import Step


def sql(steps: Sequence[Step], separator: str = "\n") -> str:
    """As a driver sends it, which knows none of the commands of an engine's own client."""
    statements = (
        (f"\n{comment([step.title])}\n" if place == 0 else "") + f"{statement};"
        for step in steps
        for place, statement in enumerate(step.statements)
    )
    return separator.join(statements)


def ruby(statement: str) -> str:
    """An argument, for a call that is indented by four."""
    if re.search(r"(?m)^[^\S\n]+$|^\s*SQL$|[^\n\t -\U0010ffff]", statement):
        return "'" + re.sub(r"[\\']", r"\\\g<0>", statement).replace("\r", "' \"\\r\" '") + "'"
    return f"<<~'SQL'\n{re.sub(r'(?m)^(?=.)', ' ' * 6, statement)}\n    SQL"


def javascript(statement: str) -> str:
    if "\n" not in statement:
        return json.dumps(statement, ensure_ascii=False)
    return "`" + re.sub(r"[\\`]|\$(?=\{)", r"\\\g<0>", statement).replace("\r", "\\r") + "`"
