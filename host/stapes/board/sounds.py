"""Reads the sounds that `--say` names, and makes the files from which a board plays them."""

import hashlib
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from stapes.board.outputs import heard_as
from stapes.board.parts import Model
from stapes.errors import StapesError
from stapes.names import folded, spelling
from stapes.rom import Rom
from stapes.rom.takes import checked_name
from stapes.sound.files import RATE, Samples, require_sounds, stream
from stapes.toolchain.source import constants

firmware = constants("sounds")

MAX_SECONDS = 60
# Each note of a built-in sound is a pitch in Hz and a length in seconds.
TONES = {
    "beep": ((1320, 0.1),),
    "chime": ((990, 0.1), (1320, 0.2)),
    "buzz": ((330, 0.12), (0, 0.04), (330, 0.12)),
}
_USUAL_CUES = {
    firmware.PROMPT: "beep",
    firmware.KEPT: "chime",
    firmware.REFUSED: "buzz",
    firmware.AGAIN: "buzz",
    firmware.SUPPLY: "beep",
    firmware.DONE: "chime",
}
_SECTOR_BYTES: int = constants("flash").SECTOR_BYTES
_TONE_PEAK = 8000
_FIRMWARE_BYTES = 320 * 1024  # of the file system, for the firmware, the index and the tones
# G.711's mu-law has these magnitudes. A byte is the inverse of a sign bit and an index into them.
_MAGNITUDES = np.array([((8 * (code & 15) + 132) << (code >> 4)) - 132 for code in range(128)])


@dataclass
class Sounds:
    """The sounds for one board, each as mu-law bytes under its name.

    `answers` has the name of the sound for each word, as it was typed, and `cues` for each
    occasion. `unbound` are the files that were given without saying what they answer.
    """

    stored: dict[str, bytes] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    cues: dict[str, str] = field(default_factory=dict)
    unbound: list[str] = field(default_factory=list)

    def bound(self, rom: Rom, any_word: bool, people: Sequence[str] = ()) -> dict[str, str]:
        """Return the sound for each word, by the name that the board will report.

        The arguments are as for `heard_as`. A file that was given by itself answers its own name.
        """
        bound = {}
        for word, name in self.answers.items():
            heard = word if rom.model.story else heard_as(word, rom, any_word, people)
            if bound.setdefault(heard, name) != name:
                raise StapesError(f'"{heard}" is given two sounds, {bound[heard]} and {name}')
        own = {spelling(name): name for name in self.unbound}
        if story := rom.model.story:
            written = {word.written.strip(): _plain(word.bare) for word in story.words}
            if unknown := [word for word in bound if _plain(word) not in written.values()]:
                raise StapesError(f"the story has no word {unknown[0]!r}")
            own = {_plain(word): name for word, name in (own | bound).items()}
            return {text: own[word] for text, word in written.items() if word in own}
        known = {spelling(word): word for word in (*rom.words, *rom.passwords)}
        return {known.get(key, name): name for key, name in own.items()} | bound

    def files(self, bound: dict[str, str]) -> dict[str, bytes]:
        """Return the index and the sounds, by their paths on the board.

        A file is named after its content, so a sound that has not changed is not written again.
        """
        file = {name: hashlib.sha256(own).hexdigest()[:12] for name, own in self.stored.items()}
        keys = {firmware.NAMED + name: name for name in self.stored}
        keys |= {firmware.ANSWER + word: name for word, name in bound.items()}
        keys |= {firmware.CUE + cue: name for cue, name in (_USUAL_CUES | self.cues).items()}
        index = "".join(f"{key}\t{file[name]}\n" for key, name in keys.items())
        files = {firmware.SOUNDS_FOLDER + file[name]: own for name, own in self.stored.items()}
        return files | {firmware.INDEX_FILE: index.encode()}


def sectors_for(file_bytes: int) -> int:
    """Return the most sectors that a file takes on a board. Each has two pointers on average."""
    return file_bytes // (_SECTOR_BYTES - 8) + 1


