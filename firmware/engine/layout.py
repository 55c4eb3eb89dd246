"""The engine's private layout: the rest of the arena, the ROM's tables and the stage numbers.

A caller needs only `abi`. The host reads both modules, so each offset is declared once.

The comment of each A_ and Q_ constant gives its type and its meaning, and docs/architecture.md is
generated from those comments.
"""

from micropython import const

from .abi import *

FORMAT_VERSION = const(2)

POLES = const(17)  # the number of resonators; a band is the difference of two neighbours
CHUNK_SAMPLES = const(8)  # the filterbank processes this many samples at a time
FRAME_CHUNKS = const(40)
STEP_FRAMES = const(2)  # the network and the decoder take a step every 40 ms
# These flags are in A_FRAMES.
STARTED = const(128)  # the first chunk after a reset has arrived
OVER_TALK = const(64)  # the utterance began over fainter talk
WINDOW_FRAMES = const(3)  # the number of frames that the TDNN's first block reads at each step
MAX_EXPONENT = const(10)  # the largest value of A_EXPONENT
INPUT_SHIFT = const(6)  # the resonators' shared gain is 2^6 in Q14
SUM_SHIFT = const(12)  # the number of fractional bits in a band's gain
DITHER_STEP = const(157)  # varies the rounding of the bands' sums from chunk to chunk

# Log filterbank energies are in units of 0.5 dB, so doubling the amplitude adds 12.
ENERGY_OFFSET = const(52)  # is subtracted from every log energy
RELEASE_Q8 = const(96)  # the reference level falls this much in a frame, or 9 dB a second
NOISE_RISE = const(4)  # the most that the noise floor can rise in a frame
NOISE_HEADROOM = const(40)  # the reference level stays this far above the noise floor

# The TDNN's kernels read their input one frame of this many bytes at a time. A frame of each of
# the three kinds of input must have that width, and the linker checks that it does.
KERNEL_WIDTH = const(16)
BOTTLENECK_WIDTH = const(16)  # the number of outputs of every block but the last
MATCHER_INPUTS = const(16)  # the number of inputs of the match network
MAX_INPUT = const(127)  # features and bottleneck outputs have 7 bits
WEIGHT_ZERO = const(8)  # a weight of -8 to 7 is stored as 0 to 15
# The activations of a block's hidden units may add up to no more than this. Since 15 * 4369 is
# 65535, the 16-bit sums of the bottleneck layer then cannot overflow.
MAX_ACTIVATION = const(4369)
MAX_OUTPUTS = const(32)  # the most outputs that a block can have
BOTTLENECK_SHIFT = const(14)  # the bottleneck layer's scales, carries and offsets are in Q14

# A score is a log likelihood ratio against the filler, which stands for any other sound.
SCORES_PER_NAT = const(4)
PATH_START = const(96)  # a path's score when it has no evidence either way; 0 is a dead path
# What a path pays to skip an HMM state. It is free in a sentence, which is said faster than a word.
SKIP_COST = const(2)
# A path that waits at a node pays this for each step of speech.
IGNORED_SPEECH_COST = const(2 * SCORES_PER_NAT)
# Between utterances no score may rise above this, so hours of background noise cannot add up.
IDLE_CEILING = const(PATH_START + 3 * SCORES_PER_NAT)
# This limits what a path pays for the speech before it, so that there is always a best word.
LATEST_COST = const(12 * SCORES_PER_NAT)
GAP_STEPS = const(5)  # no silence inside a word lasts for longer than this
SENSITIVITY_STEP = const(2)  # each unit of sensitivity takes this off every threshold
CONFIDENCE_STEPS = const(128)  # the confidence table has every second margin from -64 to 190

# A frame of a template is an embedding, with a nibble from each of EMBEDDING_UNITS output units. A
# speaker embedding has a byte from each speaker unit. Output unit 0 detects voice activity. It is
# followed by the embedding units for words, those for passwords, and the speaker units.
EMBEDDING_UNITS = const(8)
MAX_EMBEDDING = const(14)
SPEAKER_UNITS = const(4 * SPEAKER_U32S)
# The cost of matching two frames is the square of the L1 distance between their nibbles, shifted
# right by COST_SHIFT and limited to MAX_COST.
COST_SHIFT = const(4)
MAX_COST = const(127)
WARP_COST = const(4)  # the penalty for warping time by one frame
MATCH_ZERO = const(64)  # the match network's first output when a match is as likely as not
RECIPROCALS = const(64)  # the length of the table of reciprocals, which replaces division

