"""The base of the microphone drivers: a ring buffer that DMA fills, and a count of lost sound.

Each kind of microphone is one module, with its subclass `Driver` and three constants:

    SAMPLE_SHIFT    the base-2 logarithm of the bytes in the ring for each 16 kHz sample
    STATE_WORDS     the length of the state that its filters share with the conditioning
    OWN_GAIN_STEPS  the gain that its filters have already applied, in steps of 6 dB

Unless the ring holds 16-bit samples, its function `decimate` makes them in place.
"""

import sys
import time
from array import array
from typing import Any

import micropython
import rp2
import uctypes
from engine.abi import FRAME_SAMPLES, SAMPLE_RATE
from micropython import const

from stapes import chips
from stapes.chips import (
    DMA_ABORT,
    DMA_BASE,
    DMA_CHANNEL_BYTES,
    DMA_CONTROL,
    DMA_WRITE_AND_TRIGGER,
)
from stapes.conditioning import MAX_GAIN_STEPS, S_CLIPPED, S_PEAK, S_SHIFT, condition, copy
from stapes.errors import StapesError

BUFFER_MS = const(250)
# An INMP441 is silent for 2 ** 18 clocks, which is 256 ms, and then the offset has to settle.
SETTLE_SAMPLES = const(16 * FRAME_SAMPLES)
# Sample counts wrap here, after 18 hours, so that they stay small integers, which need no heap.
COUNT_MASK = const(0x3FFFFFFF)

