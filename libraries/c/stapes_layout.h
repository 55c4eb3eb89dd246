// Generated from the firmware's source by `invoke libraries`. Do not edit it.
//
// The layout of a ROM and its arena. Only the library's own files include this.

#ifndef STAPES_LAYOUT_H
#define STAPES_LAYOUT_H

#define SAMPLE_RATE 16000  // in Hz
#define FRAME_SAMPLES 320  // 20 ms
#define BANDS 16  // the number of filterbank bands, and so of log energies in a frame
#define STACK_LIMIT_BYTES 256  // the most stack that a call of the entry point may use
#define ABI_VERSION 2

#define H_CRC 4  // u32: the CRC-32 of every byte from H_SIZE to the end of the ROM
#define H_SIZE 8  // u32: the length of the ROM in bytes
#define H_FORMAT 12  // u16: the version of the format in which the data sections are laid out
#define H_ABI 14  // u16: the ABI_VERSION of the code that is linked in
#define H_ENTRY 16  // u32: the offset of the entry point, with the Thumb bit set
// u32: the offset of the names, first of the words and then of the sets. Each is a length byte
// followed by UTF-8.
#define H_NAMES 20
#define H_ARENA_BYTES 24  // u16: the size of the arena, which is a multiple of 4
#define H_WORDS 26  // u16: the number of trained words. Taught words have the next indexes
#define H_SETS 28  // u16: the number of sets
#define H_MODE 30  // u8: the mode that the ROM listens in while A_MODE is 0
#define H_STORY 31  // u8: a quarter of the offset of the story's fields, or 0 if it has no story
#define H_TEMPLATES 32  // u32: the offset of the table of templates, or 0 if the ROM has none
#define H_TABLE_BYTES 36  // u16: the size of the largest table that fits the ROM's budget
#define H_TAUGHT_WORDS 38  // u8: the most words that can be taught
#define H_PASSWORDS 39  // u8: the most passwords that can be enrolled
// u32: the offset of a grammar's symbol table, which is a u16 length followed by JSON, or 0 if the
// ROM has no grammar.
#define H_SYMBOLS 40
#define H_FRONT_END 44  // u32: the identity of the front end that the network was trained for
// u32: the identity of the filterbank alone, which is the only part of the front end that a stored
// take depends on.
#define H_FILTERBANK 48
#define HEADER_BYTES 52

// No ROM is longer than this. The table of templates lies this far from the start of the ROM, so
// that on a board it has flash sectors of its own.
#define MAX_ROM_BYTES 131072

#define A_EVENT 0  // u8: the event that ended the call, which is one of the EVENT_ constants
#define A_BEST 1  // u8: the index of the word with the best score
#define A_CONFIDENCE 2  // u8: the probability that the best word was spoken, in 255ths
#define A_SPEECH 20  // u8: the number of steps of speech in the utterance, or 0 between utterances
#define A_SET 25  // u8: the index of the active set, which is 0 after a reset

#define A_PAYLOAD 32  // 80 u8: the data of an event, which is a sentence or a frame of log energies
// TEMPLATE_FRAMES u32: the embeddings of a word's steps, or the two embeddings of a password's
// latest step.
#define A_TEMPLATE 228
#define A_SPEAKER 300  // SPEAKER_U32S u32: the speaker embedding, averaged over the password so far

// u8: a request to change sets, as the new set's index plus 1. The engine acts on it within 40 ms,
// and clears it.
#define A_ENTER 26
#define A_MODE 27  // u8: the requested mode, which is a MODE_ constant, or 0 for the ROM's own
// i8: the sensitivity, within MAX_SENSITIVITY of 0. A higher value gives fewer misses and more
// false accepts.
#define A_SENSITIVITY 28
// u8: while teaching, the index of the word being taught, or NO_WORD if it has none yet.
#define A_TAUGHT_WORD 28

// u16: a request to follow the reader from another word, as that word's index plus 1. The engine
// acts on it within 40 ms, and clears it.
#define A_READ_FROM 30
// u8: the time without progress after which the reader is stuck, in units of PATIENCE_UNIT_MS, or 0
// for USUAL_PATIENCE.
#define A_PATIENCE 24
#define A_PLACE 212  // u16: the index of the word that the reader is saying, or is about to say

#define PATIENCE_UNIT_MS 200
#define USUAL_PATIENCE 20
#define MAX_SENSITIVITY 10

#define MODE_WORD 1  // gives one event for each utterance between pauses
#define MODE_SPOT 2  // gives an event for each word, wherever it is said, and ignores other sound

