"""Parses the pin rules by which the voice module drives a pin when it hears a word."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from stapes.board.profile import Profile, parse_pin
from stapes.board.slot_rules import conditions
from stapes.errors import StapesError
from stapes.rom import Rom
from stapes.rom.takes import checked_name
from stapes.toolchain.source import constants
from stapes.vocabulary.aloud import read_aloud

_firmware = constants("outputs")
_ACTIONS = (_firmware.SET, _firmware.CLEAR, _firmware.TOGGLE, _firmware.PULSE)
_ACTIVE_LOW = "active-low"
_LED = "LED"
_PULSE_MS = 250
_MAX_PULSE_MS = 86_400_000


class Rule(NamedTuple):
    """One pin rule. Its fields are in the order in which the firmware reads them."""

    word: str  # a name and not an index, since indices change when a taught word is forgotten
    pin: int | str
    action: str
    pulse_ms: int
    active_low: bool = False  # This applies to the pin, and so to the pin's other rules too.
    # If there are any, the rule is for each sentence whose slots have these values.
    slots: dict[str, object] | None = None


def parse_rule(text: str, words: Sequence[str], profile: Profile, any_word: bool = False) -> Rule:
    """Parse WORD=PIN:ACTION or WORD=PIN:pulse:MILLISECONDS.

    Either may end in :active-low. WORD must be one of `words`, unless `any_word` allows for a word
    that will be taught later.
    """
    word, _, rest = text.rpartition("=")
    pin_name, *options = [part.strip() for part in rest.split(":")]
    options = [option.lower() for option in options]
    action, length, *extra = [option for option in options if option != _ACTIVE_LOW] + ["", ""]
    if not word or action not in _ACTIONS or any(extra) or (length and action != _firmware.PULSE):
        raise StapesError(
            f"cannot read the pin rule {text!r}: write WORD=PIN:ACTION, like yes=GP15:set or "
            f"go=LED:pulse:500. The actions are {', '.join(_ACTIONS)}. For a pin that is on when "
            f"it is low, end the rule with :{_ACTIVE_LOW}"
        )
    if length and not (length.isdecimal() and len(length) < 9 and 0 < int(length) <= _MAX_PULSE_MS):
        raise StapesError(f"the pulse in {text!r} must be 1 to {_MAX_PULSE_MS} milliseconds")
    pin = _LED if pin_name.upper() == _LED else parse_pin(f"the pin in {text!r}", pin_name)
    for signal, used in profile.used_pins():
        if used == pin:
            raise StapesError(f"{text!r} would drive GP{pin}, which is {signal}: use another pin")
    name = _name(word.strip(), words, any_word)
    return Rule(name, pin, action, int(length or _PULSE_MS), _ACTIVE_LOW in options)


def rule_for(
    text: str, rom: Rom, profile: Profile, any_word: bool, people: Sequence[str] = ()
) -> Rule:
    """Parse a rule whose WORD is a name in the ROM or one of `people`, a sentence, or some slots.

    A sentence is rewritten as the recogniser will report it.
    """
    word, _, rest = (part.strip() for part in text.rpartition("="))
    names = (*rom.words, *rom.passwords, *people)
    if word not in names and word.startswith("{") and (rom.grammars or not any_word):
        return parse_rule(text, [word], profile)._replace(slots=conditions(word, rom))
    if word not in names and rom.grammars:
        if sentence := _sentence(word, rom):
            return parse_rule(f"{sentence}={rest}", [sentence], profile)
        if "=" in word:
            raise StapesError(f"to act on a slot, put it in curly brackets: {{{word}}}={rest}")
    return parse_rule(text, names, profile, any_word)


def heard_as(word: str, rom: Rom, any_word: bool, people: Sequence[str] = ()) -> str:
    """Return a name in the ROM, one of `people` or a sentence, as the recogniser will report it.

    `any_word` allows for a word that will be taught later.
    """
    names = (*rom.words, *rom.passwords, *people)
    sentence = _sentence(word, rom) if word not in names and rom.grammars else None
    return sentence or _name(word, names, any_word)


def _sentence(text: str, rom: Rom) -> str | None:
    return next((sentence.words for sentence in rom.parse(read_aloud(text)).values()), None)


def _name(word: str, words: Sequence[str], any_word: bool) -> str:
    if word in words:
        return word
    folded = [unicodedata.normalize("NFC", name).casefold() for name in (word, *words)]
    if folded[0] in folded[1:]:
        return words[folded.index(folded[0], 1) - 1]
    if not any_word:
        raise StapesError(f"the ROM has no word {word!r}: it has {', '.join(words)}")
    return checked_name(word)
