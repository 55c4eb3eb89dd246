"""The recogniser on a board, hearing sound that is sent over the wire."""

import base64

import numpy as np

from stapes.chip.base import Chip, Event, Samples
from stapes.chip.wire.module import VoiceModule
from stapes.chip.wire.source import constants, protocol
from stapes.engine.source import abi
from stapes.rom import Rom

_COUNT_MASK = constants("microphone").COUNT_MASK


class BoardChip(Chip):
    """Gives the events that the PC gives. The board must hold `rom`. It closes the module."""

    def __init__(self, rom: Rom, module: VoiceModule) -> None:
        super().__init__(rom)
        self._module = module
        self._heard = 0
        try:
            module.check_holds(rom)
        except BaseException:
            module.close()
            raise

    def reset(self) -> None:
        self._heard = 0  # the board resets when it is sent sample 0

    def feed(self, samples: Samples) -> list[Event]:
        if samples.dtype != np.int16 or samples.ndim != 1:
            raise TypeError(f"samples must be one row of int16, not {samples.dtype}{samples.shape}")
        events = []
        while len(samples):
            ahead = samples[: protocol.MAX_REPEATS * abi.FRAME_SAMPLES]
            changes = np.flatnonzero(ahead != ahead[0])
            still_frames = int(changes[0] if len(changes) else len(ahead)) // abi.FRAME_SAMPLES
            block = samples[: abi.FRAME_SAMPLES if still_frames else protocol.FEED_SAMPLES]
            repeats = max(still_frames, 1)
            events += self._send(block, repeats)
            samples = samples[len(block) * repeats :]
        return events

    def close(self) -> None:
        self._module.close()

    def _send(self, block: Samples, repeats: int) -> list[Event]:
        start = self._heard
        end = start + len(block) * repeats
        _, *found = self._module.request(
            protocol.FEED,
            start & _COUNT_MASK,
            repeats,
            base64.b64encode(block.astype("<i2").tobytes()).decode(),
            wanted=lambda reply: int(reply[0]) == end & _COUNT_MASK,
        )
        self._heard = end
        events = []
        for event in found:
            sample, kind, index, confidence = map(int, event.split(","))
            best = self.rom.words[index]
            word = best if kind == abi.EVENT_WORD else None
            time = (start + ((sample - start) & _COUNT_MASK)) / abi.SAMPLE_RATE
            events.append(Event(time, word, best, confidence / 255))
        return events
