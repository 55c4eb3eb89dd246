"""Parses an HTML file as a browser would, and finds the text that its elements show."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import html5lib

from stapes.errors import StapesError

MAX_PAGE_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 256

CONTROLS = ("input", "select", "textarea")
_UNSEEN = ("script", "style", "template", "noscript", "datalist", "head")
_NO_LABEL = (*CONTROLS, "button", "output")
_INLINE = ("a", "abbr", "b", "em", "font", "i", "mark", "strong", "sub", "sup", "u")


class _ShallowTree(html5lib.getTreeBuilder("etree")):  # pyright: ignore
    """The parser's time grows with the square of the depth, so the depth is limited."""

    def insertElementNormal(self, token: object) -> object:
        if len(self.openElements) > MAX_DEPTH:
            raise RecursionError
        return super().insertElementNormal(token)


class Document:
    """A page's elements, without those that are never shown, such as scripts."""

    def __init__(self, path: Path) -> None:
        self.root = _parsed(path)
        for element in [*self.root.iter()]:
            if not isinstance(element.tag, str) or element.tag in _UNSEEN:
                element.text, element[:] = None, []
        self._parents = {child: parent for parent in self.root.iter() for child in parent}
        self.by_id = {own.get("id"): own for own in reversed([*self.root.iter()]) if own.get("id")}

    def ancestors(self, element: Element) -> Iterator[Element]:
        """Yield the elements that hold this one, from the nearest outwards."""
        while element in self._parents:
            yield (element := self._parents[element])

    def named(self, element: Element) -> str:
        """Return the name that an element's ARIA attributes give it, if they give one."""
        others = (self.by_id.get(own) for own in element.get("aria-labelledby", "").split())
        named = " ".join(text_of(other) for other in others if other is not None)
        return named.strip() or " ".join(element.get("aria-label", "").split())

    def neighbours(self) -> dict[Element, tuple[str, str]]:
        """Map each control to the text just before it and just after it that is in no label."""
        found, last, texts = {}, None, []
        for piece in (*_pieces(self.root, ("label", "legend", "button", "output")), self.root):
            if isinstance(piece, str):
                texts.append(piece)
                continue
            lines = [line for own in "".join(texts).split("\0") if (line := _tidy(own))] or [""]
            if last is not None:
                found[last] = found[last][0], lines[0]
            found[last := piece], texts = (lines[-1], ""), []
        return found


def text_of(element: Element) -> str:
    """Return the words that an element shows, apart from those of any control inside it."""
    texts = (piece for piece in _pieces(element, _NO_LABEL) if isinstance(piece, str))
    return _tidy("".join(texts).replace("\0", " "))


def _pieces(
    element: Element, silent: tuple[str, ...], shown: bool = True
) -> Iterator[str | Element]:
    """Yield the text and the controls inside an element, in order, with a NUL between lines.

    The text of elements whose tags are in `silent` is left out.
    """
    yield (element.text or "") * shown
    for child in element:
        gap = "\0" * (isinstance(child.tag, str) and child.tag not in _INLINE)
        if child.tag in CONTROLS:
            yield from (gap, child) if child.get("type", "").lower() != "hidden" else ()
        else:
            yield gap
            yield from _pieces(child, silent, shown and child.tag not in silent)
        yield gap + (child.tail or "") * shown


def _tidy(text: str) -> str:
    return re.sub(r"\s+", " ", text).strip()


def _parsed(path: Path) -> Element:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_PAGE_BYTES + 1)
        if len(content) > MAX_PAGE_BYTES:
            raise StapesError(
                f"{path} is too large for a page, which may have {MAX_PAGE_BYTES:,} bytes"
            )
        parser = html5lib.HTMLParser(_ShallowTree, namespaceHTMLElements=False)
        return parser.parse(content, scripting=True, likely_encoding="utf-8", useChardet=False)
    except OSError as error:
        hint = (
            ". Save the page as a file first" * path.parts[0].startswith("http")
            if path.parts
            else ""
        )
        raise StapesError(f"cannot read {path}: {error.strerror}{hint}") from error
    except RecursionError as error:
        raise StapesError(f"{path} has elements nested more than {MAX_DEPTH} deep") from error
