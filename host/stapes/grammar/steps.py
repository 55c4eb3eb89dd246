"""The steps that make a sentence's slots, before a legend has numbered what they name."""

import ast
import struct
from types import SimpleNamespace
from typing import NamedTuple

from stapes.engine.source import abi
from stapes.paths import FIRMWARE


def _firmware() -> SimpleNamespace:
    """The board's reader of sentences, given what it imports."""
    tree = ast.parse((FIRMWARE / "stapes" / "sentence.py").read_text(encoding="utf-8"))
    tree.body = [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
    names = {"const": int, "struct": struct, **vars(abi)}
    exec(ast.unparse(tree), names)
    return SimpleNamespace(**names)


sentence = _firmware()

SUM, VALUE, SLOT = "sum", "value", "slot"


class Step(NamedTuple):
    does: str
    kind: int  # of sum, or of value
    what: int | str  # a sum's operand, a word, a constant's JSON, or a slot's name after its dots


Steps = tuple[Step, ...]
