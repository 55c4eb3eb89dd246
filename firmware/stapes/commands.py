"""What each command of the voice module does."""

import binascii
import time

from micropython import const

from stapes.errors import StapesError
from stapes.feed import Feed
from stapes.link import Link
from stapes.listener import Listener
from stapes.protocol import (
    FEED,
    HELP,
    INFO,
    LEVEL,
    LISTEN,
    NAME,
    OFF,
    ON,
    OTHER,
    PAUSE,
    PING,
    PROTOCOL_VERSION,
    RAW,
    SOUND,
    WORDS,
)

_FEED_QUIET_MS = const(2000)


class Commands:
    """A handler takes the link and the command's arguments, and returns its reply's fields.

    It raises ValueError or TypeError for wrong arguments, and StapesError to refuse.
    """

    def __init__(self, listener: Listener, settings: dict) -> None:
        self.streaming_to: Link | None = None
        self.table = {
            HELP: (self._help, ""),
            INFO: (self._info, ""),
            WORDS: (self._words, ""),
            PAUSE: (self._pause, ""),
            LISTEN: (self._listen, ""),
            LEVEL: (self._level, "on|off"),
            SOUND: (self._sound, "on|raw|other|off"),
            FEED: (self._feed, "START REPEATS BASE64"),
            PING: (self._ping, ""),
        }
        self._listener = listener
        self._settings = settings
        self._paused = False
        self._fed: Feed | None = None
        self._fed_ms = None

    def release(self, link: Link) -> None:
        """End what a program that has gone had turned on."""
        link.sealed = link.metering = False
        if self.streaming_to is link:
            self._sound(link, OFF)

    def resume_if_free(self) -> None:
        """Listen, unless a command has the microphone or the processor."""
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
            ("rom", f"{listener.recogniser.crc:08x}"),
            ("microphone", wiring["part"]),
            ("channel", "right" if wiring.get("right") else "left"),
            ("gain_db", 6 * wiring["gain_steps"]),
            ("listening", int(listener.listening)),
            ("overruns", listener.overruns),
            ("lost", listener.lost_samples),
        )
        return [f"{name}={value}" for name, value in facts]

    def _words(self, link: Link) -> list:
        for index, word in enumerate(self._listener.words):
            link.send(NAME, index, printable(word))
        return [len(self._listener.words)]

    def _pause(self, link: Link) -> list:
        self._paused = True
        if not self.streaming_to:
            self._listener.pause()
        return []

    def _listen(self, link: Link) -> list:
        """Listen from a reset, whatever went before."""
        self._paused = False
        self.streaming_to = self._fed_ms = None
        self._listener.pause()
        self._listener.resume()
        return []

    def _level(self, link: Link, choice: str) -> list:
        link.metering = _one_of(choice, ON, OFF) == ON
        return []

    def _sound(self, link: Link, choice: str) -> list:
        choice = _one_of(choice, ON, RAW, OTHER, OFF)
        _need_usb(link)
        self._listener.pause()
        self.streaming_to = None if choice == OFF else link
        if self.streaming_to:
            self._listener.microphone.start(raw=choice != ON, other_channel=choice == OTHER)
        return []

    def _feed(self, link: Link, start: str, repeats: str, samples: str) -> list:
        _need_usb(link)
        self.streaming_to = None
        self._listener.pause()
        self._fed_ms = time.ticks_ms()
        self._fed = self._fed or Feed()
        return self._fed.hear(int(start), int(repeats), binascii.a2b_base64(samples.encode()))


def printable(word: str) -> str:
    """A word's name with nothing in it that would end a line."""
    return "".join([" " if letter < " " else letter for letter in word])


def _one_of(choice: str, *choices: str) -> str:
    if choice.lower() not in choices:
        raise ValueError
    return choice.lower()


def _need_usb(link: Link) -> None:
    if not link.is_usb:
        raise StapesError("a UART is too slow for sound: use the board's USB port")
