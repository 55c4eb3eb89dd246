"""A chip that runs on a board, and is fed samples over the serial port."""

import base64

import numpy as np

from stapes.chip.base import Chip, Event, Samples, check_samples, tuning
from stapes.chip.wire.module import VoiceModule
from stapes.rom import Rom
from stapes.toolchain.source import abi, constants, protocol

_COUNT_MASK = constants("microphone").COUNT_MASK


class BoardChip(Chip):
    """A board's recogniser, which gives the same events as the PC engine.

    The board must hold `rom`. Words that were taught on the board itself are recognised too.
    Closing the chip closes `module`.
    """

    def __init__(self, rom: Rom, module: VoiceModule) -> None:
        super().__init__(rom)
        self._module = module
        self.reset()
        try:
            module.check_holds(rom)
            if rom.model.teaching:
                self.names = tuple(module.words())
        except BaseException:
            module.close()
            raise

    def reset(self) -> None:
        self._heard = 0  # The board resets when it is sent sample 0.
        self._active = 0
        self._entering = -1

    def feed(self, samples: Samples) -> list[Event]:
        check_samples(samples)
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

    def read_from(self, index: int) -> None:
        super().read_from(index)
        self._entering = index

    def close(self) -> None:
        self._module.close()

    def _peek(self, offset: int) -> int:
        return {abi.A_SET: self._active}[offset]

    def _poke(self, offset: int, value: int) -> None:
        """Remember a change of set for the next block. The tuning is sent with every block."""
        if offset == abi.A_ENTER:
            self._entering = value - 1

    def _send(self, block: Samples, repeats: int) -> list[Event]:
        start = self._heard
        end = start + len(block) * repeats
        _, active, *found = self._module.request(
            protocol.FEED,
            start & _COUNT_MASK,
            repeats,
            self._entering,
            self.mode,
            self.strictness if self.mode == tuning.VERIFY else self.sensitivity,
            base64.b64encode(block.astype("<i2").tobytes()).decode(),
            wanted=lambda reply: int(reply[0]) == end & _COUNT_MASK,
        )
        self._heard, self._active, self._entering = end, int(active), -1
        events = []
        for event in found:
            fields = event.split(",")
            sample, *answer = map(int, fields[:4])
            payload = base64.b64decode("".join(fields[4:]))
            events += self._events(start + ((sample - start) & _COUNT_MASK), answer, payload)
        return events