// Checks each utterance against the passwords, and gives one event for it. A_CONFIDENCE is then a
// score, and not a probability.
#define MODE_VERIFY 3
#define MODE_TEACH 4  // gives EVENT_ENERGIES for each frame, and EVENT_TAKE for each utterance
#define MODE_ENROLL 5  // does for a password what MODE_TEACH does for a word
// Makes a word's template from a stored take. There are no events, and all speech since the reset
// counts as one utterance.
#define MODE_REMAKE_WORD 6
#define MODE_REMAKE_PASSWORD 7  // does the same for a password

#define EVENT_NONE 0  // the call used all of its samples and has nothing to report
#define EVENT_WORD 1  // the word, sentence or password in A_BEST was recognised
#define EVENT_NO_MATCH 2  // an utterance ended and was rejected
// A_PAYLOAD holds the BANDS log filterbank energies of a frame, and the next call starts by
// processing them. A caller can therefore replay energies that it has stored. It resets the arena
// and passes 8 samples of silence. Then, for each frame, it writes the energies and this event into
// the arena and calls with no samples.
#define EVENT_ENERGIES 3
#define EVENT_TAKE 4  // a take has ended, and A_CONFIDENCE holds one of the TAKE_ verdicts
#define EVENT_TIMEOUT 5  // the active set timed out, and A_SET is the set that followed it
// A ROM that holds a story gives only the following events. In each, A_BEST and A_CONFIDENCE are
// the high and low bytes of a number that has a word's index above VERDICT_BITS for a verdict.
#define EVENT_PLACE 6  // the reader is at this word; it is reported every 200 ms
// The word has this verdict. Words get theirs in order, and a word that the reader corrects gets a
// second one, which is always VERDICT_READ.
#define EVENT_VERDICT 7
#define EVENT_FINISHED 8  // every word of the sentence that ends with this word has a verdict
#define EVENT_STUCK 9  // the reader has made no progress for A_PATIENCE, and is stuck on this word

// These are the verdicts on a take, which is one recording of a taught word or password.
#define TAKE_GOOD 0
#define TAKE_QUIET 1
#define TAKE_LOUD 2  // too much of it was near full scale
#define TAKE_NOISY 3  // it was too little above the noise floor
#define TAKE_LONG 4
#define TAKE_UNLIKE 5  // it does not resemble the earlier takes of the word being taught
#define TAKE_ALIKE 6  // it is too similar to another word, whose index is in A_BEST

// The caller writes the table of templates, checks it, and decides where to keep it. The engine
// reads records from the offset in H_TEMPLATES until it meets one whose word is NO_WORD, as it is
// in erased flash. The records of one word must be adjacent. A record is the four bytes below,
// followed by a template. A word's template is the first A_SPEECH u32 of A_TEMPLATE, up to
// TEMPLATE_FRAMES. A password's template is A_SPEAKER, followed by the first two u32 of A_TEMPLATE
// as they were each time that A_SPEECH rose.
#define RECORD_WORD 0  // the index of the word or password
#define RECORD_SET 1  // the index of the set that listens for it, or PASSWORD_SET
#define RECORD_LENGTH 2  // the length of the template, in u32
#define RECORD_MARK 3  // always 255, a value that no byte of a template has
#define NO_WORD 255
#define PASSWORD_SET 255
#define TEMPLATE_FRAMES 22  // the most frames in a word's template, each of which is a u32
#define SPEAKER_U32S 4  // the length of a speaker embedding, in u32
#define PASSWORD_STEPS 125  // the most steps of a password that a record has room for

// When an event is about a sentence of a grammar, A_PAYLOAD holds the sentence at these byte
// offsets. Its slots' values are given in order, as records of one u32 each. From the top bit down,
// a record has the index of its slot's name in the symbol table plus 1, its kind, a bit that joins
// it to the record before, a doubt, and a number. u8: the number of words. Each word's u8 index in
// the symbol table follows. An entry there also has any words that must come next, with a tab
// before each.
#define P_WORDS 0
#define P_SLOT_COUNT 19  // u8: the number of records
#define P_SLOTS 20  // the first record
#define MAX_SENTENCE_WORDS 18
#define MAX_SLOTS 15
#define NUMBER_BITS 20
#define DOUBT_BITS 3
#define WORST_DOUBT 7
#define VALUE_BITS 24  // the width of the number together with the doubt and the joining bit
#define KIND_BITS 3
#define SLOT_SHIFT 27
#define JOINED_BIT 23  // set in text that continues the text of the record before

