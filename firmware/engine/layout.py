"""The arena, the ROM's tables and the stages: everything that `abi` does not show a caller."""

from micropython import const

from .abi import *

FORMAT_VERSION = const(2)

POLES = const(17)  # a band is the difference of two neighbouring resonators
CHUNK_SAMPLES = const(8)
FRAME_CHUNKS = const(40)
STEP_FRAMES = const(2)  # the network and the decoder take a step every 40 ms
WINDOW_FRAMES = const(3)  # what the first block sees at each step
MAX_EXPONENT = const(10)
INPUT_SHIFT = const(6)  # the resonators' shared gain is 2^6 in Q14
SUM_SHIFT = const(12)
DITHER_STEP = const(157)

# Levels are in steps of 0.5 dB, which is 12 to an octave.
ENERGY_OFFSET = const(52)
RELEASE_Q8 = const(96)  # the reference sinks 9 dB a second
ROOM_RISE = const(4)
ROOM_HEADROOM = const(40)

# The TDNN's kernels read their input one frame of this many bytes at a time. A frame of each of
# the three kinds of input must have that width, and the linker checks that it does.
KERNEL_WIDTH = const(16)
BOTTLENECK_WIDTH = const(16)  # the outputs of every block but the last
MATCHER_INPUTS = const(16)  # the inputs of the match network
MAX_INPUT = const(127)  # levels and narrow units are 7 bits
WEIGHT_ZERO = const(8)  # a weight of -8 to 7 is stored as 0 to 15
MAX_ACTIVATION = const(4369)  # 15 * 4369 = 65535: a block's wide units may add up to no more
MAX_OUTPUTS = const(32)
BOTTLENECK_SHIFT = const(14)

SCORES_PER_NAT = const(4)
PATH_START = const(96)  # a path's score when it has no evidence either way; 0 is a dead path
SKIP_COST = const(2)
IGNORING_COST = const(2 * SCORES_PER_NAT)  # of a step of speech, to a path that waits at a node
SENSITIVITY_STEP = const(2)  # what a step of sensitivity takes off every threshold
CONFIDENCE_STEPS = const(128)  # entries for margins from -64 to 190, in twos

# A template's frame is a nibble from each sketch unit, and a password's voice a byte from each
# voice unit. After unit 0, which tells speech from other sound, come the sketch units for words,
# those for passwords, and the voice units.
EMBEDDING_UNITS = const(8)
MAX_EMBEDDING = const(14)
SPEAKER_UNITS = const(4 * SPEAKER_WORDS)
# Two frames cost the square of their nibbles' distance, shifted right, and no more than this.
COST_SHIFT = const(4)
MAX_COST = const(127)
DETOUR_COST = const(4)  # for warping time by a frame
MATCH_ZERO = const(64)  # a match network's first output at even odds
RECIPROCALS = const(64)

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
A_ROOM = const(18)  # u8: the level between words
A_ACTIVE_MODE = const(19)  # u8: the mode that the paths are laid out for
A_SILENCE = const(21)  # u8: steps since the last one of speech
A_TRAILING = const(22)  # u8: steps of speech since the best word ended
A_ROOM_MEAN = const(22)  # u8: between utterances, twice the room's mean level, modulo 256
A_BEST_SCORE = const(23)  # u8: the best word's score
A_RIVAL_SCORE = const(24)  # u8: the best score of any other word
A_WAITED = const(29)  # u8: steps since the best word ended, or between utterances since a sound
A_TIMER = const(30)  # u16: steps in the active set
A_SCRATCH = const(32)  # 80 u8: scratch, which is put to the uses below in turn
A_POLES = const(112)  # 2*POLES i16: each resonator's last two outputs
A_HISTORY = const(180)  # 2*BANDS u8: the first block's two earlier frames, newest first
A_PATHS = const(212)  # rest: tokens and links, or an utterance; then later blocks' earlier frames