def read_sounds(rules: Sequence[str], volume: int, model: Model) -> Sounds:
    """Read the sounds of rules like WORD=FILE, @OCCASION=FILE, FILE or FOLDER.

    `volume` is a percentage of each file's own level.
    """
    if not 1 <= volume <= 100:
        raise StapesError(f"the volume is {volume}: use a percentage from 1 to 100")
    sounds, sources = Sounds(), {}
    room = whole = model.flash_end - model.files_address - _FIRMWARE_BYTES
    for word, source in (pair for rule in rules for pair in _split(rule)):
        name = source if isinstance(source, str) else checked_name(source.stem)
        if isinstance(source, Path):
            if not (earlier := sources.setdefault(folded(name), source)).samefile(source):
                raise StapesError(f'{earlier} and {source} are both the sound "{name}": rename one')
            if name not in sounds.stored:
                sounds.stored[name] = _mu_law(_samples(source), volume)
                room -= sectors_for(len(sounds.stored[name])) * _SECTOR_BYTES
        if room < 0:
            raise StapesError(
                f"with {source}, the sounds do not fit. A {model.title} has room for about "
                f"{whole // RATE} seconds: shorten some, or leave some out"
            )
        _bind(sounds, word, name)
    for name, notes in TONES.items():
        sounds.stored.setdefault(name, _mu_law(_tone(notes), volume))
    return sounds


def _split(rule: str) -> list[tuple[str | None, Path | str]]:
    """Return a rule's word, or None if it has none, with each of its files or a tone's name.

    A word and a path may both contain "=", so the path is the longest ending that exists.
    """
    starts = [0, *(at + 1 for at, letter in enumerate(rule) if letter == "=")]
    for start in starts:
        text = rule[start:].strip()
        path = Path(os.path.expanduser(text))
        word = rule[: start - 1].strip() if start else None
        if text.lower() in TONES and not os.path.isfile(path):
            return [(word, text.lower())]
        if text and os.path.exists(path):
            if word is not None and path.is_dir():
                raise StapesError(f"{path} is a folder, and {word!r} needs one sound file")
            return [(word, file) for file in require_sounds(path)]
    raise StapesError(
        f'cannot find the sound of {rule!r}: write WORD=FILE, like "lights on=done.wav", or give '
        f"a file or a folder. In place of a file, there are {', '.join(TONES)}"
    )


def _bind(sounds: Sounds, word: str | None, name: str) -> None:
    if word is None and not name.startswith(firmware.CUE):
        sounds.unbound += [name] if name in sounds.stored else []
        return
    key, table = name if word is None else word, sounds.answers
    if key.startswith(firmware.CUE):
        key, table = spelling(key[1:]).replace(" ", ""), sounds.cues
        if key not in firmware.CUES:
            cues = ", ".join(firmware.CUE + cue for cue in firmware.CUES)
            raise StapesError(f"there is no occasion {word or name!r}: use one of {cues}")
    elif key.startswith("{"):
        raise StapesError(f"a sound cannot answer the slot {key}: name a sentence or its grammar")
    if table.setdefault(key, name) != name:
        raise StapesError(f'"{word or name}" is given two sounds, {table[key]} and {name}')


def _plain(word: str) -> str:
    """Return a key that a story's word shares with the name of its file, as "Don't" and dont."""
    return "".join(letter for letter in folded(word) if unicodedata.category(letter)[0] in "LN")


def _samples(path: Path) -> Samples:
    blocks, count = [], 0
    for block in stream(path):
        blocks.append(block)
        if (count := count + len(block)) > MAX_SECONDS * RATE:
            raise StapesError(f"{path} is longer than {MAX_SECONDS} seconds: shorten it")
    if not any(block.any() for block in blocks):
        raise StapesError(f"{path} holds no sound: record it again")
    return np.concatenate(blocks)


def _tone(notes: Sequence[tuple[int, float]]) -> Samples:
    parts = []
    for hz, seconds in notes:
        time = np.arange(round(seconds * RATE)) / RATE
        # The third harmonic lets a small speaker be heard on a low note.
        wave = np.sin(2 * np.pi * hz * time) + np.sin(6 * np.pi * hz * time) / 3
        parts.append(wave * np.minimum(np.minimum(time, time[::-1]) / 0.008, 1))
    return np.round(np.concatenate(parts) * _TONE_PEAK).astype(np.int16)


def _mu_law(samples: Samples, volume: int) -> bytes:
    between = (_MAGNITUDES[1:] + _MAGNITUDES[:-1]) / 2
    codes = np.searchsorted(between, np.abs(samples * (volume / 100)))
    return (~(codes | (samples < 0) << 7)).astype(np.uint8).tobytes()
