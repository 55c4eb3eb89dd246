"""The voice module, which reports words, takes commands and drives pins without any user's code."""

import binascii
import json
import select
import time

from micropython import const

from stapes import settings
from stapes.commands import Commands, printable
from stapes.errors import StapesError
from stapes.link import Link
from stapes.listener import Event, Listener, StoryEvent
from stapes.outputs import Outputs
from stapes.protocol import (
    ASLEEP,
    AWAKE,
    CHANGED,
    DROPPED,
    ENTRY,
    ERROR,
    EVENT,
    FINISHED,
    LEASE_MS,
    LINE_BYTES,
    NAME,
    NO_MATCH,
    OK,
    OVERRUN,
    PEAK,
    PLACE,
    PROTOCOL_VERSION,
    READY,
    SAMPLES,
    SENTENCE,
    SPEAK,
    STUCK,
    TIMEOUT,
    VERDICT,
    WARNING,
    WORD,
    looks_sealed,
    unseal,
)

_WAIT_MS = const(10)
_METER_MS = const(100)
# Errors about unreadable lines are this far apart, so that noise cannot keep a slow UART busy.
_COMPLAINT_MS = const(250)
# The rest of a line is for an event's numbers and its checksum.
_SENTENCE_TEXT_BYTES = const(LINE_BYTES - 40)
# The board ignores its own kinds of line, so that an echo cannot make it answer itself for ever.
_OWN_LINES = (OK, ERROR, READY, WORD, NO_MATCH, EVENT, NAME, SAMPLES, OVERRUN, DROPPED, PEAK)
_OWN_LINES += (SPEAK, ENTRY, CHANGED, WARNING, SENTENCE, TIMEOUT, PLACE, VERDICT, FINISHED, STUCK)
_OWN_LINES += (AWAKE, ASLEEP)


def run() -> None:
    """Run the voice module until Ctrl-C."""
    Module().run()


class Module:
    """The main loop, which serves the ports, the listener, the output pins and the button."""

    def __init__(self) -> None:
        self._links = [Link()]
        self._any_input = select.poll()
        self._fault: StapesError | None = None
        self._warnings: list[str] = []
        self._button = None
        self._metered_ms = time.ticks_ms()
        self._complained_ms = time.ticks_add(self._metered_ms, -_COMPLAINT_MS)
        try:
            stored = settings.load()
            self._outputs = Outputs(stored)
            if stored["uart"]:
                self._links.append(Link(stored["uart"]))
            self._listener = Listener(warn=self._warnings.append, timeouts=True)
            self._listener.meanwhile = self._outputs.end_pulses
            self._names = self._listener.recogniser.names
            self._listener.on_overrun = self._report_overrun
            self._commands = Commands(self._listener, stored)
            if stored["button"] is not None:
                from stapes.button import Button

                self._button = Button(stored["button"], self._listener, self._tell)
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
                self._commands.end_stream()
                self._outputs.switch_off()
                self._listener.close()

    def _tell(self, *fields: object) -> None:
        for link in self._links:
            link.send(*fields)

    def _work(self) -> None:
        while event := self._listener.event():
            if event.word is not None:
                if event.slots is not None and event.word != self._names[event.index]:
                    self._outputs.obey(self._names[event.index])
                self._outputs.obey(event.word, event.password)
                if event.slots:
                    self._outputs.obey_slots(event.slots)
            for link in self._links:
                _report(link, event)
        self._outputs.end_pulses()
        if self._button and not self._commands.streaming_to:
            self._button.poll(self._outputs.word_rules)
        if self._names is not self._listener.recogniser.names:
            self._follow_names()
        if self._commands.dictation:
            self._commands.dictation.work()
        elif self._commands.streaming_to:
            self._stream(self._commands.streaming_to)
        now = time.ticks_ms()
        if not 0 <= time.ticks_diff(now, self._metered_ms) < _METER_MS:
            self._metered_ms = now
            level = None
            for link in self._links:
                if link.sealed and time.ticks_diff(now, link.command_ms) > LEASE_MS:
                    self._commands.release(link)
                if link.metering:
                    level = self._listener.level() if level is None else level
                    link.send(PEAK, level)
            self._commands.resume_if_free()

    def _follow_names(self) -> None:
        """Catch up with a change to the taught words, and tell the ports if the names differ."""
        before, self._names = self._names, self._listener.recogniser.names
        self._commands.end_feed()
        self._outputs.follow(settings.load())
        if self._names != before:
            self._tell(CHANGED)

    def _stream(self, link: Link) -> None:
        microphone = self._listener.microphone
        for _ in range(4):
            count = microphone.read()
            if count:
                link.send(
                    SAMPLES,
                    microphone.position - count,
                    microphone.waiting,
                    microphone.read_ms,
                    microphone.clipped(),
                    binascii.b2a_base64(memoryview(microphone.block)[:count])[:-1],
                )
            if not microphone.waiting:
                break

    def _report_overrun(self) -> None:
        self._tell(OVERRUN, self._listener.overruns, self._listener.lost_samples)

    def _answer(self, link: Link, line: bytes) -> None:
        sealed = looks_sealed(line)
        try:
            fields = ((unseal(line) or b"?") if sealed else line).decode().split()
        except UnicodeError:
            fields = ["?"]
        if not fields or fields[0] in _OWN_LINES:
            return
        name = fields[0].lower()
        if self._fault:
            link.sealed = sealed
            link.send(ERROR, name, self._fault)
        elif name in self._commands.table:
            if link.sealed and not sealed:
                self._commands.release(link)
            link.sealed = sealed
            handler, usage = self._commands.table[name]
            try:
                link.send(OK, name, *handler(link, *fields[1:]))
            except StapesError as refusal:
                link.send(ERROR, name, refusal)
            except (ValueError, TypeError, OverflowError):
                link.send(ERROR, name, "takes", usage or "nothing after it")
            link.command_ms = time.ticks_ms()
        elif not 0 <= time.ticks_diff(time.ticks_ms(), self._complained_ms) < _COMPLAINT_MS:
            self._complained_ms = time.ticks_ms()
            link.send(ERROR, "?", "damaged line" if sealed else "unknown command: try help")


def _report(link: Link, event: Event) -> None:
    if isinstance(event, StoryEvent):
        about = [own for own in (event.verdict, event.text) if own]
        link.send(event.kind, event.index, event.sample, *about)
        return
    matched, percent = event.word is not None, round(100 * event.confidence)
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
