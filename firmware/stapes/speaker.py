"""Plays a sound file through an I2S amplifier or a PWM pin, and keeps it from the recogniser.

The file is read in the foreground, because littlefs must not be entered from a callback. Two DMA
channels take turns. Each is chained to the next only once that has been filled, so a program that
is late causes a gap, and never a repeat.
"""

# The PIO assembler supplies its own names.
# pyright: reportUndefinedVariable=false
# ruff: noqa: F821

import time
from array import array
from typing import Any

import machine
import micropython
import rp2
import uctypes
from engine.abi import A_SPEECH, SAMPLE_RATE
from machine import Pin, mem32
from micropython import const

from stapes import chips
from stapes.chips import (
    DMA_BASE,
    DMA_TIMER,
    DMA_TIMER_REQUEST,
    PIO_BASE,
    PIO_BYTES,
    PIO_REQUESTS,
    PIO_TX_FIFO,
    PWM_BASE,
    PWM_LEVEL,
    PWM_SLICE_BYTES,
)
from stapes.listener import Listener
from stapes.microphone import abort

I2S_STEPS_PER_SAMPLE = const(64)  # two slots of 16 bits, and two steps for a bit
BUFFER_SAMPLES = const(800)

_PWM_BITS = const(10)
_FADE_SHIFT = const(7)  # a sound fades in and out over 8 ms, so that it does not click
_WAIT_MS = const(5)

