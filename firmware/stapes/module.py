"""The voice module, which reports words, takes commands and drives pins without any user's code."""

import gc
import json
import select
import time
from typing import Any

from micropython import const

from stapes.errors import StapesError
from stapes.link import Link, printable
from stapes.listener import Event, Listener
from stapes.loading import unload
from stapes.microphone import BUFFER_MS
from stapes.outputs import Outputs
from stapes.protocol import (
    CHANGED,
    ERROR,
    EVENT,
    LEASE_MS,
    LINE_BYTES,
    NO_MATCH,
    OVERRUN,
    PEAK,
    PLAYED,
    PROTOCOL_VERSION,
    READY,
    SENTENCE,
    TIMEOUT,
    WARNING,
    WORD,
)

# An analogue or a PDM microphone fills its ring four times as fast as an I2S one. No program of a
# user's can hold the module up, so a shorter ring is enough for those.
SHORT_BUFFER_MS = const(100)

_WAIT_MS = const(10)
_METER_MS = const(100)
# The echo of the sound for no match could be no match too, and so on for ever. So another no match
# is not answered for this long after that sound.
_ECHO_MS = const(1000)
# The rest of a line is for an event's numbers and its checksum.
_SENTENCE_TEXT_BYTES = const(LINE_BYTES - 40)


def run() -> None:
    """Run the voice module until Ctrl-C."""
    Module().run()


class Module:
    """The main loop, which serves the ports, the listener, the pins, the speaker and the button.

    The code of the serial commands is in RAM only while commands keep coming.
    """

    def __init__(self) -> None:
        from stapes import settings

        self._links = [Link()]
        self._any_input = select.poll()
        self._fault: StapesError | None = None
        self._warnings: list[str] = []
        self._listener: Any = None
        self._commands: Any = None
        self._button = self._coach = None
        self._playing = self._puzzled = False  # the second: whether the last event was no match
        self._metered_ms = self._played_ms = time.ticks_ms()
        try:
            stored = settings.load()
            self._outputs = Outputs(stored)
            if stored["uart"]:
                self._links.append(Link(stored["uart"]))
            buffer_ms = BUFFER_MS if stored["microphone"]["kind"] == "i2s" else SHORT_BUFFER_MS
            self._listener = Listener(buffer_ms, self._warnings.append, timeouts=True)
            self._listener.meanwhile = self._outputs.end_pulses
            self._names = self._listener.recogniser.taught_names
            self._listener.on_overrun = self._report_overrun
            if stored["button"] is not None:
                from stapes.button import Button

                self._button = Button(stored["button"], self._listener, self._tell)
            if stored["coaches"]:
                from stapes.talking_coach import TalkingCoach

                self._coach = TalkingCoach(self._listener)
        except StapesError as fault:
            self._fault = fault
        for link in self._links:
            self._any_input.register(link.source, select.POLLIN)

    def run(self) -> None:
        try:
            if self._fault:
                self._tell(ERROR, READY, self._fault)
            else:
                self._tell(READY, "stapes", PROTOCOL_VERSION)
            while True:
                while self._warnings:
                    self._tell(WARNING, self._warnings.pop(0))
                if self._any_input.poll(_WAIT_MS):
                    for link in self._links:
                        if line := link.receive():
                            self._answer(link, line)
                if not self._fault:
                    self._work()
        finally:
            if not self._fault:
                if self._commands:
                    self._commands.end_stream()
                self._outputs.switch_off()
                self._listener.close()

    def _tell(self, *fields: object) -> None:
        for link in self._links:
            link.send(*fields)

    def _work(self) -> None:
        listener, commands = self._listener, self._commands
        while event := listener.event():
            self._act(event)
        if self._playing and not listener.playing:
            self._playing, self._played_ms = False, time.ticks_ms()
            self._tell(PLAYED)
        self._outputs.end_pulses()
        if self._button and not (commands and commands.streaming_to):
            self._button.poll(self._outputs.word_rules)
        if self._names is not listener.recogniser.taught_names:
            self._follow_names()
        if commands:
            commands.stream()
        now = time.ticks_ms()
        if not 0 <= time.ticks_diff(now, self._metered_ms) < _METER_MS:
            self._metered_ms = now
            level, leased = None, False
            for link in self._links:
                if link.sealed and time.ticks_diff(now, link.command_ms) > LEASE_MS:
                    commands.release(link)
                leased = leased or link.sealed
                if link.metering:
                    level = listener.level() if level is None else level
                    link.send(PEAK, level)
            if commands and commands.resume_if_free() and not leased:
                self._commands = None
                unload()

    def _act(self, event: Event) -> None:
        listener = self._listener
        if event.word is not None:
            if event.slots is not None:
                grammar = listener.recogniser.names[event.index]
                if grammar != event.word:
                    self._outputs.obey(grammar)
            self._outputs.obey(event.word, event.password)
            if event.slots:
                self._outputs.obey_slots(event.slots)
        for link in self._links:
            if listener.story:
                about = [own for own in (event.verdict, event.text) if own]
                link.send(event.kind, event.index, event.sample, *about)
            else:
                _report(link, event)
        if self._coach:
            self._coach.hear(event)
        elif listener.speaker_pins and not listener.story:
            from stapes.sounds import answer

            was_puzzled, self._puzzled = self._puzzled, event.kind == NO_MATCH
            soon = 0 <= time.ticks_diff(time.ticks_ms(), self._played_ms) < _ECHO_MS
            if not (was_puzzled and self._puzzled and soon):
                self._playing = answer(listener, event) or self._playing

    def _follow_names(self) -> None:
        """Catch up with a change to the taught words, and tell the ports if the names differ."""
        from stapes import settings

        before, self._names = self._names, self._listener.recogniser.taught_names
        if self._commands:
            self._commands.end_feed()
        self._outputs.follow(settings.load())
        unload()
        if self._names != before:
            self._tell(CHANGED)

    def _report_overrun(self) -> None:
        self._tell(OVERRUN, self._listener.overruns, self._listener.lost_samples)

    def _answer(self, link: Link, line: bytes) -> None:
        if not self._commands:
            # This packs the code into the bottom of the heap. Viper's machine code has words that
            # look like a pointer further up, and whatever lies there is never collected.
            gc.collect()
            from stapes.commands import Commands

            self._commands = Commands(self._listener, self._fault)
        self._commands.answer(link, line)
        if self._commands.steered:
            self._coach = None
        if not self._fault:
            self._playing = self._listener.playing or self._playing


def _report(link: Link, event: Event) -> None:
    matched, percent = event.word is not None, (100 * event.confidence_255 + 127) // 255
    sentence = []
    if event.confidences is not None:
        words, slots = json.dumps(event.best), json.dumps(event.slots)
        sure = json.dumps({name: round(100 * own) for name, own in event.confidences.items()})
        sentence = [f'{{"words": {words}, "slots": {slots}, "confidences": {sure}}}'.encode()]
    if event.set is not None:
        link.send(TIMEOUT, event.index, event.sample, printable(event.set))
    elif sentence and len(sentence[0]) > _SENTENCE_TEXT_BYTES:
        link.send(WARNING, "a sentence was too long for a line: shorten the grammar's tags")
    elif link.sealed:
        link.send(EVENT, event.sample, int(matched), event.index, event.confidence_255, *sentence)
    elif sentence and matched:
        link.send(SENTENCE, event.index, percent, *sentence)
    else:
        link.send(WORD if matched else NO_MATCH, event.index, percent, printable(event.best))