// A record's kind says what its number means.
#define KIND_GROUP 0  // a nesting depth; the value is the group of slots so far at that depth
#define KIND_NUMBER 1  // a whole number
#define KIND_HUNDREDTHS 2  // a decimal number, times 100
#define KIND_TIME 3  // a time of day, as the hour times 256 plus the minute
#define KIND_CONSTANT 4  // an index in the symbol table's constants
#define KIND_CHARACTER 5  // a code point; joined characters have nothing between them
#define KIND_WORD 6  // an index in the symbol table's words; joined words have a space between
#define KIND_TEXT 7  // the index of a constant that is text, which joins as a word does

// These are the verdicts on a word of a story.
#define VERDICT_UNREACHED 0
#define VERDICT_SKIPPED 1
#define VERDICT_MISREAD 2
#define VERDICT_READ 3
#define VERDICT_BITS 2
#define VERDICT_MASK 3

// These are the indexes of the first of a story's fields, each of which is an i32.
#define Y_WORDS 0  // the number of words, counting every occurrence
// The offset of the text. Each word is UTF-8 and ends with a 0. It has its punctuation and the
// space or line break after it, so the words joined together are the story.
#define Y_TEXT 1
#define Y_STARTS 2  // the offset of a u16 for each word and one more, which locates it in the text
#define Y_FLAGS 3  // the offset of a u8 for each word, which holds the following flags
#define ENDS_SENTENCE 1
#define SMALL_WORD 2  // a word such as "the", which a coach lets go
#define MAX_STORY_WORDS 16383

#define FORMAT_VERSION 2

#define POLES 17  // the number of resonators; a band is the difference of two neighbours
#define CHUNK_SAMPLES 8  // the filterbank processes this many samples at a time
#define FRAME_CHUNKS 40
#define STEP_FRAMES 2  // the network and the decoder take a step every 40 ms
// These flags are in A_FRAMES.
#define STARTED 128  // the first chunk after a reset has arrived
#define OVER_TALK 64  // the utterance began over fainter talk
#define WINDOW_FRAMES 3  // the number of frames that the TDNN's first block reads at each step
#define MAX_EXPONENT 10  // the largest value of A_EXPONENT
#define INPUT_SHIFT 6  // the resonators' shared gain is 2^6 in Q14
#define SUM_SHIFT 12  // the number of fractional bits in a band's gain
#define DITHER_STEP 157  // varies the rounding of the bands' sums from chunk to chunk

// Log filterbank energies are in units of 0.5 dB, so doubling the amplitude adds 12.
#define ENERGY_OFFSET 52  // is subtracted from every log energy
#define RELEASE_Q8 96  // the reference level falls this much in a frame, or 9 dB a second
#define NOISE_RISE 4  // the most that the noise floor can rise in a frame
#define NOISE_HEADROOM 40  // the reference level stays this far above the noise floor

// The TDNN's kernels read their input one frame of this many bytes at a time. A frame of each of
// the three kinds of input must have that width, and the linker checks that it does.
#define KERNEL_WIDTH 16
#define BOTTLENECK_WIDTH 16  // the number of outputs of every block but the last
#define MATCHER_INPUTS 16  // the number of inputs of the match network
#define MAX_INPUT 127  // features and bottleneck outputs have 7 bits
#define WEIGHT_ZERO 8  // a weight of -8 to 7 is stored as 0 to 15
// The activations of a block's hidden units may add up to no more than this. Since 15 * 4369 is
// 65535, the 16-bit sums of the bottleneck layer then cannot overflow.
#define MAX_ACTIVATION 4369
#define MAX_OUTPUTS 32  // the most outputs that a block can have
#define BOTTLENECK_SHIFT 14  // the bottleneck layer's scales, carries and offsets are in Q14

// A score is a log likelihood ratio against the filler, which stands for any other sound.
#define SCORES_PER_NAT 4
#define PATH_START 96  // a path's score when it has no evidence either way; 0 is a dead path
// What a path pays to skip an HMM state. It is free in a sentence, which is said faster than a
// word.
#define SKIP_COST 2
// A path that waits at a node pays this for each step of speech.
#define IGNORED_SPEECH_COST 8
// Between utterances no score may rise above this, so hours of background noise cannot add up.
#define IDLE_CEILING 108
// This limits what a path pays for the speech before it, so that there is always a best word.
#define LATEST_COST 48
#define GAP_STEPS 5  // no silence inside a word lasts for longer than this
#define SENSITIVITY_STEP 2  // each unit of sensitivity takes this off every threshold
#define CONFIDENCE_STEPS 128  // the confidence table has every second margin from -64 to 190

