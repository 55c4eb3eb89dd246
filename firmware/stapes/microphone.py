"""The base of both microphone drivers: a ring buffer that DMA fills, and a count of lost sound."""

import time
from array import array
from typing import Any

import micropython
import rp2
import uctypes
from engine.abi import FRAME_SAMPLES, SAMPLE_RATE
from micropython import const

from stapes.conditioning import (
    MAX_GAIN_STEPS,
    S_CLIPPED,
    S_PEAK,
    S_SHIFT,
    STATE_WORDS,
    condition,
    pick,
)
from stapes.errors import StapesError
from stapes.finaliser import Finaliser

BUFFER_MS = const(250)
# An INMP441 is silent for 2 ** 18 clocks, which is 256 ms, and then the offset has to settle.
SETTLE_SAMPLES = const(16 * FRAME_SAMPLES)
# Sample counts wrap here, after 18 hours, so that they stay small integers, which need no heap.
COUNT_MASK = const(0x3FFFFFFF)

_MIN_BUFFER_MS = const(80)
_SAMPLES_PER_MS = const(SAMPLE_RATE // 1000)
_LONGEST_GAP_MS = const(3_600_000)  # a longer gap, in samples, would not fit a small integer

_DMA = const(0x50000000)
_DMA_CHANNEL_BYTES = const(0x40)
_DMA_CONTROL = const(0x10)
_DMA_WRITE_AND_TRIGGER = const(0x2C)
_DMA_ABORT = const(0x444)


@micropython.viper
def _abort(first: int, second: int) -> int:
    """Stop two chained channels. Both are disabled first, or one would restart the other."""
    register = ptr32(_DMA)
    register[(first * _DMA_CHANNEL_BYTES + _DMA_CONTROL) >> 2] &= -2
    register[(second * _DMA_CHANNEL_BYTES + _DMA_CONTROL) >> 2] &= -2
    register[_DMA_ABORT >> 2] = 1 << first | 1 << second
    while register[_DMA_ABORT >> 2]:
        pass
    return 0


class Microphone:
    """Delivers 16 kHz samples in `block`. A subclass runs the peripheral that DMA reads."""

    SAMPLE_BYTES = 4  # the bytes in the ring for each 16 kHz sample
    TRANSFER_SIZE = 2  # the base-2 logarithm of the bytes in one DMA transfer

    def __init__(self, wiring: dict, buffer_ms: int) -> None:
        if buffer_ms < _MIN_BUFFER_MS:
            raise StapesError(f"buffer_ms is {buffer_ms}: it must be {_MIN_BUFFER_MS} or more")
        self.wiring = wiring
        self.block = array("h", bytes(2 * FRAME_SAMPLES))
        self.block_address = uctypes.addressof(self.block)
        self.overruns = 0
        self.lost_samples = 0
        self.position = 0  # samples since the start, lost ones included
        self.waiting = 0  # the number of unread samples in the ring
        self.read_ms = 0  # when `waiting` was counted
        self._size = buffer_ms * _SAMPLES_PER_MS
        self._ring = bytearray(self._size * self.SAMPLE_BYTES)
        self._ring_address = uctypes.addressof(self._ring)
        self._rewind = array("I", [self._ring_address])
        self._state = array("i", bytes(4 * STATE_WORDS))
        self._state_address = uctypes.addressof(self._state)
        self._head = self._tail = self._settling = 0
        self._raw = False
        self._channels: tuple[int, int] | None = None
        self._finaliser = Finaliser(self._halt)

    def start(self, raw: bool = False, other_channel: bool = False) -> None:
        """Start or restart the capture.

        The options are for diagnosis. `raw` skips the conditioning, and `other_channel` reads the
        other I2S slot.
        """
        self.stop()
        self._raw = raw
        for i in range(STATE_WORDS):
            self._state[i] = 0
        self._state[S_SHIFT] = MAX_GAIN_STEPS - self.wiring["gain_steps"]
        self.position = self.waiting = self._head = self._tail = 0
        self._settling = SETTLE_SAMPLES
        # One channel fills the ring, and the other then rewinds it to the ring's start. Unlike
        # DMA's own ring mode, that needs no aligned memory and never runs out of transfer count.
        filler: Any = rp2.DMA()  # the stubs lack its registers
        rewinder: Any = rp2.DMA()
        self._filler, self._rewinder = filler, rewinder
        self._channels = (filler.channel, rewinder.channel)
        fifo, request = self._prepare(other_channel)
        rewinder.config(
            read=self._rewind,
            write=_DMA + filler.channel * _DMA_CHANNEL_BYTES + _DMA_WRITE_AND_TRIGGER,
            count=1,
            ctrl=rewinder.pack_ctrl(inc_read=False, inc_write=False, high_pri=True),
        )
        filler.config(
            read=fifo,
            write=self._ring,
            count=len(self._ring) >> self.TRANSFER_SIZE,
            ctrl=filler.pack_ctrl(
                size=self.TRANSFER_SIZE,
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
            self._halt()
            self._filler.close()
            self._rewinder.close()

    def close(self) -> None:
        """Stop for good, and give the ring back to the heap.

        Dropping the microphone is not enough. MicroPython's queue of callbacks goes on pointing to
        the listener that owns it, until later callbacks have overwritten those entries.
        """
        self.stop()
        self._ring = bytearray()
        self._rewind[0] = 0  # the collector takes any word that holds an address for a reference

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

    @micropython.native
    def read(self) -> int:
        """Put up to a frame of samples in `block`, and return how many. Allocates nothing."""
        self._count_arrivals()
        while True:
            count = min(self.waiting, FRAME_SAMPLES, self._size - self._tail)
            if self._settling:
                count = min(count, self._settling)
            if not count:
                return 0
            source = self._ring_address + self._tail * self.SAMPLE_BYTES
            if self._raw:
                pick(source, self.SAMPLE_BYTES, self.block_address, count)
            else:
                self._to_words(source, count)
                condition(self._state_address, source, self.block_address, count)
            self._tail = (self._tail + count) % self._size
            self.waiting -= count
            if not self._settling:
                self.position = (self.position + count) & COUNT_MASK
                return count
            self._settling -= count
            self._state[S_PEAK] = self._state[S_CLIPPED] = 0

    @micropython.native
    def _count_arrivals(self) -> None:
        """Add the new samples to `waiting`, and skip ahead if the ring has overrun."""
        size = self._size
        now = time.ticks_ms()
        head = (self._filler.write - self._ring_address) // self.SAMPLE_BYTES % size
        arrived = (head - self._head) % size
        # DMA tells where in the ring it is, and the clock tells how many times it went round.
        expected = min(time.ticks_diff(now, self.read_ms), _LONGEST_GAP_MS) * _SAMPLES_PER_MS
        if expected > arrived:
            arrived += (expected - arrived + size // 2) // size * size
        self._head = head
        self.read_ms = now
        self.waiting += arrived
        if self.waiting > size - FRAME_SAMPLES:
            lost = self.waiting - size // 2
            self.waiting -= lost
            self._tail = (self._tail + lost) % size
            unwanted = min(lost, self._settling)
            self._settling -= unwanted
            lost -= unwanted
            if lost:
                self.overruns += 1
                self.lost_samples = (self.lost_samples + lost) & COUNT_MASK
                self.position = (self.position + lost) & COUNT_MASK

    @micropython.native
    def _halt(self) -> None:
        """Stop the hardware. A soft reset calls this when the DMA objects may be closed."""
        if self._channels:
            _abort(self._channels[0], self._channels[1])
            self._channels = None
            self._silence()

    @micropython.native
    def _to_words(self, address: int, count: int) -> None:
        """Turn the ring's content into left-justified 32-bit words, in place."""

    def _prepare(self, other_channel: bool) -> tuple[int, int]:
        """Set up the peripheral, and return its FIFO's address and its DMA request number."""
        raise NotImplementedError

    def _run(self) -> None:
        raise NotImplementedError

    def _silence(self) -> None:
        raise NotImplementedError
