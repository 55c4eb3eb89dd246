"""What a caller of a ROM needs to know: its header, its entry point and its events.

A ROM is position-independent and starts on a 4-byte boundary. Numbers are little-endian. Its one
entry point is a Thumb function:

    used = entry(arena, rom, samples, count)

`samples` points at `count` signed 16-bit samples. The call returns when it has used them all, or
as soon as it has an event, which stays in the arena until the next call. The arena starts on a
4-byte boundary, and filling it with zeros resets the recogniser.
"""

from micropython import const

SAMPLE_RATE = const(16000)
FRAME_SAMPLES = const(320)
STACK_LIMIT_BYTES = const(256)

MAGIC = b"STAP"
ABI_VERSION = const(1)

# Byte offsets in a ROM's header, which starts with MAGIC.
H_CRC = const(4)  # u32: CRC-32 of every byte from H_SIZE to the ROM's end
H_SIZE = const(8)  # u32: bytes in the ROM
H_FORMAT = const(12)  # u16: how the data sections are laid out
H_ABI = const(14)  # u16: ABI_VERSION of the code that is linked in
H_ENTRY = const(16)  # u32: offset of the entry point, with the Thumb bit set
H_NAMES = const(20)  # u32: offset of the words' names and then the sets': a length byte and UTF-8
H_ARENA_BYTES = const(24)  # u16: a multiple of 4
H_WORDS = const(26)  # u16
H_SETS = const(28)  # u16
H_MODE = const(30)  # u16: the mode that the ROM listens in unless told otherwise
HEADER_BYTES = const(32)

# Byte offsets in the arena.
A_EVENT = const(0)  # u8: one of EVENT_*
A_BEST = const(1)  # u8: index of the nearest word
A_CONFIDENCE = const(2)  # u8: the chance that it was that word, in 255ths
A_SET = const(25)  # u8: index of the active set; a reset makes it the first

# The caller may write these between calls.
A_ENTER = const(26)  # u8: 1 more than the index of a set to make active, within 40 ms
A_MODE = const(27)  # u8: one of MODE_*, or 0 for the ROM's own
A_SENSITIVITY = const(28)  # i8, within MAX_SENSITIVITY of 0: higher hears more, rightly or wrongly

MAX_SENSITIVITY = const(10)

MODE_WORD = const(1)  # one event for each utterance between pauses
MODE_SPOT = const(2)  # an event for each word, wherever it is said, and none for anything else

EVENT_NONE = const(0)
EVENT_WORD = const(1)
EVENT_NO_MATCH = const(2)
