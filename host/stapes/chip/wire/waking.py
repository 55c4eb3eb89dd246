"""Has a board wait for its wake word, and receives the sound that it streams afterwards."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stapes.chip.wire.live import Block, Notice, lines
from stapes.chip.wire.module import DAMAGED, VoiceModule
from stapes.errors import StapesError
from stapes.toolchain.source import abi, constants, protocol

_COUNT_MASK = constants("microphone").COUNT_MASK


@dataclass(frozen=True)
class Awake:
    """The wake word was heard. Blocks of sound follow, the first of them from just before now."""


@dataclass(frozen=True)
class Asleep:
    """The board is waiting for the wake word. This is repeated about once a second."""


class WakingBoard:
    """A board that sends no sound until it hears the word `wake`, or by default its wake word.

    Each stream starts `lead_ms` before the word was recognised. It lasts until `end` is called, or
    until the board has heard `silence_seconds` of silence.
    """

    def __init__(
        self, module: VoiceModule, wake: str | None, lead_ms: int, silence_seconds: int
    ) -> None:
        self._module = module
        if protocol.DICTATE not in module.request(protocol.HELP):
            raise StapesError(
                f"the firmware on {module.port.name} is too old for dictation: run stapes flash"
            )
        words = module.words()
        index = _wake_index(module, words, wake)
        self.wake_word = None if index == protocol.ANY_WAKE_WORD else words[index]
        self._command = protocol.DICTATE, protocol.ON, index, lead_ms, silence_seconds
        self._ending = False

    def end(self) -> None:
        """End the present stream. This may be called from another thread than reads `news`."""
        self._ending = True

    def news(self) -> Iterator[Awake | Asleep | Block | Notice]:
        """Yield what the board sends. It stops streaming ten seconds after this stops being read.

        Every stream comes between an `Awake` and an `Asleep`, even if lines are lost.
        """
        module = self._module
        module.request(*self._command)
        module.forget()
        awake, expected = False, None
        for line in lines(module, protocol.OK, self._command):
            if self._ending:
                self._ending = False
                module.send(protocol.DICTATE, protocol.END)
            match line:
                case [protocol.AWAKE, *_]:
                    if awake:
                        yield Asleep()
                    awake, expected = True, None
                    yield Awake()
                case [protocol.SAMPLES, position, _, _, _, text]:
                    if not awake:
                        awake, expected = True, None
                        yield Awake()
                    samples = np.frombuffer(base64.b64decode(text), "<i2").astype(np.int16)
                    lost = 0 if expected is None else (int(position) - expected) & _COUNT_MASK
                    expected = int(position) + len(samples)
                    yield Block(samples, lost=min(lost, abi.SAMPLE_RATE))
                case [protocol.ASLEEP] | [protocol.OK, protocol.DICTATE, protocol.ASLEEP]:
                    awake = False
                    yield Asleep()
                case [protocol.ERROR, protocol.DICTATE, *text]:
                    raise StapesError(f"the board on {module.port.name} says: {' '.join(text)}")
                case [protocol.READY]:
                    yield Notice("the board restarted")
                case [kind] if kind == DAMAGED and not awake:
                    yield Notice("ignored a damaged line from the board")
                case _:
                    pass


def _wake_index(module: VoiceModule, words: list[str], wake: str | None) -> int:
    known = f"it knows {', '.join(words) or 'no words'}"
    if wake is not None:
        folded = [word.casefold().split() for word in words]
        if wake.casefold().split() not in folded:
            raise StapesError(f'the board on {module.port.name} cannot hear "{wake}": {known}')
        return folded.index(wake.casefold().split())
    if len(words) == 1:
        return 0
    if int(module.request(protocol.SETS)[0]) > 1:
        return protocol.ANY_WAKE_WORD
    raise StapesError(
        f"the ROM on {module.port.name} has no wake word ({known}): choose one of its words with "
        "--wake, or run stapes flash computer"
    )