# These are the byte offsets of the arena's other fields, which lie around those in `abi`.

A_NEXT_SET = const(2)  # u8: the set that the best word leads to, until A_CONFIDENCE overwrites it
A_TOP_SCORE = const(3)  # u8: the highest score that any path has had in the utterance
A_FILL = const(4)  # u8: the number of samples in the current chunk
A_CHUNKS = const(5)  # u8: the number of chunks so far in the current frame
# u8: the number of frames so far in the current step, plus the flags STARTED and OVER_TALK.
A_FRAMES = const(6)
A_EXPONENT = const(7)  # u8: the filterbank's shared exponent; its values are scaled by 2^exponent
# u16: a bound on this frame's differences between consecutive samples, as the bitwise OR of their
# magnitudes.
A_PEAK = const(8)
A_RECENT = const(10)  # 3 i16: the last three samples, newest first
# u16: the reference level in Q8, which is the log energy that the network sees as MAX_INPUT.
A_REFERENCE = const(16)
# u8: the noise floor, which is the loudest band's log energy between words.
A_NOISE_FLOOR = const(18)
A_ACTIVE_MODE = const(19)  # u8: the mode in effect, which decides what A_PATHS holds
A_SILENCE = const(21)  # u8: the number of steps since the last step of speech
A_WORST_PART = const(22)  # u8: the best word's worst part, as a grade unless DTW found it
# u8: between utterances, twice the background's mean log energy, modulo 256.
A_NOISE_MEAN = const(22)
A_BEST_SCORE = const(23)  # u8: the score of the best word
A_RIVAL_SCORE = const(24)  # u8: the best score of any other word
# u8: while words are spotted, the number of steps since the best word ended or, between
# utterances, since the sound last changed.
A_WAITED = const(29)
# u8: in an utterance that will end at a pause, the log energy of its peaks.
A_LEVEL = const(29)
# u16: the number of steps for which the set has been active, if it can time out.
A_TIMER = const(30)
A_SCRATCH = const(32)  # 80 u8: the scratch area, which the stages use in turn as described below
A_POLES = const(112)  # 2*POLES i16: the last two outputs of each resonator
A_HISTORY = const(180)  # 2*BANDS u8: the two earlier input frames of the first block, newest first
# rest: the tokens and links, or an utterance's embeddings, followed by the earlier input frames of
# the later blocks.
A_PATHS = const(212)

# While the filterbank runs, the scratch area holds these fields.

# CHUNK_SAMPLES i32: the chunk's samples, which pre-emphasis turns into the resonators' input.
A_CHUNK = const(A_SCRATCH)
# POLES u16: one unused sum, and then each band's sum of magnitudes over the frame.
A_SUMS = const(A_SCRATCH + 32)
# u16: the number of this frame's chunks that ended near full scale.
A_CLIPPED = const(A_SUMS + 2 * POLES)

# While the TDNN runs, the scratch area holds these fields.

A_NEW = const(A_SCRATCH)  # KERNEL_WIDTH u8: a block's newest input frame, and then its output
A_LANES = const(A_SCRATCH + 16)  # MAX_OUTPUTS u16: an accumulator for each output of the block

# While the decoder runs, the scratch area holds the last block's outputs and then these fields.

