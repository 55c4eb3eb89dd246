"""Measures the shipped ROMs amid talk, music, beeps and echoes, and their confidences there."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import building, near_misses
from benchmarks.sounds import joined, sounds, tight
from benchmarks.tables import rows
from stapes.chip.pc import PcChip
from stapes.report import metrics, room
from stapes.report.evaluation import Change
from stapes.report.metrics import Share
from stapes.report.summary import calibration_rows
from stapes.rom import Rom, load
from stapes.sound import living_room
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples, find_sounds, read

# Debian's asterisk-moh-opsound-wav puts five tracks here. The first two helped to set the engine's
# constants, so only the others are measured on.
_MUSIC, _TRACKS_USED = os.environ.get("STAPES_MUSIC", "/usr/share/asterisk/moh"), 2
_MUSIC_REPEATS = 5
_WAKE_WORD = "computer"

Said = tuple[str | None, Samples]  # a clip with its text, or with None if it should give no word


class Tester:
    """Plays clips to ROMs, and keeps the confidence and the truth of every answer."""

    def __init__(self) -> None:
        self.answers: list[tuple[float, bool]] = []

    def play(
        self, rom: Rom, clips: Iterable[Said], change: Change = np.copy, ignored: str = ""
    ) -> tuple[Share, Share]:
        """Return the share of clips that gave just their text, and the share that gave another."""
        chip, right, wrong = PcChip(rom), [], []
        for text, clip in clips:
            events = [e for e in chip.listen([change(clip)]) if e.word not in (None, ignored)]
            self.answers += [(event.confidence, event.word == text) for event in events]
            right.append([event.word for event in events] == [text])
            wrong.append(any(event.word != text for event in events))
        return Share.of(right), Share.of(wrong)


def words_of(folder: Path) -> list[Said]:
    return [(path.parent.name, clip) for path, clip in sounds(folder).items()]


def digit_strings(corpus: Path) -> list[Said]:
    texts, rom = transcripts(corpus / "connected" / "dev"), load("digits")
    return [(t.lower(), read(path)) for path, t in texts.items() if rom.parse([t.lower().split()])]


def after_wake_word(corpus: Path, commands: Sequence[Said], beeps: bool) -> list[Said]:
    """Put the wake word before each command, with a beep or a chime between them if asked."""
    wakes = [tight(clip) for clip in sounds(corpus / "phrases" / "dev" / _WAKE_WORD).values()]
    random, gap, found = np.random.default_rng(0), np.zeros(RATE // 4, np.int16), []
    for number, (word, clip) in enumerate(commands):
        wake = wakes[number % len(wakes)]
        beep = living_room.beep(np.abs(wake / 1).max() * random.uniform(0.2, 1), random)
        command = joined(wake, 0, tight(clip))[len(wake) :]
        found.append((word, np.concatenate([gap, wake, gap, *[beep] * beeps, gap, command])))
    return found


def outside(corpus: Path, rom: Rom) -> dict[str, list[Said]]:
    """The sounds that a small grammar should not accept, by kind."""

    def of(*parts: str) -> list[Said]:
        return [said for part in parts for said in words_of(corpus / part / "dev")]

    words = [said for said in of("commands", "others") if not rom.parse([[str(said[0])]])]
    kinds = {
        "read sentences": of("reading"),
        "`noise` and `household`": of("noise", "household"),
        "other English words": words,
        "words of `arabic`": of("arabic")[::4],
    }
    return {name: [(None, clip) for _, clip in own] for name, own in kinds.items()}


def _small_grammars(corpus: Path, tester: Tester, commands: Sequence[Said]) -> str:
    table: dict[str, list[Share]] = {}
    for rom in load("digits"), Rom("yes or no", building.of_rule("<yes_no> {answer}").model):
        own = [said for said in commands if rom.parse([[str(said[0])]])]
        table.setdefault("its own words in `commands`", []).append(tester.play(rom, own)[0])
        for name, clips in outside(corpus, rom).items():
            table.setdefault(name, []).append(tester.play(rom, clips)[1])
    return rows(table)


def figures(corpus: Path) -> dict[str, object]:
    talk = list(sounds(corpus / "reading" / "dev").values())
    music = [read(path) for path in find_sounds(Path(_MUSIC))[_TRACKS_USED:]]
    tester, commands = Tester(), words_of(corpus / "commands" / "dev")
    strings, table = digit_strings(corpus) * _MUSIC_REPEATS, {}
    for name, change, is_command in [
        room.Condition("quiet", np.copy),
        *room.conditions(talk, music),
    ]:
        cells = []
        for rom, clips in (load("commands"), commands), (load("digits"), strings):
            clips = [(text if is_command else None, clip) for text, clip in clips]
            right, wrong = tester.play(rom, clips, change)
            cells += [right if is_command else "", wrong]
        table[name] = cells
    woken = {
        name: tester.play(
            load(_WAKE_WORD), after_wake_word(corpus, commands[::2], beeps), ignored=_WAKE_WORD
        )
        for name, beeps in {"a pause": False, "a beep or a chime": True}.items()
    }
    grammars = _small_grammars(corpus, tester, commands)
    near = near_misses.figures(tester.play)
    bands = calibration_rows(metrics.calibration(tester.answers))
    return near | {
        "rooms": rows(table),
        "strings": len(strings) // _MUSIC_REPEATS,
        "woken": rows(woken),
        "grammars": grammars,
        "calibration": rows({band: own for band, *own in bands}),
    }
