"""Turns any name or text into C that is valid and means nothing else."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import count

_PLAIN = re.compile(r"[A-Za-z0-9 !#%&'()+,.:;<=>\[\]^_{|}~-]")


def literal(text: str) -> str:
    """Return a string literal of the text's UTF-8 that is itself plain ASCII.

    An octal escape has at most three digits, so it cannot swallow a digit after it. Escaping `?`,
    `*` and `/` rules out trigraphs and the marks of a comment.
    """
    return f'"{"".join(map(_escaped, text))}"'


def remark(text: str) -> str:
    """Return a comment that quotes the text. Letters and digits of any script stay readable."""
    return f'// "{"".join(own if own.isalnum() else _escaped(own) for own in text)}"'


def _escaped(letter: str) -> str:
    if _PLAIN.fullmatch(letter):
        return letter
    return "".join(f"\\{byte:03o}" for byte in letter.encode(errors="replace"))


def identifiers(prefix: str, names: Sequence[str]) -> list[str]:
    """Return a different identifier for each name, such as PREFIX_LIGHTS_ON for "lights on".

    Where names would share an identifier, the later ones get a number. That never takes an
    identifier that another name has by itself.
    """
    wanted = [f"{prefix}_{_in_capitals(name)}" for name in names]
    given: list[str] = []
    for own in wanted:
        numbered = (f"{own}_{number}" for number in count(2))
        free = (other for other in numbered if other not in wanted and other not in given)
        given.append(next(free) if own in given else own)
    return given


def _in_capitals(name: str) -> str:
    """Return a name's letters and digits without accents. Other scripts are spelt as U706F."""
    plain = unicodedata.normalize("NFKD", name).upper()
    parts = (
        own if own.isascii() else f" U{ord(own):04X} " if own.isalnum() else " "
        for own in plain
        if not unicodedata.combining(own)
    )
    runs = re.findall(r"[A-Z0-9]+", "".join(parts))
    return "_".join(runs or (f"U{ord(own):04X}" for own in name))
