"""A page's fields as people say them, and the grammars that are listened for in each.

The active set depends on the field in focus. It has every label of that field's section with its
values, the commands, and that one field's values by themselves. Fields that would have the same set
share it, and the linker stores the arcs that several sets have in common only once.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, islice, product
from typing import NamedTuple

from stapes.errors import StapesError
from stapes.forms.accents import british
from stapes.forms.page import Field, Section
from stapes.forms.phrases import Phrase, is_value_rule, phrases
from stapes.forms.values import UnservedError, Value, either, value_of
from stapes.grammar import Grammar
from stapes.grammar.syntax import GrammarError
from stapes.rom.model import MAX_SETS
from stapes.vocabulary.alike import alike
from stapes.vocabulary.sets import Pauses, Set, Vocabulary

WORD = "form"  # the name of the first set, and of the ROM's one word
COMMANDS = ("next", "back", "clear", "undo", "submit", "what can I say")
SWITCHES, ANSWERS = ("stop listening", "start listening"), ("yes", "no")
# A value is entered within a second of its end. After a longer pause, a label has moved the focus,
# and the value that follows is heard by itself.
_PAUSES = Pauses(0.36, 0.68, 1.0)
# Radio operators say these two of the NATO alphabet otherwise than the dictionary does.
_SAID = {"kilo": ("K IY L OW",), "quebec": ("K EH B EH K",)}
_PAIRS_NAMED = 3
_COMPARED = ("min", "max", "step", "pattern", "inputmode", "data-say")


class SpokenField(NamedTuple):
    field: Field
    number: int
    names: list[Phrase]  # empty if it can be reached only with "next" and "back"
    value: Value


class SpokenSection(NamedTuple):
    title: str
    names: list[Phrase]
    fields: list[SpokenField]


@dataclass(frozen=True)
class Form:
    """The fields of a page that can be spoken, and the reason for each one that cannot."""

    sections: list[SpokenSection]
    unserved: dict[Field, str]
    values: tuple[str | None, ...]  # what the options send

    @classmethod
    def of(cls, page: Sequence[Section], without: Collection[Field] = ()) -> "Form":
        values: dict[str | None, int] = {}
        sections, unserved, count = [], {}, 0
        for section in page:
            fields: list[SpokenField] = []
            for field in (own for own in section.fields if own not in without):
                try:
                    value = value_of(field, lambda sent: values.setdefault(sent, len(values)))
                    says = [say for say in field.says if not is_value_rule(say)]
                    names = _distinct(phrases(field.label, says), [own.names for own in fields])
                    fields.append(SpokenField(field, count + len(fields), names, value))
                except UnservedError as reason:
                    unserved[field] = str(reason)
                except StapesError as error:
                    raise StapesError(f"in the field {field}: {error}") from error
            if fields:
                names = phrases(section.title, section.says) or fields[0].names[:1]
                names = _distinct(names, [own.names for own in sections])
                names = names or phrases(f"part {len(sections) + 1}")
                sections.append(SpokenSection(section.title or names[0].text, names, fields))
                count += len(fields)
        return cls(sections, unserved, tuple(values))

    @property
    def fields(self) -> list[SpokenField]:
        return [field for section in self.sections for field in section.fields]

    @cached_property
    def _sets(self) -> tuple[dict[str, str], list[str]]:
        """Return the name of each set by its JSGF, and the name of each field's set."""
        names, of_fields = {}, []
        for section in self.sections:
            for own in section.fields:
                text = self._jsgf(section, own)
                of_fields.append(names.setdefault(text, str(len(names)) if names else WORD))
        names[f"public <asleep> = {_commands(SWITCHES)};"] = str(len(names))
        if len(names) > MAX_SETS:
            raise StapesError(f"the fields need {len(names)} sets, and a ROM holds {MAX_SETS}")
        return names, of_fields

    def _jsgf(self, section: SpokenSection, focus: SpokenField) -> str:
        """Where two choices have the same words, the earlier one wins."""
        ways = [_commands(COMMANDS + SWITCHES)]
        if not focus.number:  # a program that follows no focus always hears the first set
            ways.append(f"<NULL> {{field=0}} ({focus.value.rule})")
        elif focus.field.type != "checkbox":  # the page gives a check box the answers
            ways.append(focus.value.rule)
        ways += [
            f"{either(own.names)} {{field={own.number}}} [{own.value.rule}]"
            for own in section.fields
            if own.names
        ]
        if self.sections[1:]:
            places = (f"{either(to.names)} {{field={to.fields[0].number}}}" for to in self.sections)
            ways.append(f"go to ({' | '.join(places)})")
        return f"public <form> = {' | '.join(ways)} | {_commands(ANSWERS)};"

    @cached_property
    def grammars(self) -> dict[str, Grammar]:
        return {name: compiled(text) for text, name in self._sets[0].items()}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Every sentence leads to the first set. The page then enters the one that it wants."""
        sets = (Set(name, {WORD: WORD}, grammar=WORD, pauses=_PAUSES) for name in self.grammars)
        names = [own.field.name or own.field.label for own in self.fields]
        return Vocabulary(tuple(sets), form={"names": names, "values": self.values})

    def description(self) -> dict[str, object]:
        """Return what the page's script needs: what to show, and what was trained on."""
        return {
            "sections": [{"title": own.title, "say": own.names[0].text} for own in self.sections],
            "fields": [
                _facts(own.field)
                | {"section": at, "set": self._sets[1][own.number], "hint": own.value.hint}
                | {"say": own.names[0].text if own.names else None}
                | {"isSpelt": "{characters}" in own.value.rule}
                for at, section in enumerate(self.sections)
                for own in section.fields
            ],
            "unserved": [*map(_facts, self.unserved)],
        }

    def confusions(self) -> Iterator[str]:
        """Describe the labels and the options that are hard to tell apart."""
        commands = [own for command in COMMANDS for own in phrases(command)]
        for section in self.sections:
            said = {own.field: phrases(own.field.label)[:1] + own.names for own in section.fields}
            for (one, names), (other, others) in combinations(said.items(), 2):
                if _likeness(names, others):
                    yield f"the labels of {one} and {other} sound alike"
            for own in section.fields:
                if _likeness(own.names, commands) == "same":
                    yield f"the label of {own.field} is a command, so say it with its value"
                for option, ways in own.value.choices:
                    if _likeness(ways, commands) == "same":
                        yield f'"{option.text}" is a command, so say the label of {own.field} first'
                pairs = (
                    f'"{one.text}" and "{other.text}"'
                    for (one, ways), (other, others) in combinations(own.value.choices, 2)
                    if _likeness(ways, others)
                )
                if listed := "; ".join(islice(pairs, _PAIRS_NAMED)):
                    yield f"some options of {own.field} sound alike, such as {listed}"