A_RETURN = const(A_SCRATCH + 32)  # i32: the stage and value that `offer_token` returns
A_PATH = const(A_SCRATCH + 36)  # i32: the score of the candidate path, before this step's is added
A_TOKEN = const(A_SCRATCH + 40)  # u32: the token that is being extended
A_OPENING = const(A_SCRATCH + 44)  # u16: the score of a path that starts at this step
A_SKIP = const(A_SCRATCH + 46)  # u8: what a path pays to skip an HMM state
A_PROBE = const(A_SCRATCH + 48)  # u32: the frame that `frame_distances` compares others with
A_THEN = const(A_SCRATCH + 52)  # u8: the stage that receives the next unit's score or frame's cost
A_COUNT = const(A_SCRATCH + 53)  # u8: the number of frames for `frame_distances` to compare
A_FROM = const(A_SCRATCH + 54)  # u16: the offset of those frames in the arena
A_COSTS = const(A_SCRATCH + 56)  # u8: the cost of the first of those frames; the others follow
# u16: the state of the latest token to be extended. Tokens in lower states are still to come.
A_CURSOR = const(A_SCRATCH + 58)
A_TO = const(A_SCRATCH + 60)  # u16: the state that the candidate path moves to
A_LINK = const(A_SCRATCH + 62)  # u8: the link of the candidate path
A_HIGHEST = const(A_SCRATCH + 63)  # u8: the best score of any path at this step
A_FLOOR = const(A_SCRATCH + 64)  # u8: the pruning floor, which a path's score must exceed
A_CEILING = const(A_SCRATCH + 65)  # u8: the highest score that a path may have
# u16: a loop counter, or the word and next set of a template that has just ended.
A_INDEX = const(A_SCRATCH + 66)
A_FRAME = const(A_SCRATCH + 68)  # 2 u32: this step's word embedding and password embedding
A_LEADER = const(A_SCRATCH + 76)  # u8: the best score of any path before this step
A_DROP = const(A_SCRATCH + 77)  # u8: how far this step's speech is under A_LEVEL
A_OVERTAKEN = const(A_SCRATCH + 78)  # u8: 1 if the best word has ended at this step
A_BEAM = const(A_SCRATCH + 79)  # u8: the number of tokens, less any that links have borrowed

# A ROM with a grammar has no templates, and uses these fields in place of theirs.

A_OFFERED = const(A_SCRATCH + 56)  # u8: the score of the candidate path, with this step's added
A_LOWER = const(A_SCRATCH + 57)  # u8: the lower of that and the best word's score before it
# 2 u16: the last entries of two paths whose values are compared.
A_PAIR = const(A_SCRATCH + 68)

# While DTW aligns an utterance with a template, the scratch area holds these fields, as well as
# those from A_PROBE to A_COSTS.

# TEMPLATE_FRAMES+1 u16: the current row of the DTW matrix, which is the least total cost up to each
# frame of the utterance.
A_ROW = const(A_SCRATCH)
A_ROWS = const(A_SCRATCH + 78)  # u8: the number of the template's frames that remain
A_WORST = const(A_SCRATCH + 79)  # u8: the cost of the template's worst-matched frame

# A token is the head of a path. It has a u16 state, a u8 link and a u8 score, and an unused token
# is all zeros. States are numbered so that a path only ever moves to a higher state, or to a node
# at the end of a word.
TOKEN_LINK = const(2)
TOKEN_SCORE = const(3)
NODE_BITS = const(11)
MAX_NODES = const(1 << NODE_BITS)  # states from 1 up to this are nodes, where a path can wait
NODE_MASK = const(MAX_NODES - 1)
# A state from MAX_NODES on is an arc's number, above this many bits for a place in its chain.
PLACE_BITS = const(5)
FIRST_ARC = const(MAX_NODES >> PLACE_BITS)
TAUGHT_STATES = const(0xC000)  # a state from here on is a u32 in the table of templates
# A link is a u16 back-pointer that records a partial sentence. It has the sentence's last arc,
# above the index of the link for the words before. Index 0 stands for no words. The links are an
# array that starts LINKS_BYTES before R_HISTORY, and so overlaps the last tokens. They are used
# from the highest index down, and borrow only as many tokens as they need.
LINK_MASK = const((1 << PLACE_BITS) - 1)
LINKS_BYTES = const(72)
LINK_FIELDS_BYTES = const(8)  # the array's last bytes, which hold the following fields
K_RIVAL = const(32)  # the index of the u16 entry for the runner-up among the complete sentences
K_BEST = const(33)  # the same for the best one
# The index of a u32 that has a doubt for each position up to LAST_DOUBT, as `doubts` explains. Its
# top byte is the number of tokens that are borrowed.
K_DOUBTS = const(17)
LAST_DOUBT = const(7)  # this position also stands for all later ones
DOUBTS_MASK = const(0xFFFFFF)
DOUBT_SHIFT = const(2)  # a doubt falls by one grade for each nat that the other path was behind
# A sentence whose worst doubt has this grade just reaches its threshold. Each grade less allows
# DOUBT_WEIGHT more margin.
DOUBT_LIMIT = const(6)
DOUBT_WEIGHT = const(12)
# Above its link, a token's link byte has a grade for the path's worst part, which `parts` explains.
# A grade stands for LEAST_PART, plus itself shifted left by PART_SHIFT. In a password, the whole
# byte holds the path's drift instead, which measures how poorly its latest frames have matched.
LEAST_PART = const(24)
PART_SHIFT = const(3)
WORST_GRADE = const(255 >> PLACE_BITS)