// A frame of a template is an embedding, with a nibble from each of EMBEDDING_UNITS output units. A
// speaker embedding has a byte from each speaker unit. Output unit 0 detects voice activity. It is
// followed by the embedding units for words, those for passwords, and the speaker units.
#define EMBEDDING_UNITS 8
#define MAX_EMBEDDING 14
#define SPEAKER_UNITS 16
// The cost of matching two frames is the square of the L1 distance between their nibbles, shifted
// right by COST_SHIFT and limited to MAX_COST.
#define COST_SHIFT 4
#define MAX_COST 127
#define WARP_COST 4  // the penalty for warping time by one frame
#define MATCH_ZERO 64  // the match network's first output when a match is as likely as not
#define RECIPROCALS 64  // the length of the table of reciprocals, which replaces division

#define A_NEXT_SET 2  // u8: the set that the best word leads to, until A_CONFIDENCE overwrites it
#define A_TOP_SCORE 3  // u8: the highest score that any path has had in the utterance
#define A_FILL 4  // u8: the number of samples in the current chunk
#define A_CHUNKS 5  // u8: the number of chunks so far in the current frame
// u8: the number of frames so far in the current step, plus the flags STARTED and OVER_TALK.
#define A_FRAMES 6
#define A_EXPONENT 7  // u8: the filterbank's shared exponent; its values are scaled by 2^exponent
// u16: a bound on this frame's differences between consecutive samples, as the bitwise OR of their
// magnitudes.
#define A_PEAK 8
#define A_RECENT 10  // 3 i16: the last three samples, newest first
// u16: the reference level in Q8, which is the log energy that the network sees as MAX_INPUT.
#define A_REFERENCE 16
// u8: the noise floor, which is the loudest band's log energy between words.
#define A_NOISE_FLOOR 18
#define A_ACTIVE_MODE 19  // u8: the mode in effect, which decides what A_PATHS holds
#define A_SILENCE 21  // u8: the number of steps since the last step of speech
#define A_WORST_PART 22  // u8: the best word's worst part, as a grade unless DTW found it
// u8: between utterances, twice the background's mean log energy, modulo 256.
#define A_NOISE_MEAN 22
#define A_BEST_SCORE 23  // u8: the score of the best word
#define A_RIVAL_SCORE 24  // u8: the best score of any other word
// u8: while words are spotted, the number of steps since the best word ended or, between
// utterances, since the sound last changed.
#define A_WAITED 29
// u8: in an utterance that will end at a pause, the log energy of its peaks.
#define A_LEVEL 29
// u16: the number of steps for which the set has been active, if it can time out.
#define A_TIMER 30
#define A_SCRATCH 32  // 80 u8: the scratch area, which the stages use in turn as described below
#define A_POLES 112  // 2*POLES i16: the last two outputs of each resonator
#define A_HISTORY 180  // 2*BANDS u8: the two earlier input frames of the first block, newest first
// rest: the tokens and links, or an utterance's embeddings, followed by the earlier input frames of
// the later blocks.
#define A_PATHS 212

// CHUNK_SAMPLES i32: the chunk's samples, which pre-emphasis turns into the resonators' input.
#define A_CHUNK 32
// POLES u16: one unused sum, and then each band's sum of magnitudes over the frame.
#define A_SUMS 64
// u16: the number of this frame's chunks that ended near full scale.
#define A_CLIPPED 98

#define A_NEW 32  // KERNEL_WIDTH u8: a block's newest input frame, and then its output
#define A_LANES 48  // MAX_OUTPUTS u16: an accumulator for each output of the block

#define A_RETURN 64  // i32: the stage and value that `offer_token` returns
#define A_PATH 68  // i32: the score of the candidate path, before this step's is added
#define A_TOKEN 72  // u32: the token that is being extended
#define A_OPENING 76  // u16: the score of a path that starts at this step
#define A_SKIP 78  // u8: what a path pays to skip an HMM state
#define A_PROBE 80  // u32: the frame that `frame_distances` compares others with
#define A_THEN 84  // u8: the stage that receives the next unit's score or frame's cost
#define A_COUNT 85  // u8: the number of frames for `frame_distances` to compare
#define A_FROM 86  // u16: the offset of those frames in the arena
#define A_COSTS 88  // u8: the cost of the first of those frames; the others follow
// u16: the state of the latest token to be extended. Tokens in lower states are still to come.
#define A_CURSOR 90
#define A_TO 92  // u16: the state that the candidate path moves to
#define A_LINK 94  // u8: the link of the candidate path
#define A_HIGHEST 95  // u8: the best score of any path at this step
#define A_FLOOR 96  // u8: the pruning floor, which a path's score must exceed
#define A_CEILING 97  // u8: the highest score that a path may have
// u16: a loop counter, or the word and next set of a template that has just ended.
#define A_INDEX 98
#define A_FRAME 100  // 2 u32: this step's word embedding and password embedding
#define A_LEADER 108  // u8: the best score of any path before this step
#define A_DROP 109  // u8: how far this step's speech is under A_LEVEL
#define A_OVERTAKEN 110  // u8: 1 if the best word has ended at this step
#define A_BEAM 111  // u8: the number of tokens, less any that links have borrowed