@lru_cache(4 * MAX_SETS)
def compiled(text: str) -> Grammar:
    # Labels, options and commands are the quoted words.
    words = re.findall("[a-z]+", " ".join(re.findall('"(.*?)"', text)).lower())
    try:
        return Grammar(text, WORD, british(words) | _SAID)
    except GrammarError as error:
        raise StapesError(f"the form's grammar{error}") from error


def _commands(commands: Sequence[str]) -> str:
    return " | ".join(f'"{own}" {{command={own.lower()}}}' for own in commands)


def _distinct(names: list[Phrase], earlier: Sequence[list[Phrase]]) -> list[Phrase]:
    taken = {sounds.sounds for others in earlier for own in others for sounds in own.sounds}
    return [own for own in names if own.sounds[0].sounds not in taken]


def _likeness(ways: Sequence[Phrase], others: Sequence[Phrase]) -> str | None:
    sounds = ([own for way in side for own in way.sounds] for side in (ways, others))
    return max(filter(None, (alike(*pair) for pair in product(*sounds))), default=None)


def _facts(field: Field) -> dict[str, object]:
    """What the page's script finds a field by, and compares to notice that it has changed."""
    return {
        "name": field.name,
        "sent": field.sent,
        "count": field.count,
        "type": field.type,
        "label": field.label,
        "isLabelled": field.is_labelled,
        "attributes": {name: field.attributes.get(name) for name in _COMPARED},
        "options": [own[:2] for own in field.options],
    }
