"""Reads and answers the voice module's serial commands."""

import binascii
import time
from collections.abc import Callable
from typing import Any

from micropython import const

from stapes import settings
from stapes.errors import StapesError
from stapes.link import Link, printable
from stapes.listener import Listener
from stapes.microphone import BUFFER_MS
from stapes.protocol import (
    ASLEEP,
    AWAKE,
    CHANGED,
    DICTATE,
    DROPPED,
    END,
    ENROLL,
    ENTRY,
    ERROR,
    EVENT,
    FEED,
    FINISHED,
    FORGET,
    HELP,
    INFO,
    LEVEL,
    LISTEN,
    MODE,
    NAME,
    NO_MATCH,
    OFF,
    OK,
    ON,
    OTHER,
    OVERRUN,
    PATIENCE,
    PAUSE,
    PEAK,
    PING,
    PLACE,
    PLAY,
    PLAYED,
    PROTOCOL_VERSION,
    RAW,
    READ_FROM,
    READY,
    RENAME,
    SAMPLES,
    SENSITIVITY,
    SENTENCE,
    SET,
    SETS,
    SOUND,
    SOUNDS,
    SPEAK,
    STRICTNESS_COMMAND,
    STUCK,
    TAUGHT,
    TEACH,
    TIMEOUT,
    VERDICT,
    VERIFY_COMMAND,
    WARNING,
    WORD,
    WORDS,
    looks_sealed,
    unseal,
)
from stapes.tuning import VERIFY

_QUIET_MS = const(2000)  # after this long, a feed or a run of commands has ended
# Errors about unreadable lines are this far apart, so that noise cannot keep a slow UART busy.
_COMPLAINT_MS = const(250)
# The board ignores its own kinds of line, so that an echo cannot make it answer itself for ever.
_OWN_LINES = const(
    (OK, ERROR, READY, WORD, NO_MATCH, EVENT, NAME, SAMPLES, OVERRUN, DROPPED, PEAK, SPEAK, ENTRY)  # noqa: RUF005
    + (CHANGED, WARNING, SENTENCE, TIMEOUT, PLACE, VERDICT, FINISHED, STUCK, AWAKE, ASLEEP, PLAYED)
)


