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
BANDS = const(16)
STACK_LIMIT_BYTES = const(256)

MAGIC = b"STAP"
ABI_VERSION = const(2)

# Byte offsets in a ROM's header, which starts with MAGIC.
H_CRC = const(4)  # u32: CRC-32 of every byte from H_SIZE to the ROM's end
H_SIZE = const(8)  # u32: bytes in the ROM
H_FORMAT = const(12)  # u16: how the data sections are laid out
H_ABI = const(14)  # u16: ABI_VERSION of the code that is linked in
H_ENTRY = const(16)  # u32: offset of the entry point, with the Thumb bit set
H_NAMES = const(20)  # u32: offset of the words' names and then the sets': a length byte and UTF-8
H_ARENA_BYTES = const(24)  # u16: a multiple of 4
H_WORDS = const(26)  # u16: trained words; taught ones are numbered on from them
H_SETS = const(28)  # u16
H_MODE = const(30)  # u16: the mode that the ROM listens in unless told otherwise
H_TEMPLATES = const(32)  # u32: offset of the table of templates, or 0 if nothing can be taught
H_TABLE_BYTES = const(36)  # u16: the most that the table may take, for the budget to hold
H_TAUGHT_WORDS = const(38)  # u8: how many can be taught
H_PASSWORDS = const(39)  # u8
H_SYMBOLS = const(40)  # u32: offset of a u16 length and JSON that names what sentences hold, or 0
H_FRONT_END = const(44)  # u32: the identity of the front end that the network was trained for
H_FILTERBANK = const(48)  # u32: that of its filterbank alone, which is all that a take depends on
HEADER_BYTES = const(52)

# No ROM is longer than this. Its table of templates lies this far from its start, which on a board
# is in flash sectors of its own.
MAX_ROM_BYTES = const(0x20000)

# Byte offsets in the arena.
A_EVENT = const(0)  # u8: one of EVENT_*
A_BEST = const(1)  # u8: index of the nearest word
A_CONFIDENCE = const(2)  # u8: the chance that it was that word, in 255ths
A_SPEECH = const(20)  # u8: 40 ms steps of speech in the utterance; 0 between utterances
A_SET = const(25)  # u8: index of the active set; a reset makes it the first

# What a caller may read of the scratch and the paths.
A_PAYLOAD = const(32)  # 80 u8: what an event has to say besides
A_TEMPLATE = const(228)  # TEMPLATE_WORDS u32: a word's frames, or a password's latest two
A_SPEAKER = const(300)  # SPEAKER_WORDS u32: a password's voice so far

# The caller may write these between calls.
A_ENTER = const(26)  # u8: 1 more than the index of a set to make active, within 40 ms
A_MODE = const(27)  # u8: one of MODE_*, or 0 for the ROM's own
A_SENSITIVITY = const(28)  # i8: within MAX_SENSITIVITY of 0; higher hears more, rightly or wrongly
A_TAUGHT_WORD = const(28)  # u8: while teaching, the index that the word has, or is about to have

MAX_SENSITIVITY = const(10)

MODE_WORD = const(1)  # one event for each utterance between pauses
MODE_SPOT = const(2)  # an event for each word, wherever it is said, and none for anything else
# The rest are only for a ROM that can be taught, and the odd ones for one that holds passwords.
MODE_VERIFY = const(3)  # an event for each saying; A_CONFIDENCE is how close it was, and no chance
MODE_TEACH = const(4)  # EVENT_ENERGIES for each frame, and EVENT_TAKE for each utterance
MODE_ENROLL = const(5)
MODE_REMAKE_WORD = const(6)  # no events: all speech since the reset is one saying
MODE_REMAKE_PASSWORD = const(7)

EVENT_NONE = const(0)
EVENT_WORD = const(1)
EVENT_NO_MATCH = const(2)
# A_PAYLOAD has a frame's BANDS levels, and the next call starts by hearing them. So a caller can
# play levels that it kept: reset, give 8 samples of silence, and then for each frame write the
# levels and this event, and call with no samples.
EVENT_ENERGIES = const(3)
EVENT_TAKE = const(4)  # A_CONFIDENCE is one of TAKE_*
EVENT_TIMEOUT = const(5)  # a set's time ran out, and A_SET is the set that this led to
# A later release may add kinds of event. A caller ignores any that it does not know.

TAKE_GOOD = const(0)
TAKE_QUIET = const(1)
TAKE_LOUD = const(2)
TAKE_NOISY = const(3)
TAKE_LONG = const(4)
TAKE_UNLIKE = const(5)  # the pupil's earlier takes
TAKE_ALIKE = const(6)  # and A_BEST is the word that it is too like

# The table of templates is its owner's to write, to check and to keep anywhere. The engine reads
# records from H_TEMPLATES up to one whose word is NO_WORD, as erased flash is. A word's records
# lie together. Each is four bytes and then a template. A word's is the first A_SPEECH u32 of
# A_TEMPLATE. A password's is A_SPEAKER, and then A_TEMPLATE's first two as they were each time that
# A_SPEECH rose.
RECORD_WORD = const(0)  # index
RECORD_SET = const(1)  # index of the set that listens for it, or PASSWORD_SET
RECORD_LENGTH = const(2)  # u32 in the template
RECORD_MARK = const(3)  # always 255, which no byte of a template is
NO_WORD = const(255)
PASSWORD_SET = const(255)
TEMPLATE_WORDS = const(22)
SPEAKER_WORDS = const(4)
PASSWORD_STEPS = const(125)  # the most that a record has room for

# When the event is about a grammar's sentence, A_PAYLOAD has a count of words and then each word's
# index in the symbol table. Then come a count of records and the records, which are the sentence's
# values in order. Each is a u32: from the top, 1 more than the index of its slot's name in the
# symbol table, its kind, a bit that joins it to the record before, and a number.
P_WORDS = const(0)
P_SLOT_COUNT = const(19)
P_SLOTS = const(20)
MAX_SENTENCE_WORDS = const(18)
MAX_SLOTS = const(15)
VALUE_BITS = const(24)
KIND_BITS = const(3)
SLOT_SHIFT = const(VALUE_BITS + KIND_BITS)
JOINED_BIT = const(VALUE_BITS - 1)  # set in text that continues the text of the record before

# What a record's number means.
KIND_GROUP = const(0)  # the value is the slots so far that are nested this deep
KIND_NUMBER = const(1)
KIND_HUNDREDTHS = const(2)
KIND_TIME = const(3)  # the hour, above a byte of minutes
KIND_CONSTANT = const(4)  # an index in the symbol table's constants
KIND_CHARACTER = const(5)  # a code point; joined characters have nothing between them
KIND_WORD = const(6)  # an index in the symbol table's words; joined words have a space between
KIND_TEXT = const(7)  # a constant that is text, and that joins as a word does