_MIN_BUFFER_MS = const(80)
_DMA_STOPS_AT_RESET = const((1, 27))  # from this release of MicroPython on
_SAMPLES_PER_MS = const(SAMPLE_RATE // 1000)
_LONGEST_GAP_MS = const(3_600_000)  # a longer gap, in samples, would not fit a small integer


@micropython.viper
def abort(first: int, second: int) -> int:
    """Stop two chained DMA channels. Both are disabled first, or one would restart the other."""
    register = ptr32(DMA_BASE)
    register[(first * DMA_CHANNEL_BYTES + DMA_CONTROL) >> 2] &= -2
    register[(second * DMA_CHANNEL_BYTES + DMA_CONTROL) >> 2] &= -2
    at = int(DMA_ABORT[chips.CHIP]) >> 2
    register[at] = 1 << first | 1 << second
    while register[at]:
        pass
    return 0


class Microphone:
    """Delivers 16 kHz samples in `block`. A subclass runs the peripheral that DMA reads.

    It has three methods for that. `_prepare` sets the peripheral up, and returns its FIFO's
    address, the base-2 logarithm of the bytes in a transfer, and its DMA request number. `_run`
    starts it, and `_silence` stops it without allocating.
    """

    _OUTLIVES_RESET = False  # whether a soft reset leaves the peripheral running
    speaker: Any = None  # while there is one, it says which blocks are the board's own sound
    _decimate: Any = None
    _prepare: Any
    _run: Any
    _silence: Any

    def __init__(self, wiring: dict, buffer_ms: int, shift: int, words: int, gain: int) -> None:
        if buffer_ms < _MIN_BUFFER_MS:
            raise StapesError(f"buffer_ms is {buffer_ms}: it must be {_MIN_BUFFER_MS} or more")
        self.wiring, self._usual_ms = wiring, buffer_ms
        self.block = array("h", bytes(2 * FRAME_SAMPLES))
        self.block_address = uctypes.addressof(self.block)
        self.overruns = 0
        self.lost_samples = 0
        self.position = 0  # samples since the start, lost ones included
        self.waiting = 0  # the number of unread samples in the ring
        self.read_ms = 0  # when `waiting` was counted
        self._shift = shift
        self._ring: Any = b""
        self._rewind = array("I", [0])
        self._state = array("i", bytes(4 * words))
        self._state_address = uctypes.addressof(self._state)
        self._state[S_SHIFT] = MAX_GAIN_STEPS + gain - wiring["gain_steps"]
        self._channels: Any = None
        if self._OUTLIVES_RESET or sys.implementation.version < _DMA_STOPS_AT_RESET:
            from stapes.finaliser import Finaliser

            self._finaliser = Finaliser(lambda: self._halt(1))
        self.resize()

    def start(self, raw: bool = False, other_channel: bool = False) -> None:
        """Start or restart the capture.

        The options are for diagnosis. `raw` skips the conditioning, and `other_channel` reads a
        digital microphone's other channel.
        """
        self.stop()
        self._condition = copy if raw else condition
        for i in range(S_SHIFT + 1, len(self._state)):
            self._state[i] = 0
        self.position = self.waiting = self._head = 0
        self._settling = SETTLE_SAMPLES
        fifo, size, request = self._prepare(raw, other_channel)
        # One channel fills the ring, and the other then rewinds it to the ring's start. Unlike
        # DMA's own ring mode, that needs no aligned memory and never runs out of transfer count.
        filler: Any = rp2.DMA()  # the stubs lack its registers
        rewinder: Any = rp2.DMA()
        self._filler, self._rewinder = filler, rewinder
        self._channels = (filler.channel, rewinder.channel)
        rewinder.config(
            read=self._rewind,
            write=DMA_BASE + filler.channel * DMA_CHANNEL_BYTES + DMA_WRITE_AND_TRIGGER,
            count=1,
            ctrl=rewinder.pack_ctrl(inc_read=False, inc_write=False, high_pri=True),
        )
        filler.config(
            read=fifo,
            write=self._ring,
            count=len(self._ring) >> size,
            ctrl=filler.pack_ctrl(
                size=size,
                inc_read=False,
                high_pri=True,
                treq_sel=request,
                chain_to=rewinder.channel,
            ),
            trigger=True,
        )
        self.read_ms = time.ticks_ms()
        self._run()

    def stop(self) -> None:
        if self._channels:
            self._halt(0)
            self._filler.close()
            self._rewinder.close()

    def resize(self, least_ms: int = 0) -> None:
        """Stop, and make the ring as long as it was at first, or `least_ms` if that is longer."""
        self.stop()
        self._size = max(self._usual_ms, least_ms) * _SAMPLES_PER_MS
        if len(self._ring) != self._size << self._shift:
            self._ring = bytearray(self._size << self._shift)
        self._rewind[0] = uctypes.addressof(self._ring)

    def close(self) -> None:
        """Stop for good, and give the ring back to the heap.

        Dropping the microphone is not enough. MicroPython's queue of callbacks goes on pointing to
        the listener that owns it, until later callbacks have overwritten those entries.
        """
        self._usual_ms = 0
        self.resize()

    def follow_clock(self) -> None:
        """Keep the sample rate if the application has changed `machine.freq`."""

    def take_peak(self) -> int:
        """Return the highest sample since the last call."""
        peak = self._state[S_PEAK]
        self._state[S_PEAK] = 0
        return peak

    def clipped(self) -> int:
        """Return the number of samples that have clipped since the start, modulo 2 ** 16."""
        return self._state[S_CLIPPED]

    @micropython.viper
    def read(self) -> int:
        """Put up to a frame of samples in `block`, and return how many. Allocates nothing."""
        if not self._channels:
            return 0
        size = int(self._size)
        waiting = int(self.waiting)
        settling = int(self._settling)
        position = int(self.position)
        shift = int(self._shift)
        ring = ptr32(self._rewind)[0]
        now = time.ticks_ms()
        head = (int(self._filler.write) - ring) >> shift
        # DMA tells where in the ring it is, and the clock tells how many times it went round.
        arrived = head - int(self._head)
        gap_ms = int(min(time.ticks_diff(now, self.read_ms), _LONGEST_GAP_MS))
        while arrived < 0 or arrived + (size >> 1) <= gap_ms * _SAMPLES_PER_MS:
            arrived += size
        waiting += arrived
        if waiting > size - FRAME_SAMPLES:
            settling -= waiting - (size >> 1)
            waiting = size >> 1
            if settling < 0:
                self.overruns = int(self.overruns) + 1
                self.lost_samples = (int(self.lost_samples) - settling) & COUNT_MASK
                position -= settling
                settling = 0
        state = int(self._state_address)
        count = 0
        while waiting:
            tail = head - waiting
            if tail < 0:
                tail += size
            count = int(min(waiting, FRAME_SAMPLES, size - tail, settling or size))
            source = ring + (tail << shift)
            if self._decimate:
                self._decimate(state, source, count)
            peak = self._condition(state, source, self.block_address, count)
            waiting -= count
            if settling:
                settling -= count
                ptr32(state)[S_PEAK] = ptr32(state)[S_CLIPPED] = 0
            else:
                position += count
                if not self.speaker or not self.speaker.drops(peak, count):
                    self.speaker = None
                    break
            count = 0
        self._head = head
        self.read_ms = now
        self.waiting = waiting
        self._settling = settling
        self.position = position & COUNT_MASK
        return count

    @micropython.viper
    def _halt(self, speaker_too: int) -> int:
        """Stop the hardware. A soft reset calls this when the DMA objects may be closed."""
        if speaker_too and self.speaker:
            self.speaker.halt()
        if self._channels:
            abort(self._channels[0], self._channels[1])
            self._channels = None
            self._silence()
        return 0
