"""What may name a word or a set, and when two names are the same."""

import re
import unicodedata

MAX_NAME_BYTES = 64


def folded(text: str) -> str:
    """`text` without the differences of case and composition that file systems ignore."""
    return unicodedata.normalize("NFC", text.casefold())


def spelling(name: str) -> str:
    """The same for `Lights_On`, `lights-on` and `lights on`."""
    return re.sub(r"[-_\s]+", " ", folded(name)).strip()


def name_problem(name: str) -> str | None:
    breaks = any(unicodedata.category(letter) in ("Cc", "Zl", "Zp") for letter in name)
    if breaks or not name.strip() or len(name.encode()) > MAX_NAME_BYTES:
        return f"{name!r} cannot be a name: use one line of text, of 1 to {MAX_NAME_BYTES} bytes"
    return None
