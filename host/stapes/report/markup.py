"""Builds HTML with all text escaped, so that a user's text cannot become markup."""

import base64
from html import escape

from stapes.storage import FileKind

DOCTYPE = "<!doctype html>"
REPORT_TITLE = "Stapes evaluation of"
REPORT_FILE = FileKind(
    "a Stapes report", "report.html", DOCTYPE.encode(), f"<title>{REPORT_TITLE}".encode()
)

_VOID = ("img", "meta")


class Markup(str):
    """HTML that is ready to send. Any other string is escaped."""


def tag(name: str, /, *content: object, **attributes: object) -> Markup:
    """Return an HTML element. `class_` stands for `class`, and None attributes are left out."""
    written = "".join(
        f' {key.rstrip("_")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    inner = "".join(part if isinstance(part, Markup) else escape(str(part)) for part in content)
    return Markup(f"<{name}{written}>" + ("" if name in _VOID else f"{inner}</{name}>"))


def data_url(kind: str, content: bytes) -> str:
    """Return a data URL that embeds `content`, whose MIME type is `kind`."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