#define A_OFFERED 88  // u8: the score of the candidate path, with this step's added
#define A_LOWER 89  // u8: the lower of that and the best word's score before it
// 2 u16: the last entries of two paths whose values are compared.
#define A_PAIR 100

// TEMPLATE_FRAMES+1 u16: the current row of the DTW matrix, which is the least total cost up to
// each frame of the utterance.
#define A_ROW 32
#define A_ROWS 110  // u8: the number of the template's frames that remain
#define A_WORST 111  // u8: the cost of the template's worst-matched frame

// A token is the head of a path. It has a u16 state, a u8 link and a u8 score, and an unused token
// is all zeros. States are numbered so that a path only ever moves to a higher state, or to a node
// at the end of a word.
#define TOKEN_LINK 2
#define TOKEN_SCORE 3
#define NODE_BITS 11
#define MAX_NODES 2048  // states from 1 up to this are nodes, where a path can wait
#define NODE_MASK 2047
// A state from MAX_NODES on is an arc's number, above this many bits for a place in its chain.
#define PLACE_BITS 5
#define FIRST_ARC 64
#define TAUGHT_STATES 49152  // a state from here on is a u32 in the table of templates
// A link is a u16 back-pointer that records a partial sentence. It has the sentence's last arc,
// above the index of the link for the words before. Index 0 stands for no words. The links are an
// array that starts LINKS_BYTES before R_HISTORY, and so overlaps the last tokens. They are used
// from the highest index down, and borrow only as many tokens as they need.
#define LINK_MASK 31
#define LINKS_BYTES 72
#define LINK_FIELDS_BYTES 8  // the array's last bytes, which hold the following fields
#define K_RIVAL 32  // the index of the u16 entry for the runner-up among the complete sentences
#define K_BEST 33  // the same for the best one
// The index of a u32 that has a doubt for each position up to LAST_DOUBT, as `doubts` explains. Its
// top byte is the number of tokens that are borrowed.
#define K_DOUBTS 17
#define LAST_DOUBT 7  // this position also stands for all later ones
#define DOUBTS_MASK 16777215
#define DOUBT_SHIFT 2  // a doubt falls by one grade for each nat that the other path was behind
// A sentence whose worst doubt has this grade just reaches its threshold. Each grade less allows
// DOUBT_WEIGHT more margin.
#define DOUBT_LIMIT 6
#define DOUBT_WEIGHT 12
// Above its link, a token's link byte has a grade for the path's worst part, which `parts`
// explains. A grade stands for LEAST_PART, plus itself shifted left by PART_SHIFT. In a password,
// the whole byte holds the path's drift instead, which measures how poorly its latest frames have
// matched.
#define LEAST_PART 24
#define PART_SHIFT 3
#define WORST_GRADE 7

#define Q_RECORD 0  // 4 u8: the first four bytes of the record that is being matched
#define Q_CURSOR 4  // u16: the position of the next record in the table, counted in u32
#define Q_LEAST 6  // u16: the sum, over the template's frames, of each frame's least cost
#define Q_QUOTA 8  // u8: the number of templates that this step still has time for
#define Q_HIGH 9  // u8: the best score among the current word's templates
#define Q_SECOND 10  // u8: the second-best score among them
#define Q_OWN 11  // u8: the best score among the templates of the word being taught
#define Q_DISTANCE 12  // u8: the template's DTW distance, kept while its worst drift is found
#define Q_PART 13  // u8: the least bad worst part among the current word's templates

#define A_LOUDEST 316  // u8: the highest log energy in the take
// u8: the noise floor before the take, or just after it if that is higher.
#define A_BACKGROUND 317
#define A_CLIPPINGS 318  // u8: the number of its chunks that ended near full scale
// The least size of A_PATHS in a ROM that can be taught.
#define UTTERANCE_BYTES 108
#define PASSWORD_TOKENS 22  // the most tokens that fit before A_SPEAKER

