"""Finds the fields of a page with their labels, and the sections that they are listened for in."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from stapes.errors import StapesError
from stapes.forms.document import CONTROLS, Document, text_of

MAX_FIELDS, MAX_OPTIONS = 500, 10_000

# libraries/form/stapes-fields.js passes over the same controls, so that both count fields alike.
_NOT_FIELDS = ("hidden", "submit", "reset", "button", "image")
_TYPES = (
    *("checkbox", "radio", "number", "range", "date", "month", "week", "time", "datetime-local"),
    *("tel", "search", "email", "url", "password", "file", "color", *_NOT_FIELDS),
)


class Option(NamedTuple):
    value: str
    text: str
    say: str  # its data-say


@dataclass(frozen=True, eq=False)
class Field:
    """One control, or one group of radio buttons."""

    name: str  # its name, or else its id
    count: int  # how many fields before it have the same name and, for a check box, value
    type: str  # an input's type, or "select" or "textarea"
    label: str
    is_labelled: bool  # False if `label` is a guess from the text beside the field, or its name
    says: tuple[str, ...]  # the data-say of the control and of its label
    attributes: Mapping[str, str]
    options: tuple[Option, ...]

    @property
    def sent(self) -> str:
        """The value that a check box sends, or nothing for any other field."""
        return _sent(self.type, self.attributes)

    def __str__(self) -> str:
        return f'"{self.label[:60]}"' + f" ({self.name[:40]})" * (self.name not in ("", self.label))


class Section(NamedTuple):
    """A form or a fieldset."""

    title: str
    says: tuple[str, ...]
    fields: list[Field]


def read_page(path: Path) -> list[Section]:
    """Return the sections of a page's forms. A field that is in no form counts as well."""
    document = Document(path)
    groups = _groups(document)
    if not groups:
        raise StapesError(
            f"{path} has no form fields. If a script draws the form, open the page in a browser, "
            'save it as "Webpage, Complete", and name that file'
        )
    options = sum(len(own) - 1 + len(_offered(own[0])) for own in groups)
    if len(groups) > MAX_FIELDS or options > MAX_OPTIONS:
        raise StapesError(
            f"{path} has {len(groups):,} fields with {options:,} options, and a page may have "
            f"{MAX_FIELDS} and {MAX_OPTIONS:,}"
        )
    reader, sections = _Reader(document, groups), {}
    for controls in groups:
        field, holder = reader.field(controls), reader.section_of(controls[0])
        if "\ufffd" in repr(field):
            raise StapesError(
                f"{path} is not in UTF-8, and declares no other encoding: save it again as UTF-8"
            )
        if "readonly" not in field.attributes:
            if holder not in sections:
                sections[holder] = Section(*reader.caption(holder), [])
            sections[holder].fields.append(field)
    return [*sections.values()]


def _type(control: Element) -> str:
    written = control.get("type", "").lower()
    return control.tag if control.tag != "input" else written if written in _TYPES else "text"


def _sent(kind: str, attributes: Mapping[str, str]) -> str:
    return attributes.get("value", "on") if kind == "checkbox" else ""


def _form(document: Document, control: Element) -> Element:
    """Return the form that owns a control, or the whole document if none does."""
    around = next((own for own in document.ancestors(control) if own.tag == "form"), document.root)
    return document.by_id.get(control.get("form"), around)


def _groups(document: Document) -> list[list[Element]]:
    """Return the controls of each field."""
    groups = defaultdict(list)
    for control in document.root.iter():
        if control.tag in CONTROLS and _type(control) not in _NOT_FIELDS:
            shared = _type(control) == "radio" and control.get("name")
            groups[(_form(document, control), shared) if shared else control].append(control)
    return [*groups.values()]


def _says(*elements: Element | None) -> tuple[str, ...]:
    return tuple(say for own in elements if own is not None and (say := own.get("data-say")))


class _Reader:
    def __init__(self, document: Document, groups: list[list[Element]]) -> None:
        self._document = document
        self._counts = Counter[tuple[str, str]]()
        self._labels: dict[Element, Element] = {}
        for label in document.root.iter("label"):
            inner = (own for own in label.iter() if own.tag in CONTROLS and _type(own) != "hidden")
            named = document.by_id.get(label.get("for")) if label.get("for") else next(inner, None)
            if named is None or named.tag not in CONTROLS:
                label.tag = "span"  # it labels nothing, but its text is still beside a field
            else:
                self._labels.setdefault(named, label)
        self._neighbours = document.neighbours()
        self._types: dict[Element, list[str]] = defaultdict(list)  # of the fields in each element
        for first, *_ in groups:
            for holder in document.ancestors(first):
                self._types[holder].append(_type(first))

    def section_of(self, control: Element) -> Element:
        """A fieldset around one field, or around check boxes alone, is a label and no section."""
        for holder in self._document.ancestors(control):
            types = self._types[holder]
            if holder.tag == "fieldset" and len(types) > 1 and {*types} != {"checkbox"}:
                return holder
        return _form(self._document, control)

    def caption(self, holder: Element) -> tuple[str, tuple[str, ...]]:
        """Return the text that names a form or a group of controls, and its data-say."""
        legend = holder.find("legend")
        written = "" if legend is None else text_of(legend)
        return self._document.named(holder) or written, _says(holder, legend)

    def field(self, controls: list[Element]) -> Field:
        first = controls[0]
        kind, name = _type(first), first.get("name") or first.get("id", "")
        label, says = ("", ()) if kind == "radio" else self._label(first)
        for holder in self._document.ancestors(first):
            is_group = holder.tag == "fieldset" or holder.get("role") in ("group", "radiogroup")
            if is_group and not label and len(self._types[holder]) == 1:
                label, more = self.caption(holder)
                says += more
        before, after = self._neighbours[first]
        beside = (kind == "checkbox" and after) or before
        hinted = kind != "radio" and (first.get("placeholder") or first.get("title"))
        sent = _sent(kind, first.attrib)
        self._counts[name, sent] += 1
        return Field(
            name,
            self._counts[name, sent] - 1,
            kind,
            label or " ".join((hinted or beside or name).split()),
            bool(label),
            says,
            first.attrib,
            tuple(map(self._radio, controls) if kind == "radio" else map(_option, _offered(first))),
        )

    def _label(self, control: Element) -> tuple[str, tuple[str, ...]]:
        """The visible label comes first, since people say what they see."""
        label = self._labels.get(control)
        written = "" if label is None else text_of(label)
        return written or self._document.named(control), _says(control, label)

    def _radio(self, control: Element) -> Option:
        (text, says), value = self._label(control), control.get("value", "on")
        return Option(value, text or self._neighbours[control][1] or value, " | ".join(says))


def _offered(select: Element) -> list[Element]:
    return [own for own in select.iter("option") if "disabled" not in own.attrib]


def _option(option: Element) -> Option:
    text = text_of(option)
    return Option(
        option.get("value", text), option.get("label") or text, option.get("data-say", "")
    )
