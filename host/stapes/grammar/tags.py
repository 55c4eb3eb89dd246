"""Parses a JSGF tag into the slot that it names and the constant that it gives."""

import json
import re
from typing import NamedTuple

from stapes.grammar.syntax import GrammarError, Tagged

_NAME = r"[^\W\d][\w-]*"
_NUMBER = r"[-+]?(?:0|[1-9]\d{0,17})(?:\.\d+)?"
_QUOTES = "'\u2018\u2019"
_TAG = re.compile(
    rf"""(?P<bare>{_NUMBER}|(?i:true|false)|"[^"]*"|[{_QUOTES}].*[{_QUOTES}])
    |(?P<name>{_NAME})?\s*(?:=\s*(?P<value>"[^"]*"|[^=;,"]+))?""",
    re.VERBOSE,
)


class Meaning(NamedTuple):
    slot: str | None
    constant: str | None  # as JSON


def meaning(tagged: Tagged) -> Meaning:
    found = _TAG.fullmatch(tagged.tag)
    if not (found and found[0]):
        raise GrammarError(
            tagged.line,
            f"{{{tagged.tag[:40]}}} is no tag that Stapes knows. Write {{room}} to put what was "
            "said in a slot, {room=hall} to set one, or {=hall} for a value, with one to a tag",
        )
    written = found["bare"] or found["value"]
    return Meaning(found["name"], written and constant(written))


def constant(written: str) -> str:
    """Return a tag's value as JSON. Digits with a leading zero are text, not a number."""
    if written.lower() in ("true", "false"):
        return written.lower()
    if re.fullmatch(_NUMBER, written, re.ASCII):
        return json.dumps(float(written) if "." in written else int(written))
    quoted = len(written) > 1 and {written[0], written[-1]} <= {'"', *_QUOTES}
    return json.dumps(" ".join((written[1:-1] if quoted else written).split()))