#define A_SINCE_PLACE 3  // u8: the number of steps since the place was last reported
#define A_READING 19  // u8: 0 after a reset, and then FOLLOWING or FINISHING
#define A_DWELL 23  // u8: the number of steps for which the best path has waited before one word
#define A_ANCHOR 214  // u16: the best path's word, from which the tokens count theirs
#define A_JUDGED 216  // u16: the index of the first word that has no verdict
#define A_STALLED 218  // u16: the number of steps without progress
// u32: a bit for each of the latest words to be judged, which is set unless it was read.
#define A_BLAMED 220
// rest: the tokens, followed by a byte of marks for each.
#define A_READERS 224

#define FOLLOWING 1
#define FINISHING 2  // the end of a sentence is still to be reported

#define A_FILLER 76  // i32: the best score of any phoneme's state at this step
#define A_FIT 80  // u8: the fit of the candidate path
#define A_MARKS 81  // u8: the marks of the candidate path
#define A_TOKEN_MARKS 82  // u8: the marks of the token that is being extended
#define A_SOURCE_MARKS 83  // u8: the marks of A_SOURCE
#define A_WAITING_COST 85  // u8: what a path pays to stay between words at this step
#define A_ENTERED 100  // i32: the stage and value that `enter_word` returns
#define A_SOURCE 104  // u32: the best token between words, from which paths jump

// A story's token has these bytes, and then its score. The first two are its state. Its marks are
// the verdicts that its path gave to the four words before, with the latest in the low bits.
#define TOKEN_PLACE 0  // 1 plus an offset in its word's chains, or 0 while it waits before the word
#define TOKEN_WORD 1  // the index of its word, less A_ANCHOR, plus AT_ANCHOR
// How well its word has matched so far or, while it waits, the number of steps of other speech.
#define TOKEN_FIT 2
#define AT_ANCHOR 128
#define READER_BYTES 5  // the size of a token with its marks
#define BEST_READER 160  // the score that the best token has between steps
#define MARKED_WORDS 4

// The engine is a set of stages, which never call one another. The driver calls a stage as
// stage(arena, rom, value). It returns the number of the next stage, plus that stage's value
// shifted left by STAGE_BITS. Each constant is the name of its function in capitals.
#define STAGE_BITS 6
#define S_DONE 0
#define S_START 1
#define S_PRE_EMPHASISE 2
#define S_RESCALE 3
#define S_FILTERBANK 4
#define S_LOG_ENERGIES 5
#define S_FOLLOW_LEVEL 6
#define S_NEXT_FRAME 7
#define S_ENERGY_GATE 8
#define S_TDNN_HIDDEN 9
#define S_TDNN_BOTTLENECK 10
#define S_SCORE_UNIT 11
#define S_START_STEP 12
#define S_MARK_PARTS 13
#define S_WEIGH_LEVEL 14
#define S_START_AFRESH 15
#define S_VOICE_ACTIVITY 16
#define S_START_PATH 17
#define S_PICK_TOKEN 18
#define S_EXTEND_TOKEN 19
#define S_EXPAND_NODE 20
#define S_OFFER_TOKEN 21
#define S_END_WORD 22
#define S_END_STEP 23
#define S_JUDGE_PARTS 24
#define S_ENDPOINT 25
#define S_SPOT 26
#define S_ANSWER 27
#define S_CHECK_TIMEOUT 28
#define S_ENTER_SET 29
#define S_CLEAR_TOKENS 30
// These stages are linked only into a ROM that has a grammar.
#define S_LINK_WORD 31
#define S_END_SENTENCE 32
#define S_WEIGH_RIVAL 33
#define S_MARK_DOUBT 34
#define S_WEIGH_WILDCARD 35
#define S_AWAIT_SENTENCE 36
#define S_JUDGE_SLOTS 37
#define S_BACKTRACE 38
#define S_RESOLVE_SLOTS 39
// These stages are linked only into a ROM that can be taught.
#define S_REPORT_ENERGIES 40
#define S_ROUTE_TEMPLATES 41
#define S_EMBED 42
#define S_APPEND_FRAME 43
#define S_FRAME_DISTANCES 44
#define S_NEXT_TEMPLATE 45
#define S_START_ROWS 46
#define S_DTW_ROW 47
#define S_DRIFT_ROW 48
#define S_MATCHER_INPUTS 49
#define S_RANK_WORD 50
#define S_JUDGE_UTTERANCE 51
#define S_START_TEMPLATES 52
#define S_EXTEND_TEMPLATE 53
#define S_FRAME_SCORE 54
#define S_SPEAKER_SCORE 55
#define STAGES 56
// These stages are linked only into a ROM that holds a story. They share their numbers with stages
// that such a ROM never has.
#define S_START_READING 12
#define S_FIND_FILLER 40
#define S_PICK_READER 41
#define S_EXTEND_READER 42
#define S_LEAVE_GAP 43
#define S_ENTER_WORD 44
#define S_WEIGH_STATE 45
#define S_OFFER_READER 46
#define S_JUMP 47
#define S_FIND_READER 48
#define S_JUDGE_WORD 49
#define S_WATCH_PROGRESS 50

