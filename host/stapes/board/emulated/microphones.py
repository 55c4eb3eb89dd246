"""Microphones wired to an emulated RP2040."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from typing import Any, cast

import numpy as np
from rp2040py.gpio_pin import GPIOPinState
from rp2040py.rp2040 import RP2040

from stapes.board.emulated.acoustics import Transducer
from stapes.board.parts import ANALOGUE, I2S
from stapes.board.profile import Profile
from stapes.chip.base import Samples
from stapes.errors import StapesError
from stapes.toolchain.source import constants

FAULTS = ("unplugged", "other-channel", "sound-sensor")

_CHUNK_SAMPLES = 800
_ECHOING_CHUNK_SAMPLES = 80  # A speaker's sound reaches the microphone up to one chunk late.
_PIO_STEPS_PER_SAMPLE: int = constants("pio").PIO_STEPS_PER_SAMPLE
_PUSH = 0x8000  # the opcode of the PIO's push instruction
_NEVER = 1 << 62
_FIFO_WORDS = 4
_INVERTED = 1


class Room:
    """The sound in front of the microphone. It advances only while the microphone is sampled."""

    def __init__(self) -> None:
        self._sounds: deque[Iterator[Samples]] = deque()
        self._rest: Samples = np.zeros(0, np.int16)
        self._added: deque[float] = deque(maxlen=2 * _ECHOING_CHUNK_SAMPLES)
        self.taken = 0

    @property
    def playing(self) -> bool:
        return bool(self._sounds or len(self._rest))

    def play(self, blocks: Iterable[Samples]) -> None:
        self._sounds.append(iter(blocks))

    def add(self, sample: float) -> None:
        """Add a sample of the board's own sound. It is lost if the microphone is not running."""
        self._added.append(sample)

    def take(self, count: int) -> Samples:
        """Return the next `count` samples, padded with silence if the sound runs out."""
        while len(self._rest) < count and self._sounds:
            block = next(self._sounds[0], None)
            if block is None:
                self._sounds.popleft()
            else:
                self._rest = np.concatenate([self._rest, block])
        taken, self._rest = self._rest[:count], self._rest[count:]
        self.taken += count
        taken = np.pad(taken, (0, count - len(taken)), "edge" if len(taken) else "constant")
        added = [self._added.popleft() for _ in range(min(count, len(self._added)))]
        mixed = taken + np.array([0] * (count - len(added)) + added)
        return mixed.clip(-32768, 32767).astype(np.int16)


class Microphone:
    """Attaches the profile's microphone to the chip, wired correctly or with one of FAULTS."""

    def __init__(self, chip: RP2040, profile: Profile, pin_level: bool, fault: str | None) -> None:
        if fault not in (None, *FAULTS):
            raise StapesError(f"there is no fault {fault!r}: use one of {', '.join(FAULTS)}")
        self.room = Room()
        # If this is set to a list, each array of words or ADC codes is appended to it.
        self.log: list[Any] | None = None
        self._transducer = Transducer(profile.part, one_bit=fault == "sound-sensor")
        self._chunk = _ECHOING_CHUNK_SAMPLES if profile.speaker else _CHUNK_SAMPLES
        self._unplugged = fault == "unplugged"
        values = chain.from_iterable(iter(self._next_chunk, None))
        if profile.part.kind == ANALOGUE:
            channel = profile.pins["out"] - constants("analogue").FIRST_ADC_PIN
            chip.adc.channel_values = cast(list[int], _AdcInputs(channel, values))
            return
        right = profile.right_channel != (fault == "other-channel")
        slots = (False, True) if fault == "sound-sensor" else (right,)
        pins = _I2sPins if profile.part.kind == I2S else _PdmPins
        self._bus = (pins if pin_level else _Words)(chip, profile, slots, values, self._transducer)

    def _next_chunk(self) -> list[int]:
        values = self._transducer.convert(self.room.take(self._chunk))
        if self._unplugged:
            values[:] = 0
        if self.log is not None:
            self.log.append(values)
        return values.tolist()


class _AdcInputs:
    """Replaces the emulated ADC's list of inputs, so that each read gives the next code."""

    def __init__(self, channel: int, codes: Iterator[int]) -> None:
        self._channel = channel
        self._codes = codes

    def __getitem__(self, channel: int) -> int:
        return next(self._codes) if channel == self._channel else 0