# The gate's state is three words.
G_WAIT = const(0)  # the samples that are still to be dropped, however loud they are
G_ECHO = const(1)  # the highest peak that the echo can still have
G_LATE = const(2)  # the highest peak in the second half of the gap
GAP_SAMPLES = const(SAMPLE_RATE * 50 // 1000)
_DIRECT_SAMPLES = const(SAMPLE_RATE * 10 // 1000)  # the sound itself may arrive for this long
_FAINT_ECHO = const(256)
# An echo is taken to fall by this share of 65,536 or more in each sample, which is 60 dB in 1.3 s.
_ECHO_DECAY = const(21)


@micropython.viper
def is_echo(gate: int, peak: int, count: int) -> int:
    """Return whether a block that the microphone heard after a sound's end must be dropped.

    A room goes on echoing, and the echo of a word can pass for a word. So the echo is measured in a
    short gap, and blocks are dropped until one is louder than the dying echo could be. What is
    already faint in the gap's second half was no echo, but a thump such as a PWM pin's last fade.
    """
    word = ptr32(gate)
    echo = word[G_ECHO]
    if word[G_WAIT] > 0:
        if word[G_WAIT] <= GAP_SAMPLES - _DIRECT_SAMPLES and peak > echo:
            word[G_ECHO] = peak
        if word[G_WAIT] <= GAP_SAMPLES >> 1 and peak > word[G_LATE]:
            word[G_LATE] = peak
        word[G_WAIT] -= count
        return 1
    word[G_ECHO] = echo - ((echo * count * _ECHO_DECAY) >> 16)
    return int(peak <= echo and echo > _FAINT_ECHO and word[G_LATE] > _FAINT_ECHO)


@rp2.asm_pio(out_init=rp2.PIO.OUT_LOW, sideset_init=[rp2.PIO.OUT_LOW] * 2, autopull=True)
def _i2s() -> None:
    """Send each word as two slots of 16 bits. Side-set is word select, then the clock."""
    set(x, 14).side(0b01)  # pyright: ignore
    label("left")
    out(pins, 1).side(0b00)
    jmp(x_dec, "left").side(0b01)
    out(pins, 1).side(0b10)  # word select changes one clock before a slot starts
    set(x, 14).side(0b11)  # pyright: ignore
    label("right")
    out(pins, 1).side(0b10)
    jmp(x_dec, "right").side(0b11)
    out(pins, 1).side(0b00)


def play(listener: Listener, path: str, wait: bool) -> None:
    """Play a file in place of any other. With `wait`, return only when it has ended."""
    microphone, recogniser = listener.microphone, listener.recogniser
    if microphone.speaker:
        microphone.speaker.stop()
    speaker = microphone.speaker = Speaker(microphone, path)
    try:
        # Half a word must not be judged as if it were the whole of one.
        if listener.listening and recogniser.arena[A_SPEECH]:
            recogniser.reset(recogniser.active_set)
        speaker.start(listener.speaker_pins)
        while speaker.pump() and wait:
            listener.meanwhile()
            time.sleep_ms(_WAIT_MS)
    except BaseException:
        speaker.stop()
        raise


class Speaker:
    """One sound that is being played. The microphone drops each block that its `drops` names."""

    def __init__(self, microphone: Any, path: str) -> None:  # noqa: ANN401
        self._microphone = microphone
        self._file: Any = open(path, "rb")  # noqa: SIM115 (`stop` closes it)
        self._left = self._length = self._file.seek(0, 2)
        self._file.seek(0)
        self._gate = array("i", (GAP_SAMPLES, 0, 0))
        self._turns: list = []  # each DMA channel with its buffer; the last is the latest filled
        self._channels: Any = None
        self._machine: Any = None
        self._pwm: Any = None

    def start(self, pins: list[int]) -> None:
        self._pin = Pin(pins[-1])
        if len(pins) == 1:
            hz = machine.freq()
            self._pwm = machine.PWM(self._pin, freq=hz >> _PWM_BITS, duty_u16=0)
            ticks = 0xFFFF * SAMPLE_RATE // hz
            mem32[DMA_BASE + DMA_TIMER[chips.CHIP]] = ticks << 16 | hz * ticks // SAMPLE_RATE
            self._target = PWM_BASE[chips.CHIP] + (pins[0] >> 1 & 7) * PWM_SLICE_BYTES + PWM_LEVEL
            self._request = DMA_TIMER_REQUEST
        else:
            from stapes.pio import free_machine

            state_machine, self._block, index = free_machine()
            steps = I2S_STEPS_PER_SAMPLE * SAMPLE_RATE
            state_machine.init(_i2s, freq=steps, sideset_base=Pin(pins[0]), out_base=self._pin)
            self._machine = state_machine
            state_machine.active(1)
            self._target = PIO_BASE + self._block * PIO_BYTES + PIO_TX_FIFO + 4 * index
            self._request = PIO_REQUESTS * self._block + index
        for _ in range(2):
            self._turns.append((rp2.DMA(), bytearray(2 * BUFFER_SAMPLES)))
        self._channels = [dma.channel for dma, _ in self._turns]
        self._turns[1][0].read = 0

    def pump(self) -> bool:
        """Refill a buffer if one has been played, and return whether the sound is still playing."""
        if not self._file:
            return False
        self._microphone.read()  # in case the listener is paused, and its timer is not reading
        (spare, buffer), (latest, latest_buffer) = self._turns
        if self._left and latest.read != uctypes.addressof(latest_buffer):
            count = min(self._left, BUFFER_SAMPLES)
            self._file.readinto(memoryview(buffer)[BUFFER_SAMPLES : BUFFER_SAMPLES + count])
            self._expand(buffer, count)
            self._left -= count
            control = self._control(spare, spare)
            spare.config(read=buffer, write=self._target, count=count, ctrl=control)
            latest.ctrl = self._control(latest, spare)
            if not (latest.active() or spare.active() or spare.read != uctypes.addressof(buffer)):
                spare.active(1)
            self._turns.reverse()
        elif not (self._left or spare.active() or latest.active()):
            self.stop()
        return bool(self._file)

    def stop(self) -> None:
        if not self._file:
            return
        self.halt()
        for dma, _ in self._turns:
            dma.close()
        self._turns = []
        if self._machine:
            self._machine.active(0)
            rp2.PIO(self._block).remove_program(_i2s)
        if self._pwm:
            self._pin.init(Pin.OUT, value=0)
            self._pwm.deinit()
        self._file.close()
        self._microphone.read()  # what is waiting in the ring is still the sound itself
        self._file = None

    # The listener's callback and a soft reset call these, so they are compiled to machine code.

    @micropython.viper
    def drops(self, peak: int, count: int) -> int:
        if self._file:
            return 1
        return int(is_echo(int(ptr32(self._gate)), peak, count))  # pyright: ignore

    @micropython.native
    def halt(self) -> None:
        if self._channels:
            abort(self._channels[0], self._channels[1])
            self._channels = None

    def _control(self, dma: Any, following: Any) -> int:  # noqa: ANN401
        # A peripheral takes a 16-bit write as the same value in both halves of its register.
        return dma.pack_ctrl(
            size=1, inc_write=False, treq_sel=self._request, chain_to=following.channel
        )

    @micropython.viper
    def _expand(self, buffer, count: int) -> int:  # noqa: ANN001
        """Turn the mu-law bytes in the buffer's second half into samples or PWM levels."""
        codes = ptr8(buffer)
        samples = ptr16(buffer)
        left = int(self._left)
        done = int(self._length) - left
        # A PWM pin rests low, so its fades also take it to half of full scale and back.
        bias = 0x8000 if self._pwm else 0
        shift = _FADE_SHIFT + 16 - _PWM_BITS if bias else _FADE_SHIFT
        for i in range(count):
            code = codes[BUFFER_SAMPLES + i] ^ 255
            sample = ((((code & 15) << 3) + 132) << ((code >> 4) & 7)) - 132
            if code & 128:
                sample = 0 - sample
            fade = done + i
            if fade >= left - i:
                fade = left - i - 1
            if fade >> _FADE_SHIFT:
                fade = 1 << _FADE_SHIFT
            samples[i] = ((sample + bias) * fade) >> shift
        return count