# While DTW matches an utterance with templates, these fields replace the first tokens. The Q_
# constants are offsets from A_PATHS.

Q_RECORD = const(0)  # 4 u8: the first four bytes of the record that is being matched
Q_CURSOR = const(4)  # u16: the position of the next record in the table, counted in u32
Q_LEAST = const(6)  # u16: the sum, over the template's frames, of each frame's least cost
Q_QUOTA = const(8)  # u8: the number of templates that this step still has time for
Q_HIGH = const(9)  # u8: the best score among the current word's templates
Q_SECOND = const(10)  # u8: the second-best score among them
Q_OWN = const(11)  # u8: the best score among the templates of the word being taught
Q_DISTANCE = const(12)  # u8: the template's DTW distance, kept while its worst drift is found
Q_PART = const(13)  # u8: the least bad worst part among the current word's templates

# In the modes that teach, these fields follow A_TEMPLATE and describe the quality of the take.

A_LOUDEST = const(A_TEMPLATE + 4 * TEMPLATE_FRAMES)  # u8: the highest log energy in the take
# u8: the noise floor before the take, or just after it if that is higher.
A_BACKGROUND = const(A_LOUDEST + 1)
A_CLIPPINGS = const(A_LOUDEST + 2)  # u8: the number of its chunks that ended near full scale
# The least size of A_PATHS in a ROM that can be taught.
UTTERANCE_BYTES = const(A_LOUDEST + 4 - A_PATHS)
PASSWORD_TOKENS = const((A_SPEAKER - A_PATHS) >> 2)  # the most tokens that fit before A_SPEAKER

# In a ROM that holds a story, these fields last from step to step in place of the decoder's.

A_SINCE_PLACE = const(3)  # u8: the number of steps since the place was last reported
A_READING = const(19)  # u8: 0 after a reset, and then FOLLOWING or FINISHING
A_DWELL = const(23)  # u8: the number of steps for which the best path has waited before one word
A_ANCHOR = const(A_PLACE + 2)  # u16: the best path's word, from which the tokens count theirs
A_JUDGED = const(A_PLACE + 4)  # u16: the index of the first word that has no verdict
A_STALLED = const(A_PLACE + 6)  # u16: the number of steps without progress
# u32: a bit for each of the latest words to be judged, which is set unless it was read.
A_BLAMED = const(A_PLACE + 8)
# rest: the tokens, followed by a byte of marks for each.
A_READERS = const(A_PLACE + 12)

FOLLOWING = const(1)
FINISHING = const(2)  # the end of a sentence is still to be reported

# While a reader is followed, the scratch area holds these fields. A_RETURN, A_PATH, A_TOKEN,
# A_THEN, A_CURSOR, A_TO and A_INDEX are used as the decoder uses them.

A_FILLER = const(A_SCRATCH + 44)  # i32: the best score of any phoneme's state at this step
A_FIT = const(A_SCRATCH + 48)  # u8: the fit of the candidate path
A_MARKS = const(A_SCRATCH + 49)  # u8: the marks of the candidate path
A_TOKEN_MARKS = const(A_SCRATCH + 50)  # u8: the marks of the token that is being extended
A_SOURCE_MARKS = const(A_SCRATCH + 51)  # u8: the marks of A_SOURCE
A_WAITING_COST = const(A_SCRATCH + 53)  # u8: what a path pays to stay between words at this step
A_ENTERED = const(A_SCRATCH + 68)  # i32: the stage and value that `enter_word` returns
A_SOURCE = const(A_SCRATCH + 72)  # u32: the best token between words, from which paths jump