// The ROM's fields follow the header. Each is an i32, and these are their indexes when the whole
// ROM is read as an array of i32. Offsets are in bytes from the start of the ROM.
#define R_ROM_LIMIT 13  // the ROM budget that it was made for, in bytes
#define R_RAM_LIMIT 14  // the RAM budget that it was made for, in bytes
#define R_BLOCK_COUNT 15  // the number of TDNN blocks; any match network follows them
#define R_SILENT_HISTORY 16  // the offset of the later blocks' history after a long silence
#define R_HISTORY 17  // where that history starts in the arena; it runs to the arena's end
#define R_UNITS 18  // the offset of the output units: each is an i32 bias and its i8 weights
#define R_UNIT_COUNT 19  // the number of output units
#define R_UNIT_INPUTS 20  // the number of weights in each
#define R_SCORE_SHIFT 21  // the right shift that turns an output unit's sum into a score
#define R_SETS 22  // the offset of the sets' fields
#define R_NODES 23  // the offset at which node 0 would be; nodes are numbered from 1
#define R_ARCS 24  // the offset at which arc 0 would be; arcs are numbered from FIRST_ARC
#define R_WORDS 25  // the offset of the words' rules; one more rule serves all taught words
#define R_CONFIDENCE 26  // the offset of the confidence table, which is CONFIDENCE_STEPS u8
#define R_TOKENS 27  // the number of tokens, which is the greatest width of the beam
#define R_LINKS 28  // the most links that may be in use, or 0 if the ROM has no grammar
#define R_MATCHER 29  // the offset of the fields of the match network's block
#define R_RECIPROCALS 30  // the offset of RECIPROCALS u16, of which entry n is 65535 / n
#define R_LIMITS 31  // four u8 thresholds on scores, whose byte offsets are the L_ constants
// A take that scores below this against its word's other takes is refused. The next byte is the
// same threshold for a password.
#define L_UNLIKE 124
#define L_ALIKE 126  // a take that scores above this for another word is refused
#define L_VERIFIED 127  // the least score at which a password is accepted
#define R_BLOCKS 32  // the offset of the first block's fields, for programs that parse a ROM

// These are the byte offsets of the tables that are in the same place in every ROM.
#define T_STAGES 132  // a u16 code offset for each stage but S_DONE, with the Thumb bit set
// Each resonator has 4 i32: its coefficients a1 and a2 in Q14, a gain, and its sum's offset.
#define T_FILTERS 244
#define T_LOGS 516  // 32 u8: 12 * log2(x), for x from 1 to 2
#define T_BLOCKS 548  // the fields of each block

// These are the indexes of a block's fields, each of which is an i32. A block is a hidden layer of
// ReLUs followed by a linear bottleneck layer. Its 4-bit weights are stored in groups of 8 hidden
// units. A group has 8 u16 biases, then a u32 of the units' weights for each input, and then, for
// each of the 8 units, a u32 of bottleneck weights for every 8 outputs. Nibbles 0 to 7 of a u32
// belong to units 0, 2, 4, 6, 1, 3, 5 and 7.
#define B_WEIGHTS 0  // the offset of the weights
#define B_GROUPS 1  // the number of groups
#define B_HISTORY 2  // the offset of its earlier input frames in the arena
#define B_CONTEXT 3  // the number of earlier frames that it reads
#define B_OUTPUTS 4  // the number of outputs
#define B_GAIN 5  // the factor, in Q16, that turns a hidden unit's sum into its activation
// The offset of a table in which each output has a u16 scale, a u16 carry (the weight of the
// residual connection) and an i32 offset.
#define B_SCALES 6
#define B_THEN 7  // the stage and value that `tdnn_bottleneck` returns
#define BLOCK_BYTES 32
#define BLOCK_OFFSET_BITS 11  // the bits that a block's offset takes in a stage's value