class _Clocked:
    """An I2S or PDM microphone.

    It wakes when a PIO state machine clocks it, and sleeps when that stops.
    """

    def __init__(
        self,
        chip: RP2040,
        profile: Profile,
        slots: tuple[bool, ...],
        words: Iterator[int],
        transducer: Transducer,
    ) -> None:
        self._chip = chip
        # I2S has a pin that selects the channel, and in PDM the clock itself does that.
        pins = list(profile.pins.values())
        self._clock, self._select, self._data = pins[0], chip.gpio[pins[-2]], pins[-1]
        self._word_steps = _PIO_STEPS_PER_SAMPLE // (1 if profile.part.kind == I2S else 2)
        self._slots = slots  # the levels of the selecting pin during which it sends data
        self._awake_words = self._words = words
        self._response = transducer.response
        self._machine: Any = None
        self._alarm = chip.clock.create_alarm(self._tick)
        chip.gpio[self._clock].add_listener(self._on_clock)

    def _wake(self) -> None:
        for pio in self._chip.pio:
            for machine in pio.machines:
                if machine.enabled and machine.sideset_base == self._clock:
                    self._machine = machine
                    self._words = chain(repeat(0, self._response.wake_words), self._awake_words)
                    self._alarm.schedule(0)

    def _step_nanos(self) -> float:
        return self._machine.div_fp / 256 * 1e9 / self._chip.clk_sys

    def _on_clock(self, level: GPIOPinState, before: GPIOPinState) -> None:
        raise NotImplementedError

    def _tick(self) -> None:
        raise NotImplementedError


class _Words(_Clocked):
    """The fast model, which puts whole words into the state machine's FIFO at its rate."""

    def _on_clock(self, level: GPIOPinState, before: GPIOPinState) -> None:
        if self._machine is None or not self._machine.enabled or self._machine.next_due_fp < _NEVER:
            self._wake()

    def _tick(self) -> None:
        machine = self._machine
        if not machine.enabled:
            self._machine = None
            return
        machine.next_due_fp = _NEVER
        heard = machine.in_base == self._data and (
            (self._select.output_override == _INVERTED) in self._slots
        )
        for word in islice(self._words, _FIFO_WORDS):
            machine.input_shift_reg = word & 0xFFFFFFFF if heard else 0
            machine.execute_instruction(_PUSH)
        machine.next_due_fp = _NEVER
        self._alarm.schedule(_FIFO_WORDS * self._word_steps * self._step_nanos())


class _Pins(_Clocked):
    """A pin-level model, which shifts out a bit at a clock edge as the real part does."""

    _selected: bool | None = None
    _level = 0
    _nanos = 0.0

    def _drive(self, bit: int) -> None:
        if bit != self._level:
            self._level = bit
            self._chip.gpio[self._data].set_input_value(bool(bit))

    def _tick(self) -> None:
        """Keep an alarm pending, since while the core sleeps rp2040py steps PIO only at alarms."""
        if self._machine.enabled:
            self._alarm.schedule(self._nanos or self._step_nanos())
        else:
            self._machine = self._selected = None


class _I2sPins(_Pins):
    _bits = 0
    _word = 0

    def _on_clock(self, level: GPIOPinState, before: GPIOPinState) -> None:
        if level == GPIOPinState.HIGH:
            if self._machine is None:
                self._wake()
            selected = self._select.value == GPIOPinState.HIGH
            if selected != self._selected:  # The next bit out is the first of the slot.
                self._selected = selected
                if selected == self._slots[0]:
                    self._word = next(self._words) & 0xFFFFFFFF
                self._bits = self._word if selected in self._slots else 0
                if self._machine is not None:
                    self._nanos = self._step_nanos()
            if not self._response.shifts_on_rising_edge:
                return
        elif self._response.shifts_on_rising_edge:
            return
        self._drive(self._bits >> 31 & 1)
        self._bits <<= 1


class _PdmPins(_Pins):
    """It drives a bit for its own half of each clock, and the pin's pull-down has the other."""

    _bits = 1  # the bits of a word that are still to be sent, below a 1 that marks their end

    def _on_clock(self, level: GPIOPinState, before: GPIOPinState) -> None:
        if self._machine is None:
            self._wake()
            if self._machine is None:
                return
            # The first edge has read a bit already. Counting it keeps the words in step with PIO's.
            self._bits = next(self._words) | 1 << 32
        high = level == GPIOPinState.HIGH
        if high == self._slots[0]:
            self._bits >>= 1
            if self._bits <= 1:
                self._bits = next(self._words) & 0xFFFFFFFF | 1 << 32
                self._nanos = self._step_nanos()
        self._drive(self._bits & 1 if high in self._slots else 0)