# A story's token has these bytes, and then its score. The first two are its state. Its marks are
# the verdicts that its path gave to the four words before, with the latest in the low bits.
TOKEN_PLACE = const(0)  # 1 plus an offset in its word's chains, or 0 while it waits before the word
TOKEN_WORD = const(1)  # the index of its word, less A_ANCHOR, plus AT_ANCHOR
# How well its word has matched so far or, while it waits, the number of steps of other speech.
TOKEN_FIT = const(2)
AT_ANCHOR = const(128)
READER_BYTES = const(5)  # the size of a token with its marks
BEST_READER = const(160)  # the score that the best token has between steps
MARKED_WORDS = const(4)

# The engine is a set of stages, which never call one another. The driver calls a stage as
# stage(arena, rom, value). It returns the number of the next stage, plus that stage's value shifted
# left by STAGE_BITS. Each constant is the name of its function in capitals.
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
S_MARK_PARTS = const(13)
S_WEIGH_LEVEL = const(14)
S_START_AFRESH = const(15)
S_VOICE_ACTIVITY = const(16)
S_START_PATH = const(17)
S_PICK_TOKEN = const(18)
S_EXTEND_TOKEN = const(19)
S_EXPAND_NODE = const(20)
S_OFFER_TOKEN = const(21)
S_END_WORD = const(22)
S_END_STEP = const(23)
S_JUDGE_PARTS = const(24)
S_ENDPOINT = const(25)
S_SPOT = const(26)
S_ANSWER = const(27)
S_CHECK_TIMEOUT = const(28)
S_ENTER_SET = const(29)
S_CLEAR_TOKENS = const(30)
# These stages are linked only into a ROM that has a grammar.
S_LINK_WORD = const(31)
S_END_SENTENCE = const(32)
S_WEIGH_RIVAL = const(33)
S_MARK_DOUBT = const(34)
S_WEIGH_WILDCARD = const(35)
S_AWAIT_SENTENCE = const(36)
S_JUDGE_SLOTS = const(37)
S_BACKTRACE = const(38)
S_RESOLVE_SLOTS = const(39)
# These stages are linked only into a ROM that can be taught.
S_REPORT_ENERGIES = const(40)
S_ROUTE_TEMPLATES = const(41)
S_EMBED = const(42)
S_APPEND_FRAME = const(43)
S_FRAME_DISTANCES = const(44)
S_NEXT_TEMPLATE = const(45)
S_START_ROWS = const(46)
S_DTW_ROW = const(47)
S_DRIFT_ROW = const(48)
S_MATCHER_INPUTS = const(49)
S_RANK_WORD = const(50)
S_JUDGE_UTTERANCE = const(51)
S_START_TEMPLATES = const(52)
S_EXTEND_TEMPLATE = const(53)
S_FRAME_SCORE = const(54)
S_SPEAKER_SCORE = const(55)
STAGES = const(56)
# These stages are linked only into a ROM that holds a story. They share their numbers with stages
# that such a ROM never has.
S_START_READING = const(S_START_STEP)
S_FIND_FILLER = const(40)
S_PICK_READER = const(41)
S_EXTEND_READER = const(42)
S_LEAVE_GAP = const(43)
S_ENTER_WORD = const(44)
S_WEIGH_STATE = const(45)
S_OFFER_READER = const(46)
S_JUMP = const(47)
S_FIND_READER = const(48)
S_JUDGE_WORD = const(49)
S_WATCH_PROGRESS = const(50)

