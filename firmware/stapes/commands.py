"""The handlers of the voice module's serial commands."""

import binascii
import time
from collections.abc import Callable
from typing import Any

from micropython import const

from stapes import settings
from stapes.errors import StapesError
from stapes.feed import Feed
from stapes.link import Link
from stapes.listener import Listener
from stapes.protocol import (
    ASLEEP,
    AWAKE,
    DICTATE,
    END,
    ENROLL,
    ENTRY,
    FEED,
    FORGET,
    HELP,
    INFO,
    LEVEL,
    LISTEN,
    MODE,
    NAME,
    OFF,
    ON,
    OTHER,
    PATIENCE,
    PAUSE,
    PING,
    PROTOCOL_VERSION,
    RAW,
    READ_FROM,
    RENAME,
    SENSITIVITY,
    SET,
    SETS,
    SOUND,
    SPEAK,
    STRICTNESS_COMMAND,
    TAUGHT,
    TEACH,
    VERIFY_COMMAND,
    WORDS,
)
from stapes.tuning import VERIFY

_FEED_QUIET_MS = const(2000)


class Commands:
    """Holds the table of commands, and the state that they change.

    A handler takes the link and the command's arguments, and returns the fields of its reply. It
    raises ValueError or TypeError for wrong arguments, and StapesError to refuse. Anyone who has
    the USB port can flash the board, so only the UART is barred from changing passwords.
    """

    def __init__(self, listener: Listener, stored: dict) -> None:
        self.streaming_to: Link | None = None
        self.dictation: Any = None  # while there is one, it decides what is streamed
        self.table = {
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
            PING: (self._ping, ""),
        }
        self._listener = listener
        self._settings = stored
        self._paused = False
        self._fed: Feed | None = None
        self._fed_ms = None

    def release(self, link: Link) -> None:
        """Turn off whatever a program had turned on over this link, now that it has gone."""
        link.sealed = link.metering = False
        if self.streaming_to is link:
            self._sound(link, OFF)

    def end_stream(self) -> None:
        """Send no more sound, whether `sound` or `dictate` asked for it."""
        dictation, self.dictation, self.streaming_to = self.dictation, None, None
        if dictation:
            dictation.close()

    def end_feed(self) -> None:
        """Discard the feed's recogniser, whose tokens may point into a table that has changed."""
        self._fed = None

    def resume_if_free(self) -> None:
        """Resume listening, unless a command is using the microphone or the processor."""
        fed_ms = self._fed_ms
        if fed_ms is not None and time.ticks_diff(time.ticks_ms(), fed_ms) > _FEED_QUIET_MS:
            self._fed_ms = None
        if not (self._paused or self.streaming_to or self._fed_ms is not None):
            self._listener.resume()

    def _help(self, link: Link) -> list:
        return sorted(self.table)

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
        return [self._listener.recogniser.place]

    def _patience(self, link: Link, seconds: str = "") -> list:
        if seconds:
            self._listener.set_patience(float(seconds))
        return [f"{self._listener.recogniser.patience:.1f}"]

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
            self.streaming_to = link
            self._listener.microphone.start(raw=choice != ON, other_channel=choice == OTHER)
        return []

    def _dictate(self, link: Link, choice: str, *numbers: str) -> list:
        """Repeating `on` with the same numbers changes nothing, so a PC renews its lease by it."""
        choice, options = _one_of(choice, ON, END, OFF), tuple(map(int, numbers))
        _need_usb(link)
        if choice == ON and not link.sealed:
            raise StapesError("seal this command, so that the sound stops if your program does")
        if choice == ON and not (self.dictation and self.dictation.options == options):
            from stapes.dictation import Dictation  # imported only if it is used, to save RAM

            self.end_stream()
            self.dictation = Dictation(self._listener, link, *options)
            self.streaming_to = link
        elif choice == END and self.dictation:
            self.dictation.end()
        elif choice == OFF:
            self.end_stream()
        return [(AWAKE if self.dictation.awake else ASLEEP) if self.dictation else OFF]

    def _feed(self, link: Link, *fields: str) -> list:
        _need_usb(link)
        start, repeats, enter, mode, sensitivity, text = fields
        self.end_stream()
        self._listener.pause()
        self._fed_ms = time.ticks_ms()
        self._fed = self._fed or Feed()
        if mode == VERIFY:
            self._fed.recogniser.tune(mode, None, sensitivity)
        else:
            self._fed.recogniser.tune(mode, int(sensitivity))
        samples = binascii.a2b_base64(text.encode())
        return self._fed.hear(int(start), int(repeats), int(enter), samples)


def printable(word: str) -> str:
    """Replace the control characters in a name with spaces, so that it cannot end a line."""
    return "".join([" " if letter < " " else letter for letter in word])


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
