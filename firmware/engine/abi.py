"""The binary interface of a ROM: its header, its entry point, its events and its templates.

A ROM is position-independent and starts on a 4-byte boundary. All numbers are little-endian. Its
only entry point is a Thumb function:

    used = entry(arena, rom, samples, count)

`samples` points at `count` signed 16-bit samples. The call returns the number that it used, either
when it has used them all or as soon as it has an event. The event stays in the arena until the next
call.

The arena is the block of RAM, owned by the caller, that holds all of the recogniser's state. It
starts on a 4-byte boundary, and filling it with zeros resets the recogniser.

The front end makes a frame of log filterbank energies every 20 ms. The network and the decoder run
once for every two frames, which is called a step. A set is a group of words that are listened for
together, and one set is active at a time.
"""

from micropython import const

SAMPLE_RATE = const(16000)  # in Hz
FRAME_SAMPLES = const(320)  # 20 ms
BANDS = const(16)  # the number of filterbank bands, and so of log energies in a frame
STACK_LIMIT_BYTES = const(256)  # the most stack that a call of the entry point may use

MAGIC = b"STAP"
ABI_VERSION = const(2)

# These are byte offsets in a ROM's header, which starts with MAGIC.

H_CRC = const(4)  # u32: the CRC-32 of every byte from H_SIZE to the end of the ROM
H_SIZE = const(8)  # u32: the length of the ROM in bytes
H_FORMAT = const(12)  # u16: the version of the format in which the data sections are laid out
H_ABI = const(14)  # u16: the ABI_VERSION of the code that is linked in
H_ENTRY = const(16)  # u32: the offset of the entry point, with the Thumb bit set
# u32: the offset of the names, first of the words and then of the sets. Each is a length byte
# followed by UTF-8.
H_NAMES = const(20)
H_ARENA_BYTES = const(24)  # u16: the size of the arena, which is a multiple of 4
H_WORDS = const(26)  # u16: the number of trained words. Taught words have the next indexes
H_SETS = const(28)  # u16: the number of sets
H_MODE = const(30)  # u8: the mode that the ROM listens in while A_MODE is 0
H_STORY = const(31)  # u8: a quarter of the offset of the story's fields, or 0 if it has no story
H_TEMPLATES = const(32)  # u32: the offset of the table of templates, or 0 if the ROM has none
H_TABLE_BYTES = const(36)  # u16: the size of the largest table that fits the ROM's budget
H_TAUGHT_WORDS = const(38)  # u8: the most words that can be taught
H_PASSWORDS = const(39)  # u8: the most passwords that can be enrolled
# u32: the offset of a grammar's symbol table, which is a u16 length followed by JSON, or 0 if the
# ROM has no grammar.
H_SYMBOLS = const(40)
H_FRONT_END = const(44)  # u32: the identity of the front end that the network was trained for
# u32: the identity of the filterbank alone, which is the only part of the front end that a stored
# take depends on.
H_FILTERBANK = const(48)
HEADER_BYTES = const(52)

# No ROM is longer than this. The table of templates lies this far from the start of the ROM, so
# that on a board it has flash sectors of its own.
MAX_ROM_BYTES = const(0x20000)

# These are the byte offsets in the arena of the fields that a caller reads after a call.

A_EVENT = const(0)  # u8: the event that ended the call, which is one of the EVENT_ constants
A_BEST = const(1)  # u8: the index of the word with the best score
A_CONFIDENCE = const(2)  # u8: the probability that the best word was spoken, in 255ths
A_SPEECH = const(20)  # u8: the number of steps of speech in the utterance, or 0 between utterances
A_SET = const(25)  # u8: the index of the active set, which is 0 after a reset

# A caller may also read these fields, which share their bytes with the scratch area or the tokens.

A_PAYLOAD = const(32)  # 80 u8: the data of an event, which is a sentence or a frame of log energies
# TEMPLATE_FRAMES u32: the embeddings of a word's steps, or the two embeddings of a password's
# latest step.
A_TEMPLATE = const(228)
A_SPEAKER = const(300)  # SPEAKER_U32S u32: the speaker embedding, averaged over the password so far