# The ROM's fields follow the header. Each is an i32, and these are their indexes when the whole ROM
# is read as an array of i32. Offsets are in bytes from the start of the ROM.
R_ROM_LIMIT = const(13)  # the ROM budget that it was made for, in bytes
R_RAM_LIMIT = const(14)  # the RAM budget that it was made for, in bytes
R_BLOCK_COUNT = const(15)  # the number of TDNN blocks; any match network follows them
R_SILENT_HISTORY = const(16)  # the offset of the later blocks' history after a long silence
R_HISTORY = const(17)  # where that history starts in the arena; it runs to the arena's end
R_UNITS = const(18)  # the offset of the output units: each is an i32 bias and its i8 weights
R_UNIT_COUNT = const(19)  # the number of output units
R_UNIT_INPUTS = const(20)  # the number of weights in each
R_SCORE_SHIFT = const(21)  # the right shift that turns an output unit's sum into a score
R_SETS = const(22)  # the offset of the sets' fields
R_NODES = const(23)  # the offset at which node 0 would be; nodes are numbered from 1
R_ARCS = const(24)  # the offset at which arc 0 would be; arcs are numbered from FIRST_ARC
R_WORDS = const(25)  # the offset of the words' rules; one more rule serves all taught words
R_CONFIDENCE = const(26)  # the offset of the confidence table, which is CONFIDENCE_STEPS u8
R_TOKENS = const(27)  # the number of tokens, which is the greatest width of the beam
R_LINKS = const(28)  # the most links that may be in use, or 0 if the ROM has no grammar
R_MATCHER = const(29)  # the offset of the fields of the match network's block
R_RECIPROCALS = const(30)  # the offset of RECIPROCALS u16, of which entry n is 65535 / n
R_LIMITS = const(31)  # four u8 thresholds on scores, whose byte offsets are the L_ constants
# A take that scores below this against its word's other takes is refused. The next byte is the same
# threshold for a password.
L_UNLIKE = const(4 * R_LIMITS)
L_ALIKE = const(L_UNLIKE + 2)  # a take that scores above this for another word is refused
L_VERIFIED = const(L_UNLIKE + 3)  # the least score at which a password is accepted
R_BLOCKS = const(32)  # the offset of the first block's fields, for programs that parse a ROM

# These are the byte offsets of the tables that are in the same place in every ROM.
T_STAGES = const(132)  # a u16 code offset for each stage but S_DONE, with the Thumb bit set
# Each resonator has 4 i32: its coefficients a1 and a2 in Q14, a gain, and its sum's offset.
T_FILTERS = const(T_STAGES + 2 * STAGES)
T_LOGS = const(T_FILTERS + 16 * POLES)  # 32 u8: 12 * log2(x), for x from 1 to 2
T_BLOCKS = const(T_LOGS + 32)  # the fields of each block

# These are the indexes of a block's fields, each of which is an i32. A block is a hidden layer of
# ReLUs followed by a linear bottleneck layer.
#
# Its 4-bit weights are stored in groups of 8 hidden units. A group has 8 u16 biases, then a u32 of
# the units' weights for each input, and then, for each of the 8 units, a u32 of bottleneck weights
# for every 8 outputs. Nibbles 0 to 7 of a u32 belong to units 0, 2, 4, 6, 1, 3, 5 and 7.
B_WEIGHTS = const(0)  # the offset of the weights
B_GROUPS = const(1)  # the number of groups
B_HISTORY = const(2)  # the offset of its earlier input frames in the arena
B_CONTEXT = const(3)  # the number of earlier frames that it reads
B_OUTPUTS = const(4)  # the number of outputs
B_GAIN = const(5)  # the factor, in Q16, that turns a hidden unit's sum into its activation
# The offset of a table in which each output has a u16 scale, a u16 carry (the weight of the
# residual connection) and an i32 offset.
B_SCALES = const(6)
B_THEN = const(7)  # the stage and value that `tdnn_bottleneck` returns
BLOCK_BYTES = const(32)
BLOCK_OFFSET_BITS = const(11)  # the bits that a block's offset takes in a stage's value

# These are the indexes of a set's fields, each of which is a u16.
SET_NODE = const(0)  # the first node of its graph; grammars may share their other nodes
SET_WAIT = const(1)  # the number of steps for which spot mode waits for a better word
SET_PAUSE = const(2)  # the number of steps without speech that end an utterance
SET_TIMEOUT = const(3)  # the number of steps until it times out, or 0 if it never does
SET_THEN = const(4)  # the set that a time-out leads to
SET_TAUGHT_NEXT = const(5)  # the set that its taught words lead to
SET_SENTENCES = const(6)  # 1 if its graph is a grammar
SET_STRAY = const(7)  # what a word or sentence pays for each step of speech before or after it
# In a grammar, these replace SET_PAUSE where more words may follow, and where some must.
SET_OPEN_PAUSE = const(8)
SET_UNFINISHED_PAUSE = const(9)
SET_WILDCARD = const(10)  # the output unit of its grammar's wildcard, or 0 if that has none
SET_BYTES = const(22)

