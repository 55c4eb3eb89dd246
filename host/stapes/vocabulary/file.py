"""Reads a vocabulary file, and gives the line of any mistake in it."""

import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from stapes.errors import StapesError
from stapes.names import name_problem, spelling
from stapes.rom.model import (
    MAX_PAUSE_STEPS,
    MAX_SETS,
    MAX_TIMEOUT_STEPS,
    MAX_WORDS,
    MODES,
    STEP_SECONDS,
)
from stapes.vocabulary.pronounce import sounded
from stapes.vocabulary.sets import DEFAULT_ALARMS_PER_HOUR, Pauses, Set, Vocabulary
from stapes.vocabulary.text_files import hint, read_text, ready_grammars
from stapes.vocabulary.toml_lines import Key, line_of

MAX_FILE_BYTES = 32 * 1024
MAX_LINES = 1000
ALARM_RATES = (0.001, 100)

_RATE = "false_alarms_per_hour"
_SET_KEYS = ("words", "grammar", "next", "timeout", "after_timeout", "pause")
_PAUSES = (0.2, MAX_PAUSE_STEPS * STEP_SECONDS)
_TIMEOUTS = (0.5, MAX_TIMEOUT_STEPS * STEP_SECONDS)


def read_vocabulary(path: Path) -> Vocabulary:
    """Read and check a TOML vocabulary file."""
    text = read_text(path, "vocabulary file", MAX_FILE_BYTES, MAX_LINES)
    try:
        return _Reader(path, text).vocabulary(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise StapesError(
            f'{path} is not TOML: {error}. Text goes in straight quotes, as in words = ["go", '
            '"stop"], and numbers have a point and no unit, as in timeout = 2.5'
        ) from error
    except RecursionError as error:
        raise StapesError(f"{path} has brackets nested too deeply") from error


class _Reader:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._words: dict[str, str] = {}  # each word as it was first written, by its spelling

    def vocabulary(self, top: dict[str, Any]) -> Vocabulary:
        self._table((), top, ["sets", "start", "mode", "words", _RATE])
        tables = self._table(("sets",), top.get("sets", {}))
        if not 1 <= len(tables) <= MAX_SETS:
            self._fail(("sets",), f"there must be 1 to {MAX_SETS} sets, each under [sets.NAME]")
        names = list(tables)
        start = self._choice(("start",), top.get("start", names[0]), names, "set")
        sets = [self._set(name, tables[name], names, start) for name in names]
        if len(self._words) > MAX_WORDS:
            self._fail(("sets",), f"a ROM holds {MAX_WORDS} words, not {len(self._words):,}")

        for group in sets:
            own = spelling(group.name)
            if group.grammar and sum(own in map(spelling, other.leads) for other in sets) > 1:
                problem = (
                    f'a grammar is heard as its set\'s name, and "{group.name}" is also a word'
                )
                self._fail(("sets", group.name), f"{problem}: rename the set")

        leading = any(to != s.name for s in sets for to in (*s.leads.values(), s.taught_next))
        mode = self._choice(
            ("mode",), top.get("mode", "spot" if leading else "word"), MODES, "mode"
        )
        rates, said = self._word_tables(top, any(group.grammar for group in sets))
        rate = self._number((_RATE,), top.get(_RATE, DEFAULT_ALARMS_PER_HOUR), *ALARM_RATES)
        ordered = tuple(sorted(sets, key=lambda s: s.name != start))
        return Vocabulary(ordered, mode, rate, rates, said)

    def _word_tables(
        self, top: dict[str, Any], has_grammar: bool
    ) -> tuple[dict[str, float], dict[str, tuple[str, ...]]]:
        """Return the false alarm rates and the pronunciations from the [words] tables.

        `say` may also be given for one word of a phrase or of a grammar.
        """
        rates, said = {}, {}
        parts = {part: part for word in self._words for part in word.split()} | self._words
        for word, table in self._table(("words",), top.get("words", {})).items():
            key = ("words", word)
            if _RATE in self._table(key, table, [_RATE, "say"]):
                known = self._choice(key, word, list(self._words.values()), "word")
                rates[known] = self._number((*key, _RATE), table[_RATE], *ALARM_RATES)
            known = word if has_grammar else self._choice(key, word, list(parts.values()), "word")
            if "say" in table:
                said[known] = self._ways((*key, "say"), table["say"])
        return rates, said

    def _ways(self, key: Key, value: object) -> tuple[str, ...]:
        ways = [value] if isinstance(value, str) else value
        if not (isinstance(ways, list) and ways and all(isinstance(way, str) for way in ways)):
            self._fail(key, 'say needs a list, such as say = ["kett ul", "K EH T AX L"]')
        for way in ways:
            try:
                sounded(way)
            except StapesError as error:
                self._fail(key, str(error), way)
        return tuple(ways)

    def _set(self, name: str, value: object, names: list[str], start: str) -> Set:
        key = ("sets", name)
        if problem := name_problem(name):
            self._fail(key, problem)
        table = self._table(key, value, _SET_KEYS)
        grammar = self._grammar((*key, "grammar"), table) if "grammar" in table else None
        if grammar:
            self._words.setdefault(spelling(name), name)
        leads = dict.fromkeys([name] if grammar else self._listed(key, table), name)
        following = table.get("next", name)
        if isinstance(following, dict) and leads and not grammar:
            for word, to in following.items():
                here = (*key, "next", word)
                leads[self._choice(here, word, leads, "word in this set")] = self._choice(
                    here, to, names, "set"
                )
            group = Set(name, leads)
        else:
            to = self._choice((*key, "next"), following, names, "set")
            group = Set(name, dict.fromkeys(leads, to), next=None if leads else to, grammar=grammar)

        if "pause" in table:
            if not grammar:
                self._fail((*key, "pause"), "only a set with a grammar has pauses to wait through")
            group = replace(group, pauses=self._pauses((*key, "pause"), table["pause"]))
        if "timeout" not in table:
            if "after_timeout" in table:
                self._fail((*key, "after_timeout"), "after_timeout needs a timeout, in seconds")
            return group
        timeout = self._number((*key, "timeout"), table["timeout"], *_TIMEOUTS)
        then = self._choice(
            (*key, "after_timeout"), table.get("after_timeout", start), names, "set"
        )
        if then == name:
            self._fail((*key, "timeout"), f'"{name}" times out to itself: set after_timeout')
        return replace(group, timeout_s=timeout, then=then)

    def _pauses(self, key: Key, value: object) -> Pauses:
        """Read one pause for all three, or some of them by name. The rest move to stay in order."""
        if not isinstance(value, dict):
            return Pauses(*[self._number(key, value, *_PAUSES)] * len(Pauses._fields))
        self._table(key, value, Pauses._fields)
        given = {
            at: self._number((*key, name), value[name], *_PAUSES)
            for at, name in enumerate(Pauses._fields)
            if name in value
        }
        if [*given.values()] != sorted(given.values()):
            self._fail(key, f"no pause may be longer than the next of {', '.join(Pauses._fields)}")
        seconds = [*Pauses()]
        for at, own in given.items():
            earlier, later = seconds[:at], seconds[at + 1 :]
            seconds = [*(min(s, own) for s in earlier), own, *(max(s, own) for s in later)]
        return Pauses(*seconds)

    def _grammar(self, key: Key, table: dict[str, Any]) -> str:
        named = table["grammar"]
        if "words" in table:
            self._fail(key, "a set has words or a grammar, not both: put the words in the grammar")
        if not (isinstance(named, str) and named.strip() and named.isprintable()):
            self._fail(key, 'grammar must name a file, as in grammar = "grammars/timer.jsgf"')
        if (path := self._path.parent / named).is_file():
            return str(path.absolute())
        if named not in ready_grammars():
            ready = ", ".join(ready_grammars())
            self._fail(key, f"there is no file {path}. The ready grammars are: {ready}")
        return named

    def _listed(self, set_key: Key, table: dict[str, Any]) -> list[str]:
        key = (*set_key, "words") if "words" in table else set_key
        written = table.get("words")
        if not (isinstance(written, list) and all(isinstance(w, str) for w in written)):
            self._fail(key, 'a set needs a list of words, such as words = ["go", "stop"]')
        words: list[str] = []
        for text in written:
            word = " ".join(text.split())
            if problem := name_problem(word):
                self._fail(key, problem, text)
            word = self._words.setdefault(spelling(word), word)
            if word in words:
                self._fail(key, f'"{word}" is in this set twice', text)
            words.append(word)
        return words

    def _table(self, key: Key, value: object, allowed: Collection[str] = ()) -> dict[str, Any]:
        if not isinstance(value, dict):
            wanted = ".".join(key) + (".NAME" if len(key) == 1 else "")
            self._fail(key, f"{key[-1]} cannot be set like this: start a table with [{wanted}]")
        for name in value:
            if allowed and name not in allowed:
                self._fail((*key, name), f'there is no setting "{name}" here{hint(name, allowed)}')
        return value

    def _choice(self, key: Key, value: object, choices: Collection[str], kind: str) -> str:
        if not isinstance(value, str):
            self._fail(key, f"{key[-1]} must be a name in quotes")
        alike = [choice for choice in choices if spelling(choice) == spelling(value)]
        if value not in choices and len(alike) != 1:
            self._fail(key, f'"{value}" is no {kind}{hint(value, choices)}')
        return value if value in choices else alike[0]

    def _number(self, key: Key, value: object, least: float, most: float) -> float:
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not least <= value <= most
        ):
            self._fail(key, f"{key[-1]} must be a number from {least:g} to {most:g}, in no quotes")
        return float(value)

    def _fail(self, key: Key, problem: str, holding: str = "") -> NoReturn:
        raise StapesError(f"{self._path}, line {line_of(self._text, key, holding)}: {problem}")
