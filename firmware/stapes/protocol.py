"""The voice module's words and limits. The PC reads this file too."""

import binascii

from micropython import const

PROTOCOL_VERSION = const(1)

# Commands. Each gets one reply, last, that starts with OK or ERROR and the command's name.
HELP = const("help")
INFO = const("info")
WORDS = const("words")
SETS = const("sets")
SET = const("set")
MODE = const("mode")
SENSITIVITY = const("sensitivity")
PAUSE = const("pause")
LISTEN = const("listen")
LEVEL = const("level")
SOUND = const("sound")
FEED = const("feed")
PING = const("ping")
STRICTNESS_COMMAND = const("strictness")
TEACH = const("teach")
ENROLL = const("enroll")
VERIFY_COMMAND = const("verify")
TAUGHT = const("taught")
RENAME = const("rename")
FORGET = const("forget")

# What the board's lines start with.
OK = const("ok")
ERROR = const("error")
READY = const("ready")
WORD = const("word")
SENTENCE = const("sentence")
NO_MATCH = const("nomatch")
TIMEOUT = const("timeout")
EVENT = const("event")
NAME = const("name")
SAMPLES = const("samples")
OVERRUN = const("overrun")
DROPPED = const("dropped")
PEAK = const("peak")
SPEAK = const("speak")
ENTRY = const("entry")
CHANGED = const("changed")
WARNING = const("warning")

ON = const("on")
OFF = const("off")
RAW = const("raw")
OTHER = const("other")

# On USB, a line of this and a number says that a line of so many bytes follows.
LENGTH = const(b"#")
LINE_BYTES = const(1024)
FEED_SAMPLES = const(360)
MAX_REPEATS = const(50)
# What a program turned on with sealed commands ends this long after its last one.
LEASE_MS = const(10_000)

_SEAL_BYTES = const(10)
_TEXT_BYTES = const(LINE_BYTES - _SEAL_BYTES - 2)  # CR and LF end a line


def fitted(line: bytes) -> bytes:
    """The line or, if that is too long to send, its first whole letters and three dots."""
    if len(line) <= _TEXT_BYTES:
        return line
    end = _TEXT_BYTES - 3
    while line[end] & 0xC0 == 0x80:  # this byte continues a letter of UTF-8
        end -= 1
    return line[:end] + b"..."


def seal(line: bytes) -> bytes:
    """The line with its checksum."""
    return line + f" *{binascii.crc32(line):08x}".encode()


def looks_sealed(line: bytes) -> bool:
    return line[-_SEAL_BYTES : 2 - _SEAL_BYTES] == b" *"


def unseal(line: bytes) -> bytes | None:
    """The line without its checksum, or None if that is missing or wrong."""
    content = line[:-_SEAL_BYTES]
    return content if seal(content) == line else None