# A caller may write these fields between calls.

# u8: a request to change sets, as the new set's index plus 1. The engine acts on it within 40 ms,
# and clears it.
A_ENTER = const(26)
A_MODE = const(27)  # u8: the requested mode, which is a MODE_ constant, or 0 for the ROM's own
# i8: the sensitivity, within MAX_SENSITIVITY of 0. A higher value gives fewer misses and more false
# accepts.
A_SENSITIVITY = const(28)
# u8: while teaching, the index of the word being taught, or NO_WORD if it has none yet.
A_TAUGHT_WORD = const(28)

# In a ROM that holds a story, a caller may also write the first two of these, and read the third.

# u16: a request to follow the reader from another word, as that word's index plus 1. The engine
# acts on it within 40 ms, and clears it.
A_READ_FROM = const(30)
# u8: the time without progress after which the reader is stuck, in units of PATIENCE_UNIT_MS, or 0
# for USUAL_PATIENCE.
A_PATIENCE = const(24)
A_PLACE = const(212)  # u16: the index of the word that the reader is saying, or is about to say

PATIENCE_UNIT_MS = const(200)
USUAL_PATIENCE = const(20)
MAX_SENSITIVITY = const(10)

MODE_WORD = const(1)  # gives one event for each utterance between pauses
MODE_SPOT = const(2)  # gives an event for each word, wherever it is said, and ignores other sound

# The remaining modes need a ROM that can be taught, and the odd-numbered ones need one that holds
# passwords.

# Checks each utterance against the passwords, and gives one event for it. A_CONFIDENCE is then a
# score, and not a probability.
MODE_VERIFY = const(3)
MODE_TEACH = const(4)  # gives EVENT_ENERGIES for each frame, and EVENT_TAKE for each utterance
MODE_ENROLL = const(5)  # does for a password what MODE_TEACH does for a word
# Makes a word's template from a stored take. There are no events, and all speech since the reset
# counts as one utterance.
MODE_REMAKE_WORD = const(6)
MODE_REMAKE_PASSWORD = const(7)  # does the same for a password

EVENT_NONE = const(0)  # the call used all of its samples and has nothing to report
EVENT_WORD = const(1)  # the word, sentence or password in A_BEST was recognised
EVENT_NO_MATCH = const(2)  # an utterance ended and was rejected
# A_PAYLOAD holds the BANDS log filterbank energies of a frame, and the next call starts by
# processing them. A caller can therefore replay energies that it has stored. It resets the arena
# and passes 8 samples of silence. Then, for each frame, it writes the energies and this event into
# the arena and calls with no samples.
EVENT_ENERGIES = const(3)
EVENT_TAKE = const(4)  # a take has ended, and A_CONFIDENCE holds one of the TAKE_ verdicts
EVENT_TIMEOUT = const(5)  # the active set timed out, and A_SET is the set that followed it
# A ROM that holds a story gives only the following events. In each, A_BEST and A_CONFIDENCE are the
# high and low bytes of a number that has a word's index above VERDICT_BITS for a verdict.
EVENT_PLACE = const(6)  # the reader is at this word; it is reported every 200 ms
# The word has this verdict. Words get theirs in order, and a word that the reader corrects gets a
# second one, which is always VERDICT_READ.
EVENT_VERDICT = const(7)
EVENT_FINISHED = const(8)  # every word of the sentence that ends with this word has a verdict
EVENT_STUCK = const(9)  # the reader has made no progress for A_PATIENCE, and is stuck on this word
# A later release may add kinds of event, so a caller must ignore any that it does not know.

# These are the verdicts on a take, which is one recording of a taught word or password.
TAKE_GOOD = const(0)
TAKE_QUIET = const(1)
TAKE_LOUD = const(2)  # too much of it was near full scale
TAKE_NOISY = const(3)  # it was too little above the noise floor
TAKE_LONG = const(4)
TAKE_UNLIKE = const(5)  # it does not resemble the earlier takes of the word being taught
TAKE_ALIKE = const(6)  # it is too similar to another word, whose index is in A_BEST