// These are the indexes of a set's fields, each of which is a u16.
#define SET_NODE 0  // the first node of its graph; grammars may share their other nodes
#define SET_WAIT 1  // the number of steps for which spot mode waits for a better word
#define SET_PAUSE 2  // the number of steps without speech that end an utterance
#define SET_TIMEOUT 3  // the number of steps until it times out, or 0 if it never does
#define SET_THEN 4  // the set that a time-out leads to
#define SET_TAUGHT_NEXT 5  // the set that its taught words lead to
#define SET_SENTENCES 6  // 1 if its graph is a grammar
#define SET_STRAY 7  // what a word or sentence pays for each step of speech before or after it
// In a grammar, these replace SET_PAUSE where more words may follow, and where some must.
#define SET_OPEN_PAUSE 8
#define SET_UNFINISHED_PAUSE 9
#define SET_WILDCARD 10  // the output unit of its grammar's wildcard, or 0 if that has none
#define SET_BYTES 22

// These are the indexes of a node's and an arc's fields, each of which is a u16. A chain or a list
// of sums is located by half of its byte offset.
#define NODE_ARC 0  // its first arc; its arcs end where the next node's start
// The low byte is the word that is recognised if a path ends here, or NO_WORD. The high byte is the
// set that the word leads to.
#define NODE_WORD 1
#define NODE_SUMS 2  // the sums to evaluate if a path ends here
#define NODE_BYTES 6
#define ARC_CHAIN 0  // its chain of HMM states
// The low NODE_BITS are the node that it leads to. The bits above count the leading states that it
// shares with the arc before.
#define ARC_NODE 1
#define ARC_COST 2  // its cost in the low byte, and its word's symbol table index in the high byte
// The sums to evaluate if the best path takes this arc. It is 0 for an arc that gets no link,
// because it is a wildcard or its word is the only one that can come there.
#define ARC_SUMS 3
#define ARC_BYTES 8

// A chain has a u16 for each HMM state, which holds the state's output unit and two flags.
#define STATE_LAST 32768  // it is the last state of its chain
#define STATE_SKIPPABLE 16384  // a path may skip it
#define STATE_UNIT 16383  // the mask for the output unit

// Sums are the small programs that compute slots' values, in two registers called the number and
// the bank. An instruction is a u16 with one of these operations above a SUM_BITS operand, and a
// u16 of 0 ends the program.
#define SUM_BITS 14
#define SUM_ADD 0  // add the operand to the number
#define SUM_TIMES 1  // multiply the number by the operand
#define SUM_BANK 2  // add the number to the bank, and clear the number
#define SUM_GIVE 3  // emit the bank plus the number as a record under the operand, and clear both
// The sums compute a time as 100 for each hour, plus the minutes. "A.m." adds this many hours once,
// and "p.m." adds them twice.
#define HALF_DAY_HOURS 25
#define SPOKEN_TIME_BITS 13  // the width of a time in that form

// A word's rule says when it is accepted. These are the byte offsets of its fields.
#define W_THRESHOLD 0  // u8: the least margin that is accepted, plus THRESHOLD_ZERO
#define W_SPOT_THRESHOLD 1  // u8: the same for spot mode, when the word is not expected
#define W_LONGEST 2  // u8: the most steps of speech that the word can last without a penalty
#define W_WORST_PART 3  // u8: the limit on its worst part, in the units of scores
#define WORD_BYTES 4
#define THRESHOLD_ZERO 64

// These are the indexes of a story's other fields, which follow those in `abi`. The offset of the
// chains. A word has one for each pronunciation, which is a u8 output unit for each HMM state and
// then a 0. A second 0 follows its last chain.
#define Y_CHAINS 4
#define Y_ENTRIES 5  // the offset of a u16 for each word, which locates its first chain
// The rest are in the units of scores. `Costs` in the host's rom/story.py says what each means.
#define Y_OTHER_SPEECH 6
#define Y_WORST_STEP 7
#define Y_QUICK_STATE 8
#define Y_SKIP 9
#define Y_REPLACE 10
#define Y_JUMP 11
#define Y_BACK 12
#define Y_AHEAD 13
#define Y_FIRST_FIT 14
#define Y_BEST_FIT 15
#define Y_ALLOWANCE 16
#define Y_LEAST_FIT 17
#define Y_SUSPICION 18
#define Y_SECOND_TRY 19
#define Y_LOST 20
#define STORY_BYTES 84
// In a story, output unit 0 is followed by those of silence and of each phoneme's states, in any
// context. This many units are needed for that, and the rest depend on a neighbouring phoneme.
#define PLAIN_UNITS 84
#define MAX_ENTRY_BYTES 250  // the most that one word's chains may take

#define MAGIC 0x50415453u  // the first u32 of a ROM
#define LAYOUT_ID 0x1f2de224u  // a checksum of all of the constants above
#define MEAN_SHIFT 7  // for a DC offset
// For each doubt, the percentage of such values that are right.
#define DOUBT_PERCENTAGES 98, 94, 92, 89, 86, 80, 72, 60

#endif
