"""The arena, the ROM's tables and the stages: everything that `abi` does not show a caller."""

from micropython import const

FORMAT_VERSION = const(1)

BANDS = const(16)  # also the width of every frame that the network keeps
POLES = const(17)  # a band is the difference of two neighbouring resonators
CHUNK_SAMPLES = const(8)
FRAME_CHUNKS = const(40)
STEP_FRAMES = const(2)  # the network and the decoder take a step every 40 ms
WINDOW_FRAMES = const(3)  # what the first block sees at each step
MAX_EXPONENT = const(10)
INPUT_SHIFT = const(6)  # the resonators' shared gain is 2^6 in Q14
SUM_SHIFT = const(12)

MAX_INPUT = const(127)  # levels and narrow units are 7 bits
WEIGHT_ZERO = const(8)  # a weight of -8 to 7 is stored as 0 to 15
MAX_ACTIVITY = const(4369)  # 15 * 4369 = 65535: a block's wide units may add up to no more
MAX_OUTPUTS = const(32)
NARROW_SHIFT = const(14)

SCORES_PER_NAT = const(4)
PATH_START = const(96)  # a path's score when it has no evidence either way; 0 is a dead path
SENSITIVITY_STEP = const(2)  # what a step of sensitivity takes off every threshold
CONFIDENCE_STEPS = const(128)  # entries for margins from -64 to 190, in twos

# Byte offsets in the arena, round those of `abi`.
A_NEXT_SET = const(2)  # u8: where the best word leads, until an answer's confidence replaces it
A_STARTED = const(3)  # u8: 0 until the first chunk, then 1
A_FILL = const(4)  # u8: samples in the chunk
A_CHUNKS = const(5)  # u8: chunks in the frame
A_FRAMES = const(6)  # u8: frames in the step
A_EXPONENT = const(7)  # u8: the filters hold their values times 2^exponent
A_PEAK = const(8)  # u16: the OR of this frame's steps from one sample to the next
A_RECENT = const(10)  # 3 i16: the last samples, newest first
A_REFERENCE = const(16)  # u16: the level that the network sees as MAX_INPUT, in 256ths
A_ROOM = const(18)  # u16: the level between words, in 256ths
A_SPEECH = const(20)  # u8: steps of speech in the utterance; 0 between utterances
A_QUIET = const(21)  # u8: steps since the last one of speech
A_AFTER = const(22)  # u8: steps of speech since the best word ended
A_TOP = const(23)  # u8: the best word's score
A_RIVAL = const(24)  # u8: the best score of any other word
A_WAITED = const(29)  # u8: steps since the best word ended
A_TIMER = const(30)  # u16: steps in the active set
A_SCRATCH = const(32)  # 80 bytes, which the three overlays below take in turn
A_POLES = const(112)  # 2 i16 for each resonator: its last two outputs
A_HISTORY = const(180)  # each block's earlier frames, newest first; then a byte for each state

# The scratch while filtering,
A_CHUNK = const(A_SCRATCH)  # 8 i32
A_SUMS = const(A_SCRATCH + 32)  # a u16 for each resonator; the first belongs to no band
# while the network runs,
A_NEW = const(A_SCRATCH)  # a block's newest input, and then its output
A_LANES = const(A_SCRATCH + 16)  # a u16 accumulator for each output
# and while decoding, when A_NEW holds up to 32 features.
A_STATE = const(A_SCRATCH + 32)  # u16: the state being scored
A_STATES = const(A_SCRATCH + 36)  # i32: the active set's SET_STATES
A_THEN = const(A_SCRATCH + 34)  # u8: the stage that `score` hands its result to

# A stage is called as stage(arena, rom, value), and returns the next stage to run plus the value
# for it shifted left by STAGE_BITS. Each is named after its function.
STAGE_BITS = const(5)
S_DONE = const(0)
S_START = const(1)
S_EMPHASISE = const(2)
S_TURN_DOWN = const(3)
S_RESONATE = const(4)
S_MEASURE = const(5)
S_FOLLOW = const(6)
S_MIX = const(7)
S_NARROW = const(8)
S_SCORE = const(9)
S_LISTEN = const(10)
S_GATE = const(11)
S_ADVANCE = const(12)
S_DECIDE = const(13)
S_SPOT = const(14)
S_ANSWER = const(15)
S_TICK = const(16)
S_ENTER = const(17)
S_FORGET = const(18)
S_NEXT_FRAME = const(19)
STAGES = const(20)

# The ROM's fields follow the header. Each is an i32, indexed from the ROM's start.
R_ROM_LIMIT = const(8)  # the budget that the ROM was made for
R_RAM_LIMIT = const(9)
R_BLOCKS = const(10)  # offset of the first block's fields
R_BLOCK_COUNT = const(11)
R_REST = const(12)  # offset of the history that endless silence leaves
R_PATHS = const(13)  # where the history ends in the arena, and the path scores start
R_UNITS = const(14)  # offset of the output units, each an i32 bias and an i8 for each feature
R_UNIT_COUNT = const(15)  # unit 0 tells speech from the rest
R_FEATURES = const(16)
R_SCORE_SHIFT = const(17)
R_SETS = const(18)  # offset of the sets' fields
R_WORDS = const(19)  # offset of the words' rules
R_PAUSE = const(20)  # steps of quiet that end an utterance
R_CONFIDENCE = const(21)  # offset of CONFIDENCE_STEPS u8
R_STAGES = const(22)  # STAGES offsets, each with the Thumb bit set

# Byte offsets of the front end's tables.
T_FILTERS = const(4 * (R_STAGES + STAGES))  # 3 i32 for each resonator: a1 and a2 in Q14, a gain
T_LOGS = const(T_FILTERS + 12 * POLES)  # 32 u8: 12 * log2 of 1 to 2
TABLES_END = const(T_LOGS + 32)

# A block's fields, each an i32. Its weights are in groups of 8 wide units: 8 u16 biases, a u32 of
# their nibbles for each input, then for each of the 8 units a u32 of nibbles for every 8 outputs.
# Nibbles 0 to 7 of a u32 belong to units 0, 2, 4, 6, 1, 3, 5, 7.
B_WEIGHTS = const(0)  # offset
B_GROUPS = const(1)
B_HISTORY = const(2)  # offset in the arena
B_KEPT = const(3)  # earlier frames that it reads
B_OUTPUTS = const(4)
B_GAIN = const(5)  # Q16, from a wide unit's sum to its activity
B_SCALES = const(6)  # offset of, for each output, a u16 scale, a u16 carry and an i32 offset
B_THEN = const(7)  # what `narrow` returns
BLOCK_BYTES = const(32)
BLOCK_OFFSET_BITS = const(12)

# A set's fields, each an i32.
SET_STATES = const(0)  # offset
SET_STATE_COUNT = const(1)
SET_WAIT = const(2)  # steps that spotting waits for a better word
SET_TIMEOUT = const(3)  # steps, or 0 for never
SET_THEN = const(4)  # the set that a time-out leads to
SET_BYTES = const(20)

# A state is a u16 unit, a u8 word, and a u8 with these flags below the set that the word leads to.
STATE_FIRST = const(1)
STATE_LAST = const(2)
STATE_FLAG_BITS = const(2)

# A word's rule: byte offsets.
W_THRESHOLD = const(0)  # u8: the least margin that is accepted, plus THRESHOLD_ZERO
W_SPOT_THRESHOLD = const(1)  # u8: the same, for a word that is not expected
W_LONGEST = const(2)  # u8: steps of speech that it can take
WORD_BYTES = const(3)
THRESHOLD_ZERO = const(64)
