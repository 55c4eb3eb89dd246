"""The keywords, limits and checksum of the serial protocol. The PC runs this file too.

A line that ends in a checksum is called sealed. Programs seal their lines, and people need not.
"""

import binascii

from micropython import const

PROTOCOL_VERSION = const(1)

# These are the commands. The last line of each reply starts with OK or ERROR and the command's
# name.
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
READ_FROM = const("read")
PATIENCE = const("patience")
DICTATE = const("dictate")
PLAY = const("play")
SOUNDS = const("sounds")

# Each line that the board sends starts with one of these.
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
PLACE = const("place")
VERDICT = const("verdict")
FINISHED = const("finished")
STUCK = const("stuck")
AWAKE = const("awake")
ASLEEP = const("asleep")
PLAYED = const("played")

ON = const("on")
OFF = const("off")
RAW = const("raw")
OTHER = const("other")
END = const("end")

# On USB, a line that has this mark and a number announces that a line of that many bytes follows.
LENGTH = const(b"#")
LINE_BYTES = const(1024)
FEED_SAMPLES = const(360)
MAX_REPEATS = const(50)
ANY_WAKE_WORD = const(-1)
# No more than this of the sound before a wake word is recognised may leave the board.
MOST_LEAD_MS = const(400)
# Whatever a program turned on with sealed commands is turned off this long after its last command.
LEASE_MS = const(10_000)

_SEAL_BYTES = const(10)
_TEXT_BYTES = const(LINE_BYTES - _SEAL_BYTES - 2)  # CR and LF end a line


def fitted(line: bytes) -> bytes:
    """Return the line, cut at a whole character and ended with three dots if it is too long."""
    if len(line) <= _TEXT_BYTES:
        return line
    end = _TEXT_BYTES - 3
    while line[end] & 0xC0 == 0x80:  # this byte continues a UTF-8 character
        end -= 1
    return line[:end] + b"..."


def seal(line: bytes) -> bytes:
    """Return the line with its CRC-32 appended."""
    return line + f" *{binascii.crc32(line):08x}".encode()


def looks_sealed(line: bytes) -> bool:
    return line[-_SEAL_BYTES : 2 - _SEAL_BYTES] == b" *"


def unseal(line: bytes) -> bytes | None:
    """Return the line without its checksum, or None if the checksum is missing or wrong."""
    content = line[:-_SEAL_BYTES]
    return content if seal(content) == line else None