# The scratch, while filtering.
A_CHUNK = const(A_SCRATCH)  # CHUNK_SAMPLES i32: samples, and then the resonators' input
A_SUMS = const(A_SCRATCH + 32)  # POLES u16: each band's sum, after one that belongs to no band
A_CLIPPED = const(A_SUMS + 2 * POLES)  # u16: chunks that ended near full scale

# The scratch, while the network runs.
A_NEW = const(A_SCRATCH)  # KERNEL_WIDTH u8: a block's newest input, and then its output
A_LANES = const(A_SCRATCH + 16)  # MAX_OUTPUTS u16: an accumulator for each output

# The scratch, while decoding. It starts with the last block's outputs.
A_RETURN = const(A_SCRATCH + 32)  # i32: what `offer_token` returns
A_PATH = const(A_SCRATCH + 36)  # i32: the score of the path on offer, less this step's
A_TOKEN = const(A_SCRATCH + 40)  # u32: the token that is being extended
A_OPENING = const(A_SCRATCH + 44)  # i32: the score of a path that starts at this step
A_PROBE = const(A_SCRATCH + 48)  # u32: the frame that `frame_distances` compares others with
A_THEN = const(A_SCRATCH + 52)  # u8: the stage that is handed the next score or frame distance
A_COUNT = const(A_SCRATCH + 53)  # u8: frames for `frame_distances`
A_FROM = const(A_SCRATCH + 54)  # u16: where in the arena they are
A_COSTS = const(A_SCRATCH + 56)  # u8: the first one's cost; any others follow
A_CURSOR = const(A_SCRATCH + 58)  # u16: tokens in lower states are still to be extended
A_TO = const(A_SCRATCH + 60)  # u16: the state of the path on offer
A_LINK = const(A_SCRATCH + 62)  # u8: its link
A_HIGHEST = const(A_SCRATCH + 63)  # u8: the best score of this step
A_FLOOR = const(A_SCRATCH + 64)  # u8: a path must score above this to live
A_CEILING = const(A_SCRATCH + 65)  # u8: and is held down to this
A_INDEX = const(A_SCRATCH + 66)  # u16: a loop's counter, or the word that a template ends
A_FRAME = const(A_SCRATCH + 68)  # 2 u32: this step as a word's frame, and as a password's

# The scratch, while an utterance is matched with a template. That uses A_PROBE to A_COSTS too.
A_ROW = const(A_SCRATCH)  # TEMPLATE_WORDS+1 u16: the least cost so far, up to each frame
A_ROWS = const(A_SCRATCH + 78)  # u8: frames of the template to go
A_WORST = const(A_SCRATCH + 79)  # u8: the cost of the template's least matched frame

# A token is a path: a u16 state, a u8 link and a u8 score, or all zeros. States are numbered so
# that a path only ever moves to a higher one, or at a word's end to a node.
TOKEN_LINK = const(2)
TOKEN_SCORE = const(3)
NODE_BITS = const(11)
MAX_NODES = const(1 << NODE_BITS)  # from 1: resting at a node
NODE_MASK = const(MAX_NODES - 1)
PLACE_BITS = const(5)  # from MAX_NODES: an arc's number, above a place in its chain
FIRST_ARC = const(MAX_NODES >> PLACE_BITS)
TAUGHT_STATES = const(0xC000)  # from here: a u32 in the table of templates
# A link is a u16 for a sentence so far: its last arc, above the link for the words before. Link 0
# stands for no words, and its place holds the best whole sentence. In a password, a token's link
# is how far its latest sounds have drifted from the template's.

# From A_PATHS, while a whole word is matched with templates.
Q_RECORD = const(0)  # 4 u8: the start of the record being matched
Q_CURSOR = const(4)  # u16: the next u32 of the table
Q_LEAST = const(6)  # u16: the sum of each of the template's frames' least cost
Q_QUOTA = const(8)  # u8: templates that this step still has time for
Q_HIGH = const(9)  # u8: the best score among a word's templates
Q_SECOND = const(10)  # u8: the second best
Q_OWN = const(11)  # u8: the best among the pupil's