# These are the indexes of a node's and an arc's fields, each of which is a u16. A chain or a list
# of sums is located by half of its byte offset.
NODE_ARC = const(0)  # its first arc; its arcs end where the next node's start
# The low byte is the word that is recognised if a path ends here, or NO_WORD. The high byte is the
# set that the word leads to.
NODE_WORD = const(1)
NODE_SUMS = const(2)  # the sums to evaluate if a path ends here
NODE_BYTES = const(6)
ARC_CHAIN = const(0)  # its chain of HMM states
# The low NODE_BITS are the node that it leads to. The bits above count the leading states that it
# shares with the arc before.
ARC_NODE = const(1)
ARC_COST = const(2)  # its cost in the low byte, and its word's symbol table index in the high byte
# The sums to evaluate if the best path takes this arc. It is 0 for an arc that gets no link,
# because it is a wildcard or its word is the only one that can come there.
ARC_SUMS = const(3)
ARC_BYTES = const(8)

# A chain has a u16 for each HMM state, which holds the state's output unit and two flags.
STATE_LAST = const(0x8000)  # it is the last state of its chain
STATE_SKIPPABLE = const(0x4000)  # a path may skip it
STATE_UNIT = const(0x3FFF)  # the mask for the output unit

# Sums are the small programs that compute slots' values, in two registers called the number and the
# bank. An instruction is a u16 with one of these operations above a SUM_BITS operand, and a u16 of
# 0 ends the program.
SUM_BITS = const(14)
SUM_ADD = const(0)  # add the operand to the number
SUM_TIMES = const(1)  # multiply the number by the operand
SUM_BANK = const(2)  # add the number to the bank, and clear the number
SUM_GIVE = const(3)  # emit the bank plus the number as a record under the operand, and clear both
# The sums compute a time as 100 for each hour, plus the minutes. "A.m." adds this many hours once,
# and "p.m." adds them twice.
HALF_DAY_HOURS = const(25)
SPOKEN_TIME_BITS = const(13)  # the width of a time in that form

# A word's rule says when it is accepted. These are the byte offsets of its fields.
W_THRESHOLD = const(0)  # u8: the least margin that is accepted, plus THRESHOLD_ZERO
W_SPOT_THRESHOLD = const(1)  # u8: the same for spot mode, when the word is not expected
W_LONGEST = const(2)  # u8: the most steps of speech that the word can last without a penalty
W_WORST_PART = const(3)  # u8: the limit on its worst part, in the units of scores
WORD_BYTES = const(4)
THRESHOLD_ZERO = const(64)

# These are the indexes of a story's other fields, which follow those in `abi`.
#
# The offset of the chains. A word has one for each pronunciation, which is a u8 output unit for
# each HMM state and then a 0. A second 0 follows its last chain.
Y_CHAINS = const(4)
Y_ENTRIES = const(5)  # the offset of a u16 for each word, which locates its first chain
# The rest are in the units of scores. `Costs` in the host's rom/story.py says what each means.
Y_OTHER_SPEECH = const(6)
Y_WORST_STEP = const(7)
Y_QUICK_STATE = const(8)
Y_SKIP = const(9)
Y_REPLACE = const(10)
Y_JUMP = const(11)
Y_BACK = const(12)
Y_AHEAD = const(13)
Y_FIRST_FIT = const(14)
Y_BEST_FIT = const(15)
Y_ALLOWANCE = const(16)
Y_LEAST_FIT = const(17)
Y_SUSPICION = const(18)
Y_SECOND_TRY = const(19)
Y_LOST = const(20)
STORY_BYTES = const(84)
# In a story, output unit 0 is followed by those of silence and of each phoneme's states, in any
# context. This many units are needed for that, and the rest depend on a neighbouring phoneme.
PLAIN_UNITS = const(84)
MAX_ENTRY_BYTES = const(250)  # the most that one word's chains may take
