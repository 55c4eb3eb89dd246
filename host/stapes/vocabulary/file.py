"""Reads a vocabulary file, and gives the line of any mistake in it."""

import difflib
import tomllib
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

from stapes.engine.model import MAX_SETS, MAX_TIMEOUT_STEPS, MAX_WORDS, MODES, STEP_SECONDS
from stapes.errors import StapesError
from stapes.vocabulary.names import name_problem, spelling
from stapes.vocabulary.sets import DEFAULT_ALARMS_PER_HOUR, Set, Vocabulary
from stapes.vocabulary.toml_lines import Key, line_of

MAX_FILE_BYTES = 32 * 1024
MAX_LINES = 1000
ALARM_RATES = (0.001, 100)

_RATE = "false_alarms_per_hour"
_TIMEOUTS = (0.5, MAX_TIMEOUT_STEPS * STEP_SECONDS)


def read_vocabulary(path: Path, recorded: Collection[str] | None = None) -> Vocabulary:
    """With `recorded`, the names of the words' folders, a word that has none is a mistake."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES or len(content.splitlines()) > MAX_LINES:
            raise StapesError(
                f"{path} is too large for a vocabulary file, which may have "
                f"{MAX_FILE_BYTES:,} bytes and {MAX_LINES:,} lines"
            )
        # Text that is pasted from a web page has spaces that do not break.
        lines = content.decode("utf-8-sig").replace("\xa0", " ").splitlines()
        text = unicodedata.normalize("NFC", "\n".join(lines))
        return _Reader(path, text, recorded).vocabulary(tomllib.loads(text))
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise StapesError(f"{path}, line {line}: not UTF-8 text. Save it again as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise StapesError(
            f'{path} is not TOML: {error}. Text goes in straight quotes, as in words = ["go", '
            '"stop"], and numbers have a point and no unit, as in timeout = 2.5'
        ) from error
    except RecursionError as error:
        raise StapesError(f"{path} has brackets nested too deeply") from error


class _Reader:
    def __init__(self, path: Path, text: str, recorded: Collection[str] | None) -> None:
        self._path, self._text = path, text
        self._recorded = None if recorded is None else {spelling(w): w for w in recorded}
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

        leading = any(to != group.name for group in sets for to in group.leads.values())
        mode = self._choice(
            ("mode",), top.get("mode", "spot" if leading else "word"), MODES, "mode"
        )
        rates = {}
        for word, table in self._table(("words",), top.get("words", {})).items():
            key = ("words", word)
            known = self._choice(key, word, list(self._words.values()), "word")
            if _RATE in self._table(key, table, [_RATE]):
                rates[known] = self._number((*key, _RATE), table[_RATE], *ALARM_RATES)
        rate = self._number((_RATE,), top.get(_RATE, DEFAULT_ALARMS_PER_HOUR), *ALARM_RATES)
        return Vocabulary(tuple(sorted(sets, key=lambda s: s.name != start)), mode, rate, rates)

    def _set(self, name: str, value: object, names: list[str], start: str) -> Set:
        key = ("sets", name)
        if problem := name_problem(name):
            self._fail(key, problem)
        table = self._table(key, value, ["words", "next", "timeout", "after_timeout"])
        leads = dict.fromkeys(self._listed(key, table), name)
        following = table.get("next", name)
        if isinstance(following, dict):
            for word, to in following.items():
                here = (*key, "next", word)
                leads[self._choice(here, word, leads, "word in this set")] = self._choice(
                    here, to, names, "set"
                )
        else:
            leads = dict.fromkeys(leads, self._choice((*key, "next"), following, names, "set"))

        if "timeout" not in table:
            if "after_timeout" in table:
                self._fail((*key, "after_timeout"), "after_timeout needs a timeout, in seconds")
            return Set(name, leads)
        timeout = self._number((*key, "timeout"), table["timeout"], *_TIMEOUTS)
        then = self._choice(
            (*key, "after_timeout"), table.get("after_timeout", start), names, "set"
        )
        if then == name:
            self._fail((*key, "timeout"), f'"{name}" times out to itself: set after_timeout')
        return Set(name, leads, timeout, then)

    def _listed(self, set_key: Key, table: dict[str, Any]) -> list[str]:
        key = (*set_key, "words") if "words" in table else set_key
        written = table.get("words")
        if not (written and isinstance(written, list) and all(isinstance(w, str) for w in written)):
            self._fail(key, 'a set needs a list of words, such as words = ["go", "stop"]')
        words: list[str] = []
        for text in written:
            word = " ".join(text.split())
            if problem := name_problem(word):
                self._fail(key, problem, text)
            if self._recorded is not None and spelling(word) not in self._recorded:
                hint = _hint(word, self._recorded.values())
                self._fail(key, f'there is no folder of recordings for "{word}"{hint}', text)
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
                self._fail((*key, name), f'there is no setting "{name}" here{_hint(name, allowed)}')
        return value

    def _choice(self, key: Key, value: object, choices: Collection[str], kind: str) -> str:
        if not isinstance(value, str):
            self._fail(key, f"{key[-1]} must be a name in quotes")
        alike = [choice for choice in choices if spelling(choice) == spelling(value)]
        if value not in choices and len(alike) != 1:
            self._fail(key, f'"{value}" is no {kind}{_hint(value, choices)}')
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


def _hint(name: str, choices: Collection[str]) -> str:
    if close := difflib.get_close_matches(name, choices, 1):
        return f'. Is it "{close[0]}"?'
    return f". There are: {', '.join(list(choices)[:20])}"
