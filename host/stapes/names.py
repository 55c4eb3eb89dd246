"""Rules for the names of words and sets: which are valid, and when two are the same."""

import re
import unicodedata

MAX_NAME_BYTES = 64


def folded(text: str) -> str:
    """Return `text` without the differences of case and composition that file systems ignore."""
    return unicodedata.normalize("NFC", text.casefold())


def spelling(name: str) -> str:
    """Return a comparison key, which `Lights_On`, `lights-on` and `lights on` all share."""
    return re.sub(r"[-_\s]+", " ", folded(name)).strip()


def name_problem(name: str) -> str | None:
    """Return the reason that `name` cannot name a word or a set, or None if it can."""
    breaks = any(unicodedata.category(letter) in ("Cc", "Zl", "Zp") for letter in name)
    if breaks or not name.strip() or len(name.encode()) > MAX_NAME_BYTES:
        return f"{name!r} cannot be a name: use one line of text, of 1 to {MAX_NAME_BYTES} bytes"
    return None