# The paths' last bytes, in the modes that teach.
A_LOUDEST = const(A_TEMPLATE + 4 * TEMPLATE_WORDS)  # u8: the highest level in the utterance
A_BACKGROUND = const(A_LOUDEST + 1)  # u8: A_ROOM at its start, or after it
A_CLIPPINGS = const(A_LOUDEST + 2)  # u8: its chunks that ended near full scale
UTTERANCE_BYTES = const(A_LOUDEST + 4 - A_PATHS)
PASSWORD_TOKENS = const((A_SPEAKER - A_PATHS) >> 2)

# A stage is called as stage(arena, rom, value), and returns the next stage to run plus the value
# for it shifted left by STAGE_BITS. Each is named after its function.
STAGE_BITS = const(6)
S_DONE = const(0)
S_START = const(1)
S_PRE_EMPHASISE = const(2)
S_RESCALE = const(3)
S_FILTERBANK = const(4)
S_LOG_ENERGIES = const(5)
S_FOLLOW_LEVEL = const(6)
S_NEXT_FRAME = const(7)
S_ENERGY_GATE = const(8)
S_TDNN_HIDDEN = const(9)
S_TDNN_BOTTLENECK = const(10)
S_SCORE_UNIT = const(11)
S_START_STEP = const(12)
S_VOICE_ACTIVITY = const(13)
S_START_PATH = const(14)
S_PICK_TOKEN = const(15)
S_EXTEND_TOKEN = const(16)
S_EXPAND_NODE = const(17)
S_OFFER_TOKEN = const(18)
S_END_WORD = const(19)
S_END_STEP = const(20)
S_ENDPOINT = const(21)
S_SPOT = const(22)
S_ANSWER = const(23)
S_CHECK_TIMEOUT = const(24)
S_ENTER_SET = const(25)
S_CLEAR_TOKENS = const(26)
# Linked only with a grammar:
S_LINK_WORD = const(27)
S_BACKTRACE = const(28)
S_RESOLVE_SLOTS = const(29)
# Linked only if words can be taught:
S_REPORT_ENERGIES = const(30)
S_ROUTE_TEMPLATES = const(31)
S_EMBED = const(32)
S_APPEND_FRAME = const(33)
S_FRAME_DISTANCES = const(34)
S_NEXT_TEMPLATE = const(35)
S_DTW_ROW = const(36)
S_MATCHER_INPUTS = const(37)
S_RANK_WORD = const(38)
S_JUDGE_UTTERANCE = const(39)
S_START_TEMPLATES = const(40)
S_EXTEND_TEMPLATE = const(41)
S_FRAME_SCORE = const(42)
S_SPEAKER_SCORE = const(43)
STAGES = const(44)

# The ROM's fields follow the header. Each is an i32, indexed from the ROM's start.
R_ROM_LIMIT = const(13)  # the budget that the ROM was made for
R_RAM_LIMIT = const(14)
R_BLOCK_COUNT = const(15)  # of the network; any match network follows
R_SILENT_HISTORY = const(16)  # offset of the history that long silence leaves in the later blocks
R_HISTORY = const(17)  # where that starts in the arena; it goes to the end
R_UNITS = const(18)  # offset of the output units, each an i32 bias and an i8 for each feature
R_UNIT_COUNT = const(19)
R_UNIT_INPUTS = const(20)
R_SCORE_SHIFT = const(21)
R_SETS = const(22)  # offset of the sets' fields
R_NODES = const(23)  # offset of where node 0 would be
R_ARCS = const(24)  # offset of where arc 0 would be
R_WORDS = const(25)  # offset of the words' rules; one more serves every taught word
R_CONFIDENCE = const(26)  # offset of CONFIDENCE_STEPS u8
R_TOKENS = const(27)  # how many
R_LINKS = const(28)  # how many, with link 0; they follow the tokens
R_MATCHER = const(29)  # offset of the match network's block
R_RECIPROCALS = const(30)  # offset of RECIPROCALS u16: 65535 / n
R_LIMITS = const(31)  # four scores, a byte each:
L_UNLIKE = const(4 * R_LIMITS)  # a take below this is unlike the others; next, that for passwords
L_ALIKE = const(L_UNLIKE + 2)  # one above this is too like another word
L_VERIFIED = const(L_UNLIKE + 3)  # the least that passes for a password
R_BLOCKS = const(32)  # offset of the first block's fields, for readers of the file