class Commands:
    """Holds the table of commands, and the state that they change.

    A handler takes the link and the command's arguments, and returns the fields of its reply. It
    raises ValueError or TypeError for wrong arguments, and StapesError to refuse. Anyone who has
    the USB port can flash the board, so only the UART is barred from changing passwords.

    With a `fault`, that is the answer to every command.
    """

    def __init__(self, listener: Listener, fault: StapesError | None) -> None:
        self.steered = False  # whether a program has chosen the reader's place in a story
        self.streaming_to: Link | None = None
        self._dictation: Any = None  # while there is one, it decides what is streamed
        self._table = {
            HELP: (self._help, ""),
            INFO: (self._info, ""),
            WORDS: (self._words, ""),
            SETS: (self._sets, ""),
            SET: (self._set, "[NAME]"),
            MODE: (self._mode, "[word|spot|verify]"),
            SENSITIVITY: (self._sensitivity, "[NUMBER]"),
            STRICTNESS_COMMAND: (self._strictness, "[LEVEL]"),
            TEACH: (self._teach, "NAME"),
            ENROLL: (self._enroll, "NAME"),
            VERIFY_COMMAND: (self._verify, "[LEVEL]"),
            TAUGHT: (self._taught, ""),
            RENAME: (self._rename, "NAME = NEW NAME"),
            FORGET: (self._forget, "NAME"),
            READ_FROM: (self._read_from, "[INDEX]"),
            PATIENCE: (self._patience, "[SECONDS]"),
            PAUSE: (self._pause, ""),
            LISTEN: (self._listen, ""),
            LEVEL: (self._level, "on|off"),
            SOUND: (self._sound, "on|raw|other|off"),
            DICTATE: (self._dictate, "on WORD LEAD_MS SILENCE_SECONDS|end|off"),
            FEED: (self._feed, "START REPEATS ENTER MODE SENSITIVITY BASE64"),
            PLAY: (self._play, "NAME"),
            SOUNDS: (self._sounds, ""),
            PING: (self._ping, ""),
        }
        self._listener, self._fault = listener, fault
        self._settings = {} if fault else settings.load()
        self._paused = False
        self._fed: Any = None
        self._fed_ms = None
        self._used_ms = time.ticks_ms()
        self._complained_ms = time.ticks_add(self._used_ms, -_COMPLAINT_MS)

    def answer(self, link: Link, line: bytes) -> None:
        self._used_ms = time.ticks_ms()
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
        elif name in self._table:
            if link.sealed and not sealed:
                self.release(link)
            link.sealed = sealed
            handler, usage = self._table[name]
            try:
                link.send(OK, name, *handler(link, *fields[1:]))
            except StapesError as refusal:
                link.send(ERROR, name, refusal)
            except (ValueError, TypeError, OverflowError):
                link.send(ERROR, name, "takes", usage or "nothing after it")
            link.command_ms = self._used_ms = time.ticks_ms()
        elif not 0 <= time.ticks_diff(time.ticks_ms(), self._complained_ms) < _COMPLAINT_MS:
            self._complained_ms = time.ticks_ms()
            link.send(ERROR, "?", "damaged line" if sealed else "unknown command: try help")

    def stream(self) -> None:
        """Send any sound that a command has asked for."""
        if self._dictation:
            self._dictation.work()
        elif link := self.streaming_to:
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

    def release(self, link: Link) -> None:
        """Turn off whatever a program had turned on over this link, now that it has gone."""
        link.sealed = link.metering = False
        if self.streaming_to is link:
            self._sound(link, OFF)

    def end_stream(self) -> None:
        """Send no more sound, whether `sound` or `dictate` asked for it."""
        dictation, link = self._dictation, self.streaming_to
        self._dictation = self.streaming_to = None
        if dictation:
            dictation.close()
        if link:
            self._listener.microphone.resize()

    def end_feed(self) -> None:
        """Discard the feed's recogniser, whose tokens may point into a table that has changed."""
        self._fed = None

    def resume_if_free(self) -> bool:
        """Resume listening, unless a command is using the microphone or the processor.

        Return whether this object has nothing left to remember, and no command has come of late.
        """
        now = time.ticks_ms()
        if self._fed_ms is not None and time.ticks_diff(now, self._fed_ms) > _QUIET_MS:
            self._fed_ms = None
        if self._paused or self.streaming_to or self._fed_ms is not None:
            return False
        self._listener.resume()
        return not self._fed and time.ticks_diff(now, self._used_ms) > _QUIET_MS

    def _help(self, link: Link) -> list:
        return sorted(self._table)

    def _ping(self, link: Link) -> list:
        return []

    def _info(self, link: Link) -> list:
        listener = self._listener
        wiring = self._settings["microphone"]
        facts = (
            ("protocol", PROTOCOL_VERSION),
            ("firmware", self._settings["firmware"]),
            ("rom", f"{listener.recogniser.header.crc:08x}"),
            ("microphone", wiring["part"]),
            ("channel", "right" if wiring.get("right") else "left"),
            ("gain_db", 6 * wiring["gain_steps"]),
            ("listening", int(listener.listening)),
            ("overruns", listener.overruns),
            ("lost", listener.lost_samples),
        )
        return [f"{name}={value}" for name, value in facts]

    def _words(self, link: Link) -> list:
        return _send_names(link, self._listener.recogniser.names)

    def _sets(self, link: Link) -> list:
        return _send_names(link, self._listener.sets)

    def _set(self, link: Link, *parts: str) -> list:
        """Enter a set by its name or, for a sender that has only ASCII, by its number."""
        sets, name = self._listener.sets, " ".join(parts)
        name = self._meant(name, sets)
        if name not in sets and name.isdigit() and int(name) < len(sets):
            name = sets[int(name)]
        if parts:
            self._listener.enter(name)
        return [printable(self._listener.active_set)]

    def _mode(self, link: Link, mode: str = "") -> list:
        if mode.lower() not in ("", VERIFY):
            self._guard_listening(link)
        self._listener.tune(mode=mode.lower() or None)
        return [self._listener.mode]

    def _sensitivity(self, link: Link, number: str = "") -> list:
        self._listener.tune(sensitivity=int(number) if number else None)
        return [self._listener.sensitivity]

    def _strictness(self, link: Link, level: str = "") -> list:
        if level.lower() not in ("", self._listener.strictness) and self._is_lock():
            self._guard(link)
        self._listener.tune(strictness=level.lower() or None)
        return [self._listener.strictness]

    def _read_from(self, link: Link, index: str = "") -> list:
        if index:
            self._listener.read_from(int(index))
            self.steered = True
        return [self._listener.recogniser.reading.place]

    def _patience(self, link: Link, seconds: str = "") -> list:
        if seconds:
            self._listener.set_patience(float(seconds))
        return [f"{self._listener.recogniser.reading.patience:.1f}"]

    def _teach(self, link: Link, *parts: str) -> list:
        name = _name(parts)
        return [self._listener.teach(name, None, self._prompt(link)), name]

    def _enroll(self, link: Link, *parts: str) -> list:
        name = _name(parts)
        if self._is_lock() or any(one.password for one in self._listing()):
            self._guard(link)
        return [self._listener.enroll(name, self._prompt(link)), name]

    def _verify(self, link: Link, level: str = "") -> list:
        name = self._listener.verify(level.lower() or None, self._prompt(link))
        return ["accepted", name] if name else ["refused"]

    def _taught(self, link: Link) -> list:
        listed = self._listing()
        for one in listed:
            link.send(ENTRY, "password" if one.password else "word", one.used, one.kept, one.name)
        return [len(listed)]

    def _rename(self, link: Link, *parts: str) -> list:
        """Either name may contain "=", so the old name is the longest one that has been taught."""
        pieces = _name(parts).split("=")
        if len(pieces) < 2:
            raise ValueError
        listed, count = self._listing(), len(pieces) - 1
        names = [one.name for one in listed]
        while count > 1 and self._meant("=".join(pieces[:count]), names) not in names:
            count -= 1
        name = self._to_change(link, "=".join(pieces[:count]), listed)
        self._listener.rename(name, "=".join(pieces[count:]).strip())
        return []

    def _forget(self, link: Link, *parts: str) -> list:
        self._listener.forget(self._to_change(link, _name(parts), self._listing()))
        return []

    def _listing(self) -> list:
        self.end_stream()
        return self._listener.taught()

    def _to_change(self, link: Link, typed: str, listed: list) -> str:
        name = self._meant(typed, [one.name for one in listed])
        if any(one.password and one.name == name for one in listed):
            self._guard(link)
        return name

    def _meant(self, typed: str, names: list[str]) -> str:
        """Return the only name that differs just in case or spacing, or else what was typed."""
        lower = self._settings["lower_case"]  # MicroPython knows the cases of ASCII alone

        def folded(name: str) -> list:
            return "".join([lower.get(letter, letter) for letter in name.lower()]).split()

        alike = [name for name in names if folded(name) == folded(typed)]
        return alike[0] if len(alike) == 1 else typed.strip()

    def _is_lock(self) -> bool:
        """A board is a lock if it has a password, or a pin that only a password may drive."""
        return bool(self._listener.passwords or settings.load()["locks"])

    def _guard_listening(self, link: Link) -> None:
        """Stop the UART from interrupting a lock that starts by listening for passwords."""
        starts_in = self._settings["mode"] or self._listener.recogniser.usual_mode
        if starts_in == VERIFY and self._is_lock():
            self._guard(link)

    def _guard(self, link: Link) -> None:
        if not (link.is_usb or self._settings["uart_passwords"]):
            raise StapesError(
                "the UART may not change passwords or how they are heard: use USB, or flash "
                "with --uart-passwords"
            )

    def _prompt(self, link: Link) -> Callable[[], None]:
        self.end_stream()
        return lambda: link.send(SPEAK)

    def _pause(self, link: Link) -> list:
        self._guard_listening(link)
        self._paused = True
        if not self.streaming_to:
            self._listener.pause()
        return []

    def _listen(self, link: Link) -> list:
        """Reset the recogniser and listen, whatever was using the microphone."""
        self._paused = False
        self.end_stream()
        self._fed_ms = None
        self._listener.pause()
        self._listener.resume()
        return []

    def _level(self, link: Link, choice: str) -> list:
        link.metering = _one_of(choice, ON, OFF) == ON
        return []

    def _sound(self, link: Link, choice: str) -> list:
        choice = _one_of(choice, ON, RAW, OTHER, OFF)
        _need_usb(link)
        self.end_stream()
        self._listener.pause()
        if choice != OFF:
            self._start_stream(link, choice != ON, choice == OTHER)
        return []

    def _start_stream(self, link: Link, raw: bool = False, other_channel: bool = False) -> None:
        """A PC may be slow to read, so a stream gets a ring of the full length."""
        self.streaming_to = link
        microphone = self._listener.microphone
        microphone.speaker = None  # it has been stopped, and its echo gate would leave a gap
        microphone.resize(BUFFER_MS)
        microphone.start(raw, other_channel)

    def _play(self, link: Link, *parts: str) -> list:
        from stapes.sounds import names

        self._guard_listening(link)
        name = self._meant(_name(parts), names())
        self._listener.play(name, wait=False)
        return [name]

    def _sounds(self, link: Link) -> list:
        return _send_names(link, self._listener.sounds)

    def _dictate(self, link: Link, choice: str, *numbers: str) -> list:
        """Repeating `on` with the same numbers changes nothing, so a PC renews its lease by it."""
        choice, options = _one_of(choice, ON, END, OFF), tuple(map(int, numbers))
        _need_usb(link)
        if choice == ON and not link.sealed:
            raise StapesError("seal this command, so that the sound stops if your program does")
        if choice == ON and not (self._dictation and self._dictation.options == options):
            from stapes.dictation import Dictation  # imported only if it is used, to save RAM

            self.end_stream()
            self._dictation = Dictation(self._listener, link, *options)
            self._start_stream(link)
        elif choice == END and self._dictation:
            self._dictation.end()
        elif choice == OFF:
            self.end_stream()
        return [(AWAKE if self._dictation.awake else ASLEEP) if self._dictation else OFF]

    def _feed(self, link: Link, *fields: str) -> list:
        _need_usb(link)
        start, repeats, enter, mode, sensitivity, text = fields
        self.end_stream()
        self._listener.pause()
        self._fed_ms = time.ticks_ms()
        if not self._fed:
            from stapes.feed import Feed

            self._fed = Feed()
        self._fed.tune(mode, sensitivity)
        samples = binascii.a2b_base64(text.encode())
        return self._fed.hear(int(start), int(repeats), int(enter), samples)


def _send_names(link: Link, names: list[str]) -> list:
    for index, name in enumerate(names):
        link.send(NAME, index, printable(name))
    return [len(names)]


def _name(parts: tuple[str, ...]) -> str:
    if not parts:
        raise ValueError
    return " ".join(parts)


def _one_of(choice: str, *choices: str) -> str:
    if choice.lower() not in choices:
        raise ValueError
    return choice.lower()


def _need_usb(link: Link) -> None:
    if not link.is_usb:
        raise StapesError("a UART is too slow for sound: use the board's USB port")