# The caller writes the table of templates, checks it, and decides where to keep it. The engine
# reads records from the offset in H_TEMPLATES until it meets one whose word is NO_WORD, as it is in
# erased flash. The records of one word must be adjacent.
#
# A record is the four bytes below, followed by a template. A word's template is the first A_SPEECH
# u32 of A_TEMPLATE, up to TEMPLATE_FRAMES. A password's template is A_SPEAKER, followed by the
# first two u32 of A_TEMPLATE as they were each time that A_SPEECH rose.
RECORD_WORD = const(0)  # the index of the word or password
RECORD_SET = const(1)  # the index of the set that listens for it, or PASSWORD_SET
RECORD_LENGTH = const(2)  # the length of the template, in u32
RECORD_MARK = const(3)  # always 255, a value that no byte of a template has
NO_WORD = const(255)
PASSWORD_SET = const(255)
TEMPLATE_FRAMES = const(22)  # the most frames in a word's template, each of which is a u32
SPEAKER_U32S = const(4)  # the length of a speaker embedding, in u32
PASSWORD_STEPS = const(125)  # the most steps of a password that a record has room for

# When an event is about a sentence of a grammar, A_PAYLOAD holds the sentence at these byte
# offsets. Its slots' values are given in order, as records of one u32 each. From the top bit down,
# a record has the index of its slot's name in the symbol table plus 1, its kind, a bit that joins
# it to the record before, a doubt, and a number.
#
# u8: the number of words. Each word's u8 index in the symbol table follows. An entry there also has
# any words that must come next, with a tab before each.
P_WORDS = const(0)
P_SLOT_COUNT = const(19)  # u8: the number of records
P_SLOTS = const(20)  # the first record
MAX_SENTENCE_WORDS = const(18)
MAX_SLOTS = const(15)
NUMBER_BITS = const(20)
DOUBT_BITS = const(3)
WORST_DOUBT = const((1 << DOUBT_BITS) - 1)
VALUE_BITS = const(24)  # the width of the number together with the doubt and the joining bit
KIND_BITS = const(3)
SLOT_SHIFT = const(VALUE_BITS + KIND_BITS)
JOINED_BIT = const(VALUE_BITS - 1)  # set in text that continues the text of the record before

# A record's kind says what its number means.
KIND_GROUP = const(0)  # a nesting depth; the value is the group of slots so far at that depth
KIND_NUMBER = const(1)  # a whole number
KIND_HUNDREDTHS = const(2)  # a decimal number, times 100
KIND_TIME = const(3)  # a time of day, as the hour times 256 plus the minute
KIND_CONSTANT = const(4)  # an index in the symbol table's constants
KIND_CHARACTER = const(5)  # a code point; joined characters have nothing between them
KIND_WORD = const(6)  # an index in the symbol table's words; joined words have a space between
KIND_TEXT = const(7)  # the index of a constant that is text, which joins as a word does

# These are the verdicts on a word of a story.
VERDICT_UNREACHED = const(0)
VERDICT_SKIPPED = const(1)
VERDICT_MISREAD = const(2)
VERDICT_READ = const(3)
VERDICT_BITS = const(2)
VERDICT_MASK = const((1 << VERDICT_BITS) - 1)

# These are the indexes of the first of a story's fields, each of which is an i32.
Y_WORDS = const(0)  # the number of words, counting every occurrence
# The offset of the text. Each word is UTF-8 and ends with a 0. It has its punctuation and the space
# or line break after it, so the words joined together are the story.
Y_TEXT = const(1)
Y_STARTS = const(2)  # the offset of a u16 for each word and one more, which locates it in the text
Y_FLAGS = const(3)  # the offset of a u8 for each word, which holds the following flags
ENDS_SENTENCE = const(1)
SMALL_WORD = const(2)  # a word such as "the", which a coach lets go
MAX_STORY_WORDS = const((1 << 16 - VERDICT_BITS) - 1)