# Byte offsets of the tables that are always in the same place.
T_STAGES = const(132)  # a u16 offset for each but S_DONE, with the Thumb bit set
T_FILTERS = const(T_STAGES + 2 * STAGES)  # 4 i32 each: a1, a2 in Q14, a gain, its sum's offset
T_LOGS = const(T_FILTERS + 16 * POLES)  # 32 u8: 12 * log2 of 1 to 2
T_BLOCKS = const(T_LOGS + 32)

# A block's fields, each an i32. Its weights are in groups of 8 wide units: 8 u16 biases, a u32 of
# their nibbles for each input, then for each of the 8 units a u32 of nibbles for every 8 outputs.
# Nibbles 0 to 7 of a u32 belong to units 0, 2, 4, 6, 1, 3, 5, 7.
B_WEIGHTS = const(0)  # offset
B_GROUPS = const(1)
B_HISTORY = const(2)  # offset in the arena
B_CONTEXT = const(3)  # earlier frames that it reads
B_OUTPUTS = const(4)
B_GAIN = const(5)  # Q16, from a wide unit's sum to its activity
B_SCALES = const(6)  # offset of, for each output, a u16 scale, a u16 carry and an i32 offset
B_THEN = const(7)  # what `tdnn_bottleneck` returns
BLOCK_BYTES = const(32)
BLOCK_OFFSET_BITS = const(11)

# A set's fields, each a u16.
SET_NODE = const(0)  # where its graph starts; the next set's start is where it ends
SET_WAIT = const(1)  # steps that spotting waits for a better word
SET_PAUSE = const(2)  # steps of quiet that end an utterance
SET_TIMEOUT = const(3)  # steps, or 0 for never
SET_THEN = const(4)  # the set that a time-out leads to
SET_TAUGHT_NEXT = const(5)  # the set that its taught words lead to
SET_SENTENCES = const(6)  # 1 if its graph is a grammar
SET_STRAY = const(7)  # what a step of speech before or after it costs a word between pauses
SET_BYTES = const(16)

# A node's and an arc's fields, each a u16. Chains and sums are given by half their offset.
NODE_ARC = const(0)  # its first; the next node's first is past its last
NODE_WORD = const(1)  # what is heard if a path ends here, or NO_WORD; above it, the set to go to
NODE_SUMS = const(2)  # to work out if it does
NODE_BYTES = const(6)
ARC_CHAIN = const(0)
ARC_NODE = const(1)  # where it leads; above it, how many first states are the arc before's
ARC_COST = const(2)  # in the low byte; above it, its word's index in the legend
ARC_SUMS = const(3)
ARC_BYTES = const(8)

# A chain is a u16 for each state: its output unit, and these.
STATE_LAST = const(0x8000)
STATE_SKIPPABLE = const(0x4000)  # a path may skip it
STATE_UNIT = const(0x3FFF)

# Sums make slots' values. Each is a u16 with one of these above its operand, and 0 ends them.
SUM_BITS = const(14)
SUM_ADD = const(0)  # to the number
SUM_TIMES = const(1)  # the number
SUM_BANK = const(2)  # add the number to the bank, and start it again from 0
SUM_GIVE = const(3)  # the bank plus the number to a slot, and start both again
# The sums make a time as 100 for each hour, plus the minutes. "A.m." adds this many hours once, and
# "p.m." adds them twice.
HALF_DAY_HOURS = const(25)
SPOKEN_TIME_BITS = const(13)

# A word's rule: byte offsets.
W_THRESHOLD = const(0)  # u8: the least margin that is accepted, plus THRESHOLD_ZERO
W_SPOT_THRESHOLD = const(1)  # u8: the same, for a word that is not expected
W_LONGEST = const(2)  # u8: steps of speech that it can take
WORD_BYTES = const(3)
THRESHOLD_ZERO = const(64)
