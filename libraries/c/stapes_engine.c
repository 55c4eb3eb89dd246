// Generated from the firmware's source by `invoke libraries`. Do not edit it.
//
// This is the recogniser in portable C. Each function is the translation of the one that has its
// name in firmware/engine, and gives the same results, bit for bit.

#include "stapes_engine.h"

#if STAPES_PORTABLE

// ---- filterbank_reference.py ----
//
// The reference implementation of `filterbank`, which is what a PC runs.

HELPER int32_t signed_(int32_t u16) {
    return (int16_t)(u16 & 0xFFFF);
}

// Filter the chunk with (1 - 1/z)(1 - 1/z^2): pre-emphasis and the resonators' shared zeros.
//
// It also tracks the frame's peak, and counts the chunk if it ends near full scale.
STAGE int32_t pre_emphasise(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)rom;
    (void)value;
    any32_t *chunk = PTR32(arena + A_CHUNK);
    any16_t *recent = PTR16(arena + A_RECENT);
    int32_t x1 = signed_(recent[0]);
    int32_t x2 = signed_(recent[1]);
    int32_t x3 = signed_(recent[2]);
    int32_t peak = PTR16(arena + A_PEAK)[0];
    UNROLL
    for (int32_t i = 0; i < CHUNK_SAMPLES; i++) {
        int32_t x = chunk[i];
        int32_t step = x - x1;
        chunk[i] = step - (x2 - x3);
        peak |= step ^ (step >> 31);
        x3 = x2;
        x2 = x1;
        x1 = x;
    }
    if (!(-7 <= (x1 >> 12) && (x1 >> 12) < 7)) {
        arena[A_CLIPPED] += 1;
    }
    recent[0] = x1;
    recent[1] = x2;
    recent[2] = x3;
    PTR16(arena + A_PEAK)[0] = peak;
    return SHL(peak, arena[A_EXPONENT]) >> 16 ? S_RESCALE : S_FILTERBANK;
}

// Lower the shared exponent until the frame's largest difference of samples fits 16 bits.
STAGE int32_t rescale(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)rom;
    (void)value;
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    int32_t shift = 1;
    while (SHL(u16[A_PEAK >> 1], byte[A_EXPONENT] - shift) >> 16) {
        shift += 1;
    }
    byte[A_EXPONENT] -= shift;
    for (int32_t i = A_POLES >> 1; i < (A_POLES >> 1) + 2 * POLES; i++) {
        u16[i] = signed_(u16[i]) >> shift;
    }
    for (int32_t i = A_SUMS >> 1; i < (A_SUMS >> 1) + POLES; i++) {
        u16[i] >>= shift;
    }
    return S_FILTERBANK;
}

// Run each resonator over the chunk, and add to each band's sum of magnitudes.
//
// A band is the difference of two neighbouring resonators. Away from their centre frequencies the
// two move together, so the difference is a fourth-order band-pass filter for the cost of a
// second-order one. Every second sample is enough to measure its magnitude.
STAGE int32_t filterbank(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)value;
    uint8_t *byte = arena;
    any32_t *chunk = PTR32(arena + A_CHUNK);
    any16_t *outputs = PTR16(arena + A_POLES);
    any16_t *sums = PTR16(arena + A_SUMS);
    const any32_t *filters = CONST32(rom + T_FILTERS);
    UNROLL
    for (int32_t i = 0; i < CHUNK_SAMPLES; i++) {
        chunk[i] = SHL(chunk[i], byte[A_EXPONENT] + INPUT_SHIFT) + (1 << 13);
    }
    int32_t dither = SHL((DITHER_STEP * byte[A_CHUNKS]) & 255, SUM_SHIFT - 8);
    int32_t below0 = 0;
    int32_t below1 = 0;
    int32_t below2 = 0;
    int32_t below3 = 0;
    for (int32_t pole = 0; pole < POLES; pole++) {
        int32_t a1 = filters[4 * pole];
        int32_t a2 = filters[4 * pole + 1];
        int32_t last = signed_(outputs[2 * pole]);
        int32_t before = signed_(outputs[2 * pole + 1]);
        int32_t total = 0;
        UNROLL
        for (int32_t i = 0; i < CHUNK_SAMPLES; i += 2) {
            before = (chunk[i] + a1 * last + a2 * before) >> 14;
            last = (chunk[i + 1] + a1 * before + a2 * last) >> 14;
            int32_t gap = below0 - last;
            total += gap ^ (gap >> 31);
            below0 = below1;
            below1 = below2;
            below2 = below3;
            below3 = last;
        }
        outputs[2 * pole] = last;
        outputs[2 * pole + 1] = before;
        sums[pole] += (total * filters[4 * pole + 2] + dither) >> SUM_SHIFT;
    }
    byte[A_CHUNKS] += 1;
    return byte[A_CHUNKS] == FRAME_CHUNKS ? S_LOG_ENERGIES : S_DONE;
}

// Turn the frame's sums into log filterbank energies, and raise the exponent if it can.
STAGE int32_t log_energies(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)value;
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    for (int32_t band = 0; band < BANDS; band++) {
        int32_t total = u16[(A_SUMS >> 1) + 1 + band] | 1;
        int32_t level = 12 * (15 + MAX_EXPONENT - byte[A_EXPONENT]) - ENERGY_OFFSET;
        while (total < 0x8000) {
            total = SHL(total, 1);
            level -= 12;
        }
        byte[A_NEW + band] = min32(max32(level + rom[T_LOGS + (total >> 10) - 32], 0), 255);
    }
    if (byte[A_EXPONENT] < MAX_EXPONENT && SHL(u16[A_PEAK >> 1], byte[A_EXPONENT]) < 0x8000) {
        byte[A_EXPONENT] += 1;
        for (int32_t i = A_POLES >> 1; i < (A_POLES >> 1) + 2 * POLES; i++) {
            u16[i] = SHL(u16[i], 1);
        }
    }
    u16[A_PEAK >> 1] = 0;
    byte[A_CHUNKS] = 0;
    return (byte[A_MODE] >> 1) == (MODE_TEACH >> 1) ? S_REPORT_ENERGIES : S_FOLLOW_LEVEL;
}

// Normalise the log energies to a reference level that jumps to each peak and falls slowly.
//
// This is the automatic gain control. When the reference rises, the earlier frames are lowered to
// match. Every second frame completes a step and goes on to the energy gate.
STAGE int32_t follow_level(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)rom;
    (void)value;
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    int32_t loudest = 0;
    UNROLL
    for (int32_t i = A_NEW; i < A_NEW + BANDS; i++) {
        loudest = max32(loudest, byte[i]);
    }
    byte[A_NOISE_FLOOR] = min32(byte[A_NOISE_FLOOR] + NOISE_RISE, loudest);
    loudest = min32(max32(max32(loudest, byte[A_NOISE_FLOOR] + NOISE_HEADROOM), MAX_INPUT), 255);
    int32_t reference = max32(u16[A_REFERENCE >> 1] - RELEASE_Q8, SHL(loudest, 8));
    int32_t rise = (reference >> 8) - (u16[A_REFERENCE >> 1] >> 8);
    u16[A_REFERENCE >> 1] = reference;
    UNROLL
    for (int32_t i = A_NEW; i < A_NEW + BANDS; i++) {
        byte[i] = max32(byte[i] + MAX_INPUT - (reference >> 8), 0);
    }
    if (rise > 0) {
        for (int32_t i = A_HISTORY; i < A_HISTORY + 2 * BANDS; i++) {
            byte[i] = max32(byte[i] - rise, 0);
        }
    }

    byte[A_FRAMES] ^= STEP_FRAMES - 1;
    if (!(byte[A_FRAMES] & (STEP_FRAMES - 1))) {
        return S_ENERGY_GATE;
    }
    any32_t *word = PTR32(arena);
    UNROLL
    for (int32_t i = 0; i < (BANDS >> 2); i++) {
        word[((A_HISTORY + BANDS) >> 2) + i] = word[(A_HISTORY >> 2) + i];
        word[(A_HISTORY >> 2) + i] = word[(A_NEW >> 2) + i];
    }
    return S_NEXT_FRAME;
}

// ---- front_end.py ----
//
// The stages that prepare the front end after a reset and between frames.

// After a reset, initialise the filterbank and give the TDNN the history of a long silence.
//
// The first sample is treated as if it had always been there, so a DC offset causes no click.
STAGE int32_t start(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)value;
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    const any32_t *field = CONST32(rom);
    const uint8_t *silent_history = rom + field[R_SILENT_HISTORY];
    UNROLL
    for (int32_t i = 0; i < 3; i++) {
        u16[(A_RECENT >> 1) + i] = u16[A_CHUNK >> 1];
    }
    for (int32_t i = 0, i_end = CONST16(rom)[H_ARENA_BYTES >> 1] - field[R_HISTORY]; i < i_end;
            i++) {
        byte[field[R_HISTORY] + i] = silent_history[i];
    }
    byte[A_EXPONENT] = MAX_EXPONENT;
    byte[A_FRAMES] = STARTED;
    return S_PRE_EMPHASISE;
}

// Clear the bands' sums for the next frame, unless the caller has an event to read first.
//
// The sums share the scratch area with an event's payload. The call after an event starts here,
// with that `event`, and after EVENT_ENERGIES it goes on to process the energies.
STAGE int32_t next_frame(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t event) {
    (void)rom;
    if (event == EVENT_ENERGIES) {
        return S_FOLLOW_LEVEL;
    }
    if (!arena[A_EVENT]) {
        UNROLL
        for (int32_t i = 0; i < ((POLES + 1) >> 1); i++) {
            PTR32(arena + A_SUMS)[i] = 0;
        }
    }
    return S_DONE;
}

// ---- energy_gate.py ----
//
// The energy gate, which saves cycles by running only the front end while the room is quiet.

// Above this log energy the gate stays open, because a word could start with too small a change.
#define QUIET_ROOM 128
// These thresholds are on the change in the mean over all bands, in quarters of a dB. Background
// noise alone can cross the lower one, so that opens the gate only for the short hangover.
#define FLICKER 2
#define CHANGE 6
// This is longer than the TDNN's context, so its history holds only background when the gate
// closes.
#define HANGOVER_STEPS 8
#define SHORT_HANGOVER_STEPS 2

// Between utterances in a quiet room, skip the TDNN unless the sound has recently changed.
STAGE int32_t energy_gate(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)rom;
    uint8_t *byte = arena;
    if (!byte[A_SPEECH]) {
        // A_NOISE_FLOOR is not used, as it takes over half a second to settle after a reset.
        int32_t loudest = 0;
        UNROLL
        for (int32_t i = 0; i < BANDS; i++) {
            value += byte[A_NEW + i] + byte[A_HISTORY + i];
            if (byte[A_NEW + i] > loudest) {
                loudest = byte[A_NEW + i];
            }
        }
        loudest += byte[A_REFERENCE + 1] - MAX_INPUT;
        value = (((value >> 4) + 2 * byte[A_REFERENCE + 1] - byte[A_NOISE_MEAN] + 128) & 255) - 128;
        if (value > CHANGE || value < -CHANGE || loudest > QUIET_ROOM) {
            byte[A_WAITED] = 0;
        } else {
            if (value > FLICKER && byte[A_WAITED] > HANGOVER_STEPS - SHORT_HANGOVER_STEPS) {
                byte[A_WAITED] = HANGOVER_STEPS - SHORT_HANGOVER_STEPS;
            }
            value = value > 0 ? 1 : value >> 8;
        }
        byte[A_NOISE_MEAN] += value;
        if (byte[A_WAITED] >= HANGOVER_STEPS) {
            UNROLL
            for (int32_t i = 0; i < (BANDS >> 2); i++) {
                PTR32(arena + A_HISTORY)[i] = PTR32(arena + A_NEW)[i];
            }
            return THEN(S_START_STEP, 1);
        }
    }
    return THEN(S_TDNN_HIDDEN, T_BLOCKS);
}

// ---- tdnn_reference.py ----
//
// The reference implementation of `tdnn`, which is what a PC runs.

// Return the offset in the arena of a block's input frame from `age` steps ago.
HELPER int32_t frame_at(const uint8_t *restrict rom, int32_t block, int32_t age) {
    return age ? CONST32(rom + block)[B_HISTORY] + KERNEL_WIDTH * (age - 1) : A_NEW;
}

// Add a hidden unit's activation to eight of the bottleneck's sums, each by its own weight.
HELPER int32_t add_to_lanes(uint8_t *restrict arena, int32_t row, int32_t weights,
        int32_t activation) {
    any32_t *lanes = PTR32(arena + (A_LANES + 16 * row));
    UNROLL
    for (int32_t k = 0; k < 4; k++) {
        lanes[k] += (uint32_t)activation * (uint32_t)((weights >> (4 * k)) & 0xF000F);
    }
    return 0;
}

// Compute a block's hidden ReLU layer, and accumulate it into the bottleneck layer's sums.
//
// `value` is the offset of the block's fields. Hidden units are computed eight at a time and never
// stored, so the width of the layer costs no RAM.
STAGE int32_t tdnn_hidden(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    const any32_t *block = CONST32(rom + value);
    any32_t *lanes = PTR32(arena + A_LANES);
    int32_t row_words = block[B_OUTPUTS] >> 3;
    for (int32_t i = 0, i_end = 4 * row_words; i < i_end; i++) {
        lanes[i] = 0;
    }
    // Weights are stored WEIGHT_ZERO too high, so every sum is too high by this much.
    uint32_t excess = 0;
    uint8_t *frame = NULL;
    for (int32_t age = 0, age_end = 1 + block[B_CONTEXT]; age < age_end; age++) {
        frame = arena + frame_at(rom, value, age);
        UNROLL
        for (int32_t i = 0; i < KERNEL_WIDTH; i++) {
            excess += frame[i];
        }
    }
    excess = excess * (WEIGHT_ZERO * 0x10001);
    int32_t allowance = MAX_ACTIVATION;
    int32_t at = block[B_WEIGHTS];  // an offset from `rom`
    for (int32_t turn = 0, turn_end = block[B_GROUPS]; turn < turn_end; turn++) {
        const any32_t *biases = CONST32(rom + at);
        at += 16;
        // Each of these holds the 16-bit sums of two units, so one multiply makes two products.
        uint32_t pair0 = 0;
        uint32_t pair1 = 0;
        uint32_t pair2 = 0;
        uint32_t pair3 = 0;
        for (int32_t age = 0, age_end = 1 + block[B_CONTEXT]; age < age_end; age++) {
            frame = arena + frame_at(rom, value, age);
            const any32_t *weights = CONST32(rom + at);
            at += 4 * KERNEL_WIDTH;
            UNROLL
            for (int32_t i = 0; i < KERNEL_WIDTH; i++) {
                uint32_t x = (uint32_t)frame[i];
                uint32_t nibbles = (uint32_t)weights[i];
                pair0 += x * nibbles;  // unmasked: the other three pairs are taken out below
                pair1 += x * ((nibbles >> 4) & 0xF000F);
                pair2 += x * ((nibbles >> 8) & 0xF000F);
                pair3 += x * ((nibbles >> 12) & 0xF000F);
            }
        }
        pair0 -= (pair1 << 4) + (pair2 << 8) + (pair3 << 12);
        for (int32_t pair = 0; pair < 4; pair++) {
            uint32_t sums = pair0 + (uint32_t)biases[pair] - excess;
            pair0 = pair1;
            pair1 = pair2;
            pair2 = pair3;
            for (int32_t half = 0; half < 2; half++) {
                if (sums & 0x8000) {  // a sum is stored plus 0x8000, so this is the ReLU's test
                    int32_t activation = min32(((int32_t)(sums & 0x7FFF) * block[B_GAIN]) >> 16,
                            allowance);
                    if (activation) {
                        allowance -= activation;
                        for (int32_t row = 0; row < row_words; row++) {
                            add_to_lanes(arena, row, *CONST32(rom + (at + 4 * row)), activation);
                        }
                    }
                }
                sums >>= 16;
                at += 4 * row_words;
            }
        }
    }
    return THEN(S_TDNN_BOTTLENECK, value + SHL(MAX_ACTIVATION - allowance, BLOCK_OFFSET_BITS));
}

// Scale the bottleneck sums into the block's outputs, and move its input into its history.
//
// `value` has the total of the hidden activations, above the offset of the block's fields.
STAGE int32_t tdnn_bottleneck(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *new = arena + A_NEW;
    const any32_t *block = CONST32(rom + (value & ((1 << BLOCK_OFFSET_BITS) - 1)));
    uint8_t *history = arena + block[B_HISTORY];
    for (int32_t i = KERNEL_WIDTH * block[B_CONTEXT] - 1; i > -1; i--) {
        history[i] = i >= KERNEL_WIDTH ? history[i - KERNEL_WIDTH] : new[i];
    }

    int32_t excess = WEIGHT_ZERO * (value >> BLOCK_OFFSET_BITS);
    any16_t *lanes = PTR16(arena + A_LANES);
    const any16_t *scales = CONST16(rom + block[B_SCALES]);
    const any32_t *offsets = CONST32(rom + block[B_SCALES]);
    // Outputs past the 16th overwrite lanes that have been read, and have a carry of 0.
    for (int32_t i = 0, i_end = block[B_OUTPUTS]; i < i_end; i++) {
        int32_t total = (lanes[i] - excess) * scales[4 * i] + new[i] * scales[4 * i + 1];
        new[i] = min32(max32((total + offsets[2 * i + 1]) >> BOTTLENECK_SHIFT, 0), MAX_INPUT);
    }
    return block[B_THEN];
}

// Compute the score of one output unit, such as an HMM state's, from the TDNN's outputs.
//
// `value` is the unit's number, and the score is passed to the stage in A_THEN.
STAGE int32_t score_unit(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    const any32_t *field = CONST32(rom);
    int32_t unit = field[R_UNITS] + value * (4 + field[R_UNIT_INPUTS]);  // an offset from `rom`
    int32_t total = *CONST32(rom + unit);
    for (int32_t i = 0, i_end = field[R_UNIT_INPUTS]; i < i_end; i++) {
        total += arena[A_NEW + i] * (int8_t)rom[unit + 4 + i];
    }
    return THEN(arena[A_THEN], total >> field[R_SCORE_SHIFT]);
}

// ---- parts.py ----
//
// Makes every part of an utterance answer for itself.
//
// A path's score is a sum, in which a long stretch that fits hides a word that does not. So each
// path also carries its worst part: the furthest that it has ever been below the highest score that
// any path had reached by then. A wrong word shows there, and so does speech before or after the
// path.

// The margin that an answer can have over its threshold, for each unit that its worst part is
// within the limit.
#define PART_WEIGHT 2
// The worst of many parts is worse than that of a few. So the limit rises by 1 for every two steps
// of speech beyond _SHORT_STEPS, but by no more than _MOST_EXCUSED.
#define SHORT_STEPS 40
#define MOST_EXCUSED 24

// Bring each token's worst part up to date, and find the beam and its leading score.
//
// `activity` is the score of the voice activity unit, and is passed on. Spotted words have no
// utterance to be judged against, a take is kept whole, and a password's paths keep their drift.
STAGE int32_t mark_parts(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t activity) {
    uint8_t *byte = arena;
    PTR32(arena)[A_LEADER >> 2] = 0;  // this also clears A_DROP and A_OVERTAKEN
    int32_t borrowed = CONST32(rom)[R_LINKS] ? byte[CONST32(rom)[R_HISTORY] - 1] : 0;
    byte[A_BEAM] = CONST32(rom)[R_TOKENS] - borrowed;
    int32_t mode = byte[A_ACTIVE_MODE];
    int32_t sentences = CONST16(rom
            + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]))[SET_SENTENCES];
    if ((mode == MODE_SPOT && !sentences) || mode > MODE_SPOT) {
        return THEN(S_VOICE_ACTIVITY, activity);
    }
    if (!byte[A_SPEECH]) {
        byte[A_TOP_SCORE] = 0;
        byte[A_FRAMES] = STARTED;
    } else if (rom[H_WORDS]) {
        for (int32_t at = A_PATHS, at_end = A_PATHS + 4 * byte[A_BEAM]; at < at_end; at += 4) {
            int32_t score = byte[at + TOKEN_SCORE];
            if (score) {
                if (score > byte[A_LEADER]) {
                    byte[A_LEADER] = score;
                }
                int32_t grade = (byte[A_TOP_SCORE] - score - LEAST_PART) >> PART_SHIFT;
                if (grade > (byte[at + TOKEN_LINK] >> PLACE_BITS)) {
                    grade = SHL(grade < WORST_GRADE ? grade : WORST_GRADE, PLACE_BITS);
                    byte[at + TOKEN_LINK] = (byte[at + TOKEN_LINK] & LINK_MASK) | grade;
                }
            }
        }
    }
    return activity > 0 ? THEN(S_WEIGH_LEVEL, activity) : S_VOICE_ACTIVITY;
}

// Lower the margin to what the best word's worst part allows.
//
// A worst part that is just at the word's limit allows a margin that is just at its threshold.
STAGE int32_t judge_parts(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t margin) {
    uint8_t *byte = arena;
    int32_t word = byte[A_BEST] < rom[H_WORDS] ? byte[A_BEST] : rom[H_WORDS];
    const uint8_t *rule = rom + (CONST32(rom)[R_WORDS] + WORD_BYTES * word);
    int32_t worst = LEAST_PART + SHL(byte[A_WORST_PART], PART_SHIFT);
    if (byte[A_TOP_SCORE] - byte[A_BEST_SCORE] > worst) {
        worst = byte[A_TOP_SCORE] - byte[A_BEST_SCORE];
    }
    int32_t excused = (byte[A_SPEECH] - SHORT_STEPS) >> 1;
    if (excused > 0) {
        worst -= excused < MOST_EXCUSED ? excused : MOST_EXCUSED;
    }
    int32_t most = rule[W_THRESHOLD] - THRESHOLD_ZERO + PART_WEIGHT * (rule[W_WORST_PART] - worst);
    return THEN(S_ENDPOINT, margin < most ? margin : most);
}

// ---- near_speaker.py ----
//
// Tells the near speaker from fainter sound, such as a television, by their levels.
//
// The network cannot do that alone, because the level follower lifts whatever is loudest to full
// scale. So the engine keeps the level of the utterance's peaks. Speech far under that is
// background. Speech far over it is from someone nearer, whose utterance replaces the one in
// progress.
//
// Levels are log energies, in units of 0.5 dB.

// Pre-emphasis can make an S louder than any vowel, so an utterance's level is measured in the
// bands below this one. The bands above only show that a step is not faint, and count for this much
// less.
#define VOWEL_BANDS 9
#define HISS 12
#define FAINT 56  // speech this far under the utterance's level is background
// Once talk has been heard behind the speaker, every step counts as this much fainter.
#define OVER_TALK_DROP 30
#define TALK_STEPS 8  // fainter speech that lasted longer than this was such talk
// An utterance that is stored for DTW cannot get its first sounds back, and a take keeps even weak
// ones. So it starts afresh only after this much fainter speech.
#define TAUGHT_TALK_STEPS 28
#define ONSET_STEPS 3  // the steps that a word's first sounds take to reach its level
// A rise of _RISE starts a new utterance, less 1 for each step of speech before it, because after
// more speech the speaker's own peaks are better known. It must always be over _LEAST_RISE.
#define RISE 30
#define LEAST_RISE 12
// Speech that a path is following well is probably the speaker's own, and takes a larger rise.
#define FOLLOWED 130
#define FOLLOWED_DEFICIT 32
#define FOLLOWED_RISE 14

// Compare the level of a step of speech with the utterance's.
//
// `activity` is the score of the voice activity unit. It is passed on, unless the step is faint.
STAGE int32_t weigh_level(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t activity) {
    uint8_t *byte = arena;
    int32_t level = 0;
    int32_t drop = 0;
    for (int32_t at = 0; at < 2 * BANDS; at++) {
        int32_t energy = byte[A_HISTORY + at];
        if ((at & (BANDS - 1)) >= VOWEL_BANDS) {
            energy -= HISS;
        } else if (energy > level) {
            level = energy;
        }
        if (energy > drop) {
            drop = energy;
        }
    }
    int32_t peak = byte[A_SPEECH] ? byte[A_LEVEL] : 0;
    int32_t rise = level + byte[A_REFERENCE + 1] - MAX_INPUT - peak;
    if (rise < 0) {
        drop = level - drop - rise;
        if (byte[A_FRAMES] & OVER_TALK) {
            drop += OVER_TALK_DROP;
        } else if (!rom[H_WORDS]) {  // a template keeps its take's weak sounds, so this must too
            drop = 0;
        }
        byte[A_DROP] = drop > 0 ? drop : 0;
        return S_VOICE_ACTIVITY + (drop > FAINT ? 0 : SHL(activity, STAGE_BITS));
    }
    byte[A_LEVEL] = peak + rise;
    if (byte[A_SPEECH] > ONSET_STEPS) {
        level = RISE - byte[A_SPEECH];
        if (level < LEAST_RISE) {
            level = LEAST_RISE;
        }
        if (byte[A_LEADER] > FOLLOWED && byte[A_TOP_SCORE] - byte[A_LEADER] < FOLLOWED_DEFICIT) {
            level += FOLLOWED_RISE;
        }
        if (rise > level) {
            return S_START_AFRESH;
        }
        // The level lags, so that a rise which takes a few steps is still seen whole.
        byte[A_LEVEL] = peak + ((rise + 3) >> 2);
    }
    return THEN(S_VOICE_ACTIVITY, activity);
}

// Forget the fainter speech that came before, except for the steps that may be an onset.
//
// A path that is still in its first word gets back what it paid for that speech, up to the score
// that it could have had between utterances. Paths that have finished a word are dropped.
STAGE int32_t start_afresh(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    if (!rom[H_WORDS]) {
        if (byte[A_SPEECH] > TAUGHT_TALK_STEPS) {
            byte[A_FRAMES] = STARTED + OVER_TALK;
            byte[A_SPEECH] = 0;
        }
        return THEN(S_VOICE_ACTIVITY, 1);
    }
    int32_t was_talk = byte[A_SPEECH] > TALK_STEPS;
    if (was_talk) {
        byte[A_FRAMES] = STARTED + OVER_TALK;
    }
    value = CONST16(rom + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]))[SET_STRAY];
    value *= byte[A_SPEECH] - ONSET_STEPS;
    if (value > LATEST_COST) {
        value = LATEST_COST;
    }
    for (int32_t at = A_PATHS, at_end = A_PATHS + 4 * byte[A_BEAM]; at < at_end; at += 4) {
        int32_t score = byte[at + TOKEN_SCORE];
        if (byte[at + TOKEN_LINK] & LINK_MASK) {
            PTR32(arena + at)[0] = 0;
        } else if (score && (was_talk || score < IDLE_CEILING)) {
            score += value;
            byte[at + TOKEN_SCORE] = score < IDLE_CEILING ? score : IDLE_CEILING;
        }
        byte[at + TOKEN_LINK] = 0;
    }
    byte[A_SPEECH] = ONSET_STEPS;
    byte[A_BEST_SCORE] = 0;
    byte[A_RIVAL_SCORE] = 0;
    byte[A_TOP_SCORE] = 0;
    return THEN(S_VOICE_ACTIVITY, 1);
}

// ---- search_reference.py ----
//
// The reference implementation of `search`, which is what a PC runs.

// Take out the token in the highest state that has not yet been extended at this step.
STAGE int32_t pick_token(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)rom;
    (void)value;
    any16_t *u16 = PTR16(arena);
    int32_t state = 0;
    int32_t place = 0;
    for (int32_t at = A_PATHS, at_end = A_PATHS + 4 * arena[A_BEAM]; at < at_end; at += 4) {
        if (state < u16[at >> 1] && u16[at >> 1] < u16[A_CURSOR >> 1]) {
            state = u16[at >> 1];
            place = at;
        }
    }
    if (!state) {
        return S_END_STEP;
    }
    u16[A_CURSOR >> 1] = state;
    arena[A_LINK] = arena[place + TOKEN_LINK];
    PTR32(arena)[A_TOKEN >> 2] = PTR32(arena)[place >> 2];
    PTR32(arena)[place >> 2] = 0;
    return state < MAX_NODES ? S_EXPAND_NODE : state < TAUGHT_STATES
            ? S_EXTEND_TOKEN : S_EXTEND_TEMPLATE;
}

// Pass a token along its chain: to the same state, the next, the one after, or the end node.
//
// `move` is the number of states to advance, and the stage runs once for each. It then does the
// same in each later arc that shares the chain so far, for the states that only that arc has.
STAGE int32_t extend_token(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t move) {
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    any32_t *word = PTR32(arena);
    int32_t state = u16[A_TOKEN >> 1];
    int32_t place = state & ((1 << PLACE_BITS) - 1);
    const any16_t *arc = CONST16(rom + (CONST32(rom)[R_ARCS] + ARC_BYTES * (state >> PLACE_BITS)));
    if (move > 2) {
        move = (arc[ARC_NODE + (ARC_BYTES >> 1)] >> NODE_BITS) - place;
        if (move <= 0) {
            return S_PICK_TOKEN;
        }
        u16[A_TOKEN >> 1] = state + (1 << PLACE_BITS);
        return THEN(S_EXTEND_TOKEN, move);
    }
    const any16_t *states = CONST16(rom + 2 * (arc[ARC_CHAIN] + place));
    if (move == 2 && ((states[0] & STATE_LAST) || !(states[1] & STATE_SKIPPABLE))) {
        return THEN(S_EXTEND_TOKEN, 3);
    }
    word[A_RETURN >> 2] = THEN(S_EXTEND_TOKEN, move + 1);
    word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE] - byte[A_SKIP] * (move >> 1);
    byte[A_LINK] = byte[A_TOKEN + TOKEN_LINK];
    if (move && (states[move - 1] & STATE_LAST)) {
        u16[A_TO >> 1] = arc[ARC_NODE] & NODE_MASK;
        const any16_t *node = CONST16(rom + (CONST32(rom)[R_NODES] + NODE_BYTES * u16[A_TO >> 1]));
        if (node[NODE_ARC] == node[NODE_ARC + (NODE_BYTES >> 1)]) {
            return word[A_RETURN >> 2];
        }
        return CONST32(rom)[R_LINKS] ? S_LINK_WORD : S_OFFER_TOKEN;
    }
    u16[A_TO >> 1] = state + move;
    byte[A_THEN] = (states[move] & STATE_LAST) ? S_END_WORD : S_OFFER_TOKEN;
    return THEN(S_SCORE_UNIT, states[move] & STATE_UNIT);
}

// Pass a token at a node to the first state of each arc, and then let it wait at the node.
//
// `turn` is the number of the node's arcs that have been dealt with.
STAGE int32_t expand_node(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t turn) {
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    any32_t *word = PTR32(arena);
    const any16_t *node = CONST16(rom + (CONST32(rom)[R_NODES] + NODE_BYTES * u16[A_TOKEN >> 1]));
    for (int32_t number = node[NODE_ARC] + turn, number_end = node[NODE_ARC + (NODE_BYTES >> 1)];
            number < number_end; number++) {
        const any16_t *arc = CONST16(rom + (CONST32(rom)[R_ARCS] + ARC_BYTES * number));
        if (!(arc[ARC_NODE] >> NODE_BITS)) {
            u16[A_TO >> 1] = SHL(number, PLACE_BITS);
            word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE] - (arc[ARC_COST] & 255);
            word[A_RETURN >> 2] = THEN(S_EXPAND_NODE, number + 1 - node[NODE_ARC]);
            int32_t first = CONST16(rom)[arc[ARC_CHAIN]];
            byte[A_THEN] = (first & STATE_LAST) ? S_END_WORD : S_OFFER_TOKEN;
            return THEN(S_SCORE_UNIT, first & STATE_UNIT);
        }
    }
    u16[A_TO >> 1] = u16[A_TOKEN >> 1];
    word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE] - (byte[A_SILENCE] ? 0 : IGNORED_SPEECH_COST);
    word[A_RETURN >> 2] = S_PICK_TOKEN;
    return S_OFFER_TOKEN;
}

// Keep a candidate path if it beats the token in its state or, failing one, the worst token.
//
// If it meets a path with other words, `weigh_rival` follows.
STAGE int32_t offer_token(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t score) {
    (void)rom;
    uint8_t *byte = arena;
    int32_t path = PTR32(arena)[A_PATH >> 2] + score;
    if (path > byte[A_FLOOR]) {
        path = min32(path, byte[A_CEILING]);
        byte[A_HIGHEST] = max32(byte[A_HIGHEST], path);
        any32_t *tokens = PTR32(arena + A_PATHS);
        int32_t state = PTR16(arena)[A_TO >> 1];
        uint32_t worst = SHL(path, 24);
        int32_t place = -1;
        for (int32_t at = 0, at_end = byte[A_BEAM]; at < at_end; at++) {
            uint32_t token = (uint32_t)tokens[at];
            if ((int32_t)(token & 0xFFFF) == state) {
                if (token < (uint32_t)SHL(path, 24)) {
                    tokens[at] = (SHL(path, 24) | SHL(byte[A_LINK], 16)) | state;
                }
                if ((((int32_t)(token >> 16) ^ byte[A_LINK]) & LINK_MASK)
                        && byte[A_ACTIVE_MODE] <= MODE_SPOT) {
                    byte[A_OFFERED] = path;
                    return THEN(S_WEIGH_RIVAL, (int32_t)(token >> 16));
                }
                return PTR32(arena)[A_RETURN >> 2];
            }
            if (token < worst) {
                worst = token;
                place = at;
            }
        }
        if (place >= 0) {
            tokens[place] = (SHL(path, 24) | SHL(byte[A_LINK], 16)) | state;
        }
    }
    return PTR32(arena)[A_RETURN >> 2];
}

// ---- decoder.py ----
//
// The decoder: a Viterbi beam search over the active set's graph, by token passing.
//
// Each step takes the tokens in order from the highest state to the lowest. A token is passed to
// every state that its path can reach, and stays there if it scores well enough for the beam. A
// path only moves to states that have had their turn, or to a node, whose turn comes last. One
// array of tokens is therefore enough. The inner loops are in `search`.

#define IDLE_FLOOR 84
// When the best score passes this, all scores are lowered, to leave room for the next step's.
#define HIGH_WATER 216
#define PASSWORD_STRAY_COST 2  // replaces a set's SET_STRAY in the password modes
#define FREE_STEPS 4  // a path that starts within this many steps of the speech gets a bonus
#define LEAST_AFTER_COST 4  // what a word pays at least for a step of speech after it
// Speech this far under the utterance's level may be the word's own echo, and costs a quarter.
#define WEAK 36

// Apply any requested change of mode or set, or else score the voice activity unit.
//
// `gated` is 1 if the energy gate skipped the network, so that there is nothing to score.
STAGE int32_t start_step(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t gated) {
    uint8_t *byte = arena;
    int32_t mode = byte[A_MODE] ? byte[A_MODE] : rom[H_MODE];
    if (mode != byte[A_ACTIVE_MODE]) {
        byte[A_ACTIVE_MODE] = mode;
        byte[A_SPEECH] = 0;
        return S_CLEAR_TOKENS;
    }
    int32_t wanted = byte[A_ENTER];
    byte[A_ENTER] = 0;
    if (wanted && wanted <= rom[H_SETS]) {
        return THEN(S_ENTER_SET, wanted - 1);
    }
    byte[A_THEN] = S_MARK_PARTS;
    return gated ? S_CHECK_TIMEOUT : S_SCORE_UNIT;
}

// Classify the step as speech or not, and update the counts of speech and silence.
//
// `value` is the score of the voice activity unit, which is positive for speech.
STAGE int32_t voice_activity(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    if (byte[A_SPEECH] == 0) {
        byte[A_BEST_SCORE] = 0;
        byte[A_RIVAL_SCORE] = 0;
        byte[A_SILENCE] = 0;
    }
    if (value > 0) {
        byte[A_SILENCE] = 0;
        if (byte[A_SPEECH] < 250) {
            byte[A_SPEECH] += 1;
        }
    } else {
        byte[A_SILENCE] += 1;
    }
    if (!byte[A_SPEECH]) {  // the energy gate counts its hangover here
        byte[A_WAITED] += 1;
    }
    return CONST32(rom)[H_TEMPLATES >> 2] ? S_ROUTE_TEMPLATES : S_START_PATH;
}

// Start a new path at the first node of the active set's graph.
//
// Unless single words are being spotted, the path pays for the speech that came before it, and the
// words that have already ended pay for the speech that follows them.
STAGE int32_t start_path(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    const any16_t *active = CONST16(rom + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]));
    u16[A_CURSOR >> 1] = 0xFFFF;
    u16[A_FLOOR >> 1] = byte[A_SPEECH] ? 255 << 8 : (IDLE_CEILING << 8) | IDLE_FLOOR;
    u16[A_LINK >> 1] = 0;  // this also clears A_HIGHEST
    value = 0;
    int32_t after = 0;
    if (byte[A_ACTIVE_MODE] > MODE_SPOT) {
        after = PASSWORD_STRAY_COST;
        value = after;
    } else if (byte[A_ACTIVE_MODE] == MODE_WORD || active[SET_SENTENCES]) {
        value = active[SET_STRAY];
        after = value > LEAST_AFTER_COST ? value : LEAST_AFTER_COST;
        if (byte[A_DROP] > WEAK) {
            after >>= 2;
        }
    }
    if (byte[A_SILENCE] == 0) {
        UNROLL
        for (int32_t at = A_BEST_SCORE; at < A_RIVAL_SCORE + 1; at++) {
            if (byte[at] > after) {
                byte[at] -= after;
            }
        }
    }
    value *= byte[A_SPEECH] - FREE_STEPS;
    if (value > LATEST_COST) {
        value = LATEST_COST;
        byte[A_LINK] = WORST_GRADE << PLACE_BITS;
    }
    u16[A_TO >> 1] = active[SET_NODE];
    PTR32(arena)[A_PATH >> 2] = PATH_START - value;
    u16[A_OPENING >> 1] = PATH_START - value;
    byte[A_SKIP] = active[SET_SENTENCES] ? 0 : SKIP_COST;
    PTR32(arena)[A_RETURN >> 2] = S_PICK_TOKEN;
    return S_OFFER_TOKEN;
}

// When a path reaches the last state of a word, update the best word and the runner-up.
STAGE int32_t end_word(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t score) {
    uint8_t *byte = arena;
    int32_t state = PTR16(arena)[A_TO >> 1];
    int32_t path = PTR32(arena)[A_PATH >> 2] + score;
    if (path > byte[A_CEILING]) {
        path = byte[A_CEILING];
    }
    int32_t ending = 0;
    if (state < TAUGHT_STATES) {
        int32_t node = CONST16(rom
                + (CONST32(rom)[R_ARCS] + ARC_BYTES * (state >> PLACE_BITS)))[ARC_NODE];
        ending = CONST16(rom
                + (CONST32(rom)[R_NODES] + NODE_BYTES * (node & NODE_MASK)))[NODE_WORD];
    } else {
        ending = PTR16(arena)[A_INDEX >> 1];
    }
    int32_t word = ending & 255;
    if (word != NO_WORD && byte[A_SPEECH] && path > byte[A_RIVAL_SCORE]) {
        if (CONST32(rom)[R_LINKS]) {
            byte[A_OFFERED] = path;
            byte[A_LOWER] = path < byte[A_BEST_SCORE] ? path : byte[A_BEST_SCORE];
        }
        if (path > byte[A_BEST_SCORE]) {
            if (word != byte[A_BEST]) {
                byte[A_RIVAL_SCORE] = byte[A_BEST_SCORE];
                byte[A_BEST] = word;
            }
            byte[A_BEST_SCORE] = path;
            byte[A_NEXT_SET] = ending >> 8;
            byte[A_OVERTAKEN] = 1;
            byte[A_WORST_PART] = byte[A_LINK] >> PLACE_BITS;
        } else if (word != byte[A_BEST]) {
            byte[A_RIVAL_SCORE] = path;
        }
        if (CONST32(rom)[R_LINKS]) {
            return THEN(S_END_SENTENCE, score);
        }
    }
    return THEN(S_OFFER_TOKEN, score);
}

// Finish the step: renormalise the scores if they are high, and compute the margin.
//
// Paths are first started in any templates, or weighed against any wildcard. After that, this stage
// runs again with a `value` of 1.
STAGE int32_t end_step(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    if (CONST32(rom)[H_TEMPLATES >> 2] && !value) {
        return S_START_TEMPLATES;
    }
    if (CONST16(rom + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]))[SET_WILDCARD] && !value) {
        return S_WEIGH_WILDCARD;
    }
    if (byte[A_HIGHEST] > byte[A_TOP_SCORE]) {
        byte[A_TOP_SCORE] = byte[A_HIGHEST];
    }
    // Faint speech that the leading path gains from is no pause: it is the weak end of a word.
    value = byte[A_HIGHEST];
    int32_t gains = value > byte[A_LEADER] && value >= byte[A_BEST_SCORE];
    if (gains && byte[A_DROP] && byte[A_SILENCE] && byte[A_SILENCE] <= GAP_STEPS) {
        byte[A_SILENCE] = 1;
    }
    value = byte[A_HIGHEST] - HIGH_WATER;
    if (value > 0) {
        byte[A_TOP_SCORE] -= value;
        for (int32_t at = A_PATHS + TOKEN_SCORE, at_end = A_PATHS + 4 * byte[A_BEAM]; at < at_end;
                at += 4) {
            if (byte[at]) {
                byte[at] = byte[at] > value ? byte[at] - value : 1;
            }
        }
        UNROLL
        for (int32_t at = A_BEST_SCORE; at < A_RIVAL_SCORE + 1; at++) {
            byte[at] = byte[at] > value ? byte[at] - value : 0;
        }
    }
    int32_t margin = byte[A_BEST_SCORE]
            - (byte[A_RIVAL_SCORE] > PATH_START ? byte[A_RIVAL_SCORE] : PATH_START);
    value = byte[A_ACTIVE_MODE] == MODE_SPOT ? S_SPOT : S_JUDGE_PARTS;
    return THEN(CONST32(rom)[R_LINKS] ? S_AWAIT_SENTENCE : value, margin);
}

// ---- answers.py ----
//
// Decides when to report an event, which event it is, and which set is active afterwards.
//
// Decisions rest on the margin, which is how far the best word's score is above both the score of
// the next-best word and that of the filler.

// Speech beyond the longest that the best word can last costs it this much a step.
#define STRAY_COST 4
// A sound that is this brief, and this unlike any word, is a click or a breath and gets no event.
#define CLICK_STEPS 4
#define CLICK_MARGIN (-8)
// This pause is long enough to cover the last evidence for a word, and the wait for a better one.
#define SPOT_PAUSE_STEPS 10
// A set that can time out is expecting one of its words, which raises their log odds by this much.
#define EXPECTED_ODDS 8
// Spot mode takes this much of that back, because no pause marks where the word ends.
#define TALK_COST 4
// An expected word that passes its threshold by less than _DOUBT waits longer for a better word.
#define DOUBT 10
#define DOUBT_STEPS 12
// A time-out waits this long for someone who is speaking to finish a word or a sentence.
#define GRACE_STEPS 25
#define SENTENCE_GRACE_STEPS 200

// Detect the endpoint of an utterance, and then accept the best word or report no match.
//
// The margin is first reduced if the speech lasted longer than the word can.
STAGE int32_t endpoint(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t margin) {
    uint8_t *byte = arena;
    const any32_t *field = CONST32(rom);
    const any16_t *active = CONST16(rom + (field[R_SETS] + SET_BYTES * byte[A_SET]));
    if (byte[A_SILENCE] < active[SET_PAUSE] || !byte[A_SPEECH]) {
        return S_CHECK_TIMEOUT;
    }
    int32_t word = byte[A_BEST] < rom[H_WORDS] ? byte[A_BEST] : rom[H_WORDS];
    const uint8_t *rule = rom + (field[R_WORDS] + WORD_BYTES * word);
    if (byte[A_SPEECH] > rule[W_LONGEST]) {
        margin -= STRAY_COST * (byte[A_SPEECH] - rule[W_LONGEST]);
    }
    int32_t eased = SENSITIVITY_STEP * (int8_t)byte[A_SENSITIVITY];
    if (byte[A_BEST_SCORE] && margin + eased >= rule[W_THRESHOLD] - THRESHOLD_ZERO) {
        byte[A_EVENT] = EVENT_WORD;
    } else if (byte[A_ACTIVE_MODE] == MODE_WORD
            && (byte[A_SPEECH] > CLICK_STEPS || margin > CLICK_MARGIN)) {
        byte[A_EVENT] = EVENT_NO_MATCH;
    }
    byte[A_SPEECH] = 0;
    return THEN(field[R_LINKS] ? S_BACKTRACE : S_ANSWER, margin);
}

// In spot mode, accept a word whose margin is high enough once no other has overtaken it.
STAGE int32_t spot(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t margin) {
    uint8_t *byte = arena;
    const any32_t *field = CONST32(rom);
    const any16_t *active = CONST16(rom + (field[R_SETS] + SET_BYTES * byte[A_SET]));
    if (byte[A_SPEECH]) {
        byte[A_WAITED] = byte[A_OVERTAKEN] ? 0 : byte[A_WAITED] + 1;
    }
    if (byte[A_BEST_SCORE] && byte[A_SPEECH] && byte[A_WAITED] >= active[SET_WAIT]) {
        int32_t word = byte[A_BEST] < rom[H_WORDS] ? byte[A_BEST] : rom[H_WORDS];
        const uint8_t *rule = rom + (field[R_WORDS] + WORD_BYTES * word);
        int32_t least = rule[W_SPOT_THRESHOLD];
        int32_t threshold = least;
        if (active[SET_TIMEOUT]) {
            least = threshold - EXPECTED_ODDS;
            threshold = least;
            // A taught word's W_THRESHOLD may be meant for the match network, which is not used
            // here.
            if (word < rom[H_WORDS]) {
                least = rule[W_THRESHOLD] - EXPECTED_ODDS + TALK_COST;
                if (least < THRESHOLD_ZERO) {  // background noise alone can reach such a margin
                    least = THRESHOLD_ZERO;
                }
                threshold = least + DOUBT;
            }
        }
        int32_t eased = margin + SENSITIVITY_STEP * (int8_t)byte[A_SENSITIVITY] + THRESHOLD_ZERO;
        if (eased >= least) {
            int32_t waiting = byte[A_WAITED] < DOUBT_STEPS && byte[A_SILENCE] < SPOT_PAUSE_STEPS;
            if (eased < threshold && waiting) {
                return S_CHECK_TIMEOUT;
            }
            byte[A_EVENT] = EVENT_WORD;
            return THEN(S_ANSWER, margin);
        }
        byte[A_BEST_SCORE] = 0;
        byte[A_RIVAL_SCORE] = 0;
    }
    if (byte[A_SILENCE] >= SPOT_PAUSE_STEPS) {
        byte[A_SPEECH] = 0;
    }
    return S_CHECK_TIMEOUT;
}

// Look up the confidence for the margin and, if a word was accepted, go to its next set.
STAGE int32_t answer(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t margin) {
    uint8_t *byte = arena;
    int32_t next_set = byte[A_NEXT_SET];
    int32_t step = (margin + 64) >> 1;  // at most (255 - PATH_START + 64) / 2
    byte[A_CONFIDENCE] = rom[CONST32(rom)[R_CONFIDENCE] + (step > 0 ? step : 0)];
    if (byte[A_EVENT] == EVENT_WORD) {
        return THEN(S_ENTER_SET, next_set);
    }
    return S_CLEAR_TOKENS;
}

// Count this step towards the active set's time-out, and report an event when it expires.
STAGE int32_t check_timeout(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    any16_t *u16 = PTR16(arena);
    const any16_t *active = CONST16(rom + (CONST32(rom)[R_SETS] + SET_BYTES * arena[A_SET]));
    if (active[SET_TIMEOUT] && arena[A_ACTIVE_MODE] <= MODE_SPOT) {
        u16[A_TIMER >> 1] += 1;
        value = active[SET_SENTENCES] ? SENTENCE_GRACE_STEPS : GRACE_STEPS;
        if (u16[A_TIMER >> 1] >= active[SET_TIMEOUT] + (arena[A_SPEECH] ? value : 0)) {
            arena[A_EVENT] = EVENT_TIMEOUT;
            return THEN(S_ENTER_SET, active[SET_THEN]);
        }
    }
    return S_NEXT_FRAME;
}

// Make a set active, and restart its timer.
STAGE int32_t enter_set(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t number) {
    (void)rom;
    uint8_t *byte = arena;
    // The next word may have begun while this one was being decided, and no sound is kept to
    // replay.
    int32_t begun = (byte[A_SPEECH] && byte[A_EVENT] == EVENT_WORD && number != byte[A_SET])
            ? 1 : 0;
    byte[A_SPEECH] = (byte[A_SPEECH] && byte[A_ACTIVE_MODE] == MODE_SPOT) ? 1 : 0;
    byte[A_SET] = number;
    PTR16(arena)[A_TIMER >> 1] = 0;
    return THEN(S_CLEAR_TOKENS, begun);
}

// Clear all tokens. If a word may already have begun, start one in each word's first state.
STAGE int32_t clear_tokens(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t begun) {
    const any32_t *field = CONST32(rom);
    any32_t *tokens = PTR32(arena + A_PATHS);
    for (int32_t i = 0, i_end = (field[R_HISTORY] - A_PATHS) >> 2; i < i_end; i++) {
        tokens[i] = 0;
    }
    arena[A_BEST_SCORE] = 0;
    arena[A_RIVAL_SCORE] = 0;
    arena[A_TOP_SCORE] = 0;
    arena[A_WAITED] = 0;
    if (begun) {
        begun = CONST16(rom + (field[R_SETS] + SET_BYTES * arena[A_SET]))[SET_NODE];
        const any16_t *node = CONST16(rom + (field[R_NODES] + NODE_BYTES * begun));
        for (int32_t i = 0, i_end = node[NODE_ARC + (NODE_BYTES >> 1)] - node[NODE_ARC]; i < i_end;
                i++) {
            if (i < field[R_TOKENS]) {
                tokens[i] = SHL(node[NODE_ARC] + i, PLACE_BITS);
                arena[A_PATHS + TOKEN_SCORE + 4 * i] = PATH_START;
            }
        }
    }
    return S_NEXT_FRAME;
}

// ---- sentences.py ----
//
// Records the words along each path through a grammar, ends a sentence, and backtraces it.

#define FRESH_STEPS 4  // an utterance that has just begun, or begun afresh, has no more than these
// More words may follow while a path that can go on is within _ALIVE of the best sentence, and of
// the highest score so far by _HOPEFUL. It must also have scored _BEGUN, unlike mere noise.
#define ALIVE 16
#define HOPEFUL 64
#define BEGUN 104
// Speech that is longer than this and fits no sentence is someone's talk. It gets a longer pause
// than a finished sentence, or its last few words would often be heard by themselves.
#define REMARK_STEPS 20
// A path pays this for each step that it waits at a node during speech, and for each that it is
// inside a word once a pause has lasted _QUIET_STEPS. The second keeps it from decoding the
// background, and both free the beam for better paths.
#define MISPLACED_COST 8
#define QUIET_STEPS 4

// Record a back-pointer, called a link, for a path that has finished a word.
//
// Paths share the links of the words that they agree on. If no link is free, the worst path is
// pruned and the stage runs again.
STAGE int32_t link_word(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    int32_t entry = PTR16(arena)[A_TOKEN >> 1] >> PLACE_BITS;
    if (!CONST16(rom + (CONST32(rom)[R_ARCS] + ARC_BYTES * entry))[ARC_SUMS]) {
        return S_OFFER_TOKEN;
    }
    entry = SHL(entry, PLACE_BITS) + (byte[A_LINK] & LINK_MASK);
    any16_t *links = PTR16(arena + (CONST32(rom)[R_HISTORY] - LINKS_BYTES));
    int32_t used = 0;
    int32_t link = 0;
    if (byte[A_TOKEN + TOKEN_SCORE] >= byte[A_LEADER]) {
        // Earlier doubts about this position were between words that this one has now beaten.
        used = 0;
        link = entry & LINK_MASK;
        while (link && used < DOUBT_BITS * (LAST_DOUBT + 1)) {
            int32_t at = CONST16(rom
                    + (CONST32(rom)[R_ARCS] + ARC_BYTES * (links[link] >> PLACE_BITS)))[ARC_SUMS];
            if (CONST16(rom)[at]) {
                used += DOUBT_BITS;
            }
            link = links[link] & LINK_MASK;
        }
        any32_t *doubts = PTR32(arena + (CONST32(rom)[R_HISTORY] - LINKS_BYTES));
        doubts[K_DOUBTS] &= ~SHL(DOUBTS_MASK >> used, used);
    }
    int32_t end = A_PATHS + 4 * byte[A_BEAM];
    used = 1;
    int32_t worst = A_TOKEN;
    // The three places past the last token stand for this path and for the two best sentences.
    for (int32_t each_at = A_PATHS, each_at_end = end + 12; each_at < each_at_end; each_at += 4) {
        link = each_at == end ? byte[A_LINK] : links[each_at == end + 4 ? K_BEST : K_RIVAL];
        if (each_at < end) {
            link = byte[each_at + TOKEN_LINK];
            if ((link & LINK_MASK) && byte[each_at + TOKEN_SCORE] < byte[worst + TOKEN_SCORE]) {
                worst = each_at;
            }
        }
        link &= LINK_MASK;
        while (!((used >> link) & 1)) {
            used |= SHL(1, link);
            link = links[link] & LINK_MASK;
        }
    }
    for (int32_t each_link = LINK_MASK + 1 - CONST32(rom)[R_LINKS]; each_link < LINK_MASK + 1;
            each_link++) {
        if (!((used >> each_link) & 1)) {
            value = each_link;
        } else if (links[each_link] == entry) {
            value = each_link;
            break;
        }
    }
    if (!value) {
        if (worst == A_TOKEN) {
            return PTR32(arena)[A_RETURN >> 2];
        }
        PTR32(arena + worst)[0] = 0;
        return S_LINK_WORD;
    }
    byte[A_LINK] = (byte[A_LINK] & ~LINK_MASK) | value;

    // Each two links take the place of the last token, which replaces the worst if it is better.
    link = 1;
    while (link < value && !((used >> link) & 1)) {
        link += 1;
    }
    link = (LINK_MASK + 2 - link) >> 1;
    byte[CONST32(rom)[R_HISTORY] - 1] = link;
    byte[A_BEAM] = CONST32(rom)[R_TOKENS] - link;
    link = A_PATHS + 4 * byte[A_BEAM];
    for (int32_t each_at = end; each_at < link; each_at += 4) {
        PTR32(arena + each_at)[0] = 0;
    }
    if (link < end) {
        worst = link;
        for (int32_t each_at = A_PATHS; each_at < link; each_at += 4) {
            if (byte[each_at + TOKEN_SCORE] < byte[worst + TOKEN_SCORE]) {
                worst = each_at;
            }
        }
        PTR32(arena + worst)[0] = PTR32(arena + link)[0];
    }
    links[value] = entry;
    return S_OFFER_TOKEN;
}

// Record a path that `end_word` has scored as the best sentence, or as the runner-up.
//
// Another pronunciation of the same last word is not another sentence.
STAGE int32_t end_sentence(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t score) {
    uint8_t *byte = arena;
    any16_t *links = PTR16(arena + (CONST32(rom)[R_HISTORY] - LINKS_BYTES));
    int32_t entry = SHL(PTR16(arena)[A_TO >> 1] >> PLACE_BITS, PLACE_BITS)
            + (byte[A_LINK] & LINK_MASK);
    const uint8_t *labels = rom + (CONST32(rom)[R_ARCS] + 2 * ARC_COST + 1);
    int32_t lower = entry;
    if (byte[A_OFFERED] != byte[A_LOWER]) {
        lower = links[K_BEST];
        links[K_BEST] = entry;
    }
    if (byte[A_LOWER] && CONST16(rom
            + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]))[SET_SENTENCES]
            && (((lower ^ links[K_BEST]) & LINK_MASK)
            || labels[ARC_BYTES * (lower >> PLACE_BITS)] != labels[ARC_BYTES * (links[K_BEST] >> PLACE_BITS)])) {
        links[K_RIVAL] = lower;
        byte[A_RIVAL_SCORE] = byte[A_LOWER];
    }
    return THEN(S_OFFER_TOKEN, score);
}

// Wait through a pause for as long as the paths make more words likely.
STAGE int32_t await_sentence(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t margin) {
    uint8_t *byte = arena;
    const any16_t *active = CONST16(rom + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]));
    if (!active[SET_SENTENCES]) {
        int32_t stage = byte[A_ACTIVE_MODE] == MODE_SPOT ? S_SPOT : S_JUDGE_PARTS;
        return THEN(stage, margin);
    }
    any32_t *after = PTR32(arena + (CONST32(rom)[R_HISTORY] - LINKS_BYTES));
    if (byte[A_SPEECH] <= FRESH_STEPS) {
        after[K_DOUBTS] &= ~DOUBTS_MASK;
    }
    int32_t silence = byte[A_SILENCE];
    int32_t lead = 0;
    if (byte[A_SPEECH] && (silence == 0 || silence >= QUIET_STEPS)) {
        for (int32_t at = A_PATHS, at_end = A_PATHS + 4 * byte[A_BEAM]; at < at_end; at += 4) {
            lead = PTR16(arena + at)[0] >= MAX_NODES ? silence : 1 - silence;
            if (lead > 0 && byte[at + TOKEN_SCORE] > MISPLACED_COST) {
                byte[at + TOKEN_SCORE] -= MISPLACED_COST;
            }
        }
    }
    int32_t pause = active[SET_PAUSE];
    lead = byte[A_HIGHEST] - byte[A_BEST_SCORE];
    if (lead > -ALIVE && byte[A_HIGHEST] > BEGUN && byte[A_TOP_SCORE] - byte[A_HIGHEST] < HOPEFUL) {
        pause = active[lead > 0 ? SET_UNFINISHED_PAUSE : SET_OPEN_PAUSE];
    } else if (byte[A_SPEECH] > REMARK_STEPS && byte[A_TOP_SCORE] - byte[A_BEST_SCORE] >= HOPEFUL) {
        pause = (pause + active[SET_OPEN_PAUSE]) >> 1;
    }
    if (silence < pause || !byte[A_SPEECH]) {
        return S_CHECK_TIMEOUT;
    }
    if (!byte[A_RIVAL_SCORE]) {
        return S_JUDGE_SLOTS;
    }
    PTR32(arena)[A_PAIR >> 2] = after[K_RIVAL >> 1];
    PTR32(arena)[A_RETURN >> 2] = S_JUDGE_SLOTS;
    return THEN(S_MARK_DOUBT, byte[A_BEST_SCORE] - byte[A_RIVAL_SCORE]);
}

// Trace the best path back, and write its words and its slots' records to the payload.
//
// A sentence with more words or records than the payload holds is reported as no match.
STAGE int32_t backtrace(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t margin) {
    uint8_t *byte = arena;
    const any32_t *field = CONST32(rom);
    any16_t *links = PTR16(arena + (field[R_HISTORY] - LINKS_BYTES));
    int32_t doubts = PTR32(arena + (field[R_HISTORY] - LINKS_BYTES))[K_DOUBTS];
    any32_t *records = PTR32(arena + (A_PAYLOAD + P_SLOTS));
    int32_t count = 0;
    int32_t entry = byte[A_BEST_SCORE] ? links[K_BEST] : 0;
    while (entry) {
        count += 1;
        entry = (entry & LINK_MASK) ? links[entry & LINK_MASK] : 0;
    }
    int32_t words = 0;
    int32_t slots = 0;
    int32_t number = 0;
    int32_t bank = 0;
    int32_t node = 0;
    int32_t doubt = 0;
    int32_t position = 0;
    int32_t valued = 0;
    for (int32_t place = 0, place_end = count ? count + 1 : 0; place < place_end; place++) {
        int32_t at = CONST16(rom + (field[R_NODES] + NODE_BYTES * node))[NODE_SUMS];
        if (place < count) {
            entry = links[K_BEST];
            for (int32_t turn = 0, turn_end = count - 1 - place; turn < turn_end; turn++) {
                entry = links[entry & LINK_MASK];
            }
            const any16_t *arc = CONST16(rom + (field[R_ARCS] + ARC_BYTES * (entry >> PLACE_BITS)));
            node = arc[ARC_NODE] & NODE_MASK;
            at = arc[ARC_SUMS];
            if (!at) {
                continue;
            }
            if (words < MAX_SENTENCE_WORDS) {
                byte[A_PAYLOAD + P_WORDS + 1 + words] = arc[ARC_COST] >> 8;
            }
            words += 1;
            if (!CONST16(rom)[at]) {
                continue;
            }
        }
        if (((doubts >> position) & WORST_DOUBT) > doubt) {
            doubt = (doubts >> position) & WORST_DOUBT;
        }
        if (position < DOUBT_BITS * LAST_DOUBT) {
            position += DOUBT_BITS;
        }
        int32_t given = slots;
        while (CONST16(rom)[at]) {
            int32_t kind = CONST16(rom)[at] >> SUM_BITS;
            entry = CONST16(rom)[at] & ((1 << SUM_BITS) - 1);
            at += 1;
            if (kind == SUM_ADD) {
                number += entry;
            } else if (kind == SUM_TIMES) {
                number *= entry;
            } else {
                bank += number;
                number = 0;
            }
            if (kind == SUM_GIVE) {
                if (slots < MAX_SLOTS) {
                    records[slots] = SHL(entry, VALUE_BITS) + (bank & ((1 << NUMBER_BITS) - 1));
                    if ((entry & ((1 << KIND_BITS) - 1)) || bank) {
                        records[slots] += SHL(doubt, NUMBER_BITS);
                        valued = slots;
                    }
                }
                slots += 1;
                bank = 0;
            }
        }
        // A doubt about a slot's name, or about how the sentence ends, falls on the last value.
        if (slots > given || (slots && place == count)) {
            doubt -= (records[valued] >> NUMBER_BITS) & WORST_DOUBT;
            if (doubt > 0) {
                records[valued] += SHL(doubt, NUMBER_BITS);
            }
            doubt = 0;
        }
    }
    if (slots > MAX_SLOTS || words > MAX_SENTENCE_WORDS) {
        slots = 0;
        if (words > MAX_SENTENCE_WORDS) {
            words = 0;
        }
        if (byte[A_EVENT]) {
            byte[A_EVENT] = EVENT_NO_MATCH;
        }
    }
    byte[A_PAYLOAD + P_WORDS] = words;
    byte[A_PAYLOAD + P_SLOT_COUNT] = slots;
    return THEN(S_RESOLVE_SLOTS, margin);
}

// ---- doubts_reference.py ----
//
// The reference implementation of `doubts`, which is what a PC runs.

// Follow up a meeting of the candidate path with the token whose link and score are `kept`.
STAGE int32_t weigh_rival(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t kept) {
    uint8_t *byte = arena;
    any16_t *links = PTR16(arena + (CONST32(rom)[R_HISTORY] - LINKS_BYTES));
    UNROLL
    for (int32_t side = 0; side < 2; side++) {
        int32_t link = (side ? byte[A_LINK] : kept) & LINK_MASK;
        PTR16(arena + A_PAIR)[side] = link ? links[link] : 0;
    }
    int32_t behind = max32(max32(kept >> 8, byte[A_OFFERED]), byte[A_LEADER])
            - min32(kept >> 8, byte[A_OFFERED]);
    return THEN(S_MARK_DOUBT, behind);
}

// Count a path's arcs that have sums, and find the sums of the `wanted` one from its end.
//
// The result has the place of those sums, or 0 if there are none, above a byte for the count.
HELPER int32_t sums_back(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t entry,
        int32_t wanted) {
    any16_t *links = PTR16(arena + (CONST32(rom)[R_HISTORY] - LINKS_BYTES));
    int32_t count = 0;
    int32_t found = 0;
    while (entry) {
        int32_t at = CONST16(rom
                + (CONST32(rom)[R_ARCS] + ARC_BYTES * (entry >> PLACE_BITS)))[ARC_SUMS];
        if (at && CONST16(rom)[at]) {
            count += 1;
            found = count == wanted ? at : found;
        }
        entry = (entry & LINK_MASK) ? links[entry & LINK_MASK] : 0;
    }
    return SHL(found, 8) | count;
}

// Raise the doubt at the first position where the sums of the two paths in A_PAIR differ.
//
// The worse of the two was `behind` the lead by that much.
STAGE int32_t mark_doubt(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t behind) {
    int32_t grade = WORST_DOUBT - (behind >> DOUBT_SHIFT);
    any16_t *pair = PTR16(arena + A_PAIR);
    if (grade > 0) {
        int32_t one = sums_back(arena, rom, pair[0], 0);
        int32_t other = sums_back(arena, rom, pair[1], 0);
        for (int32_t position = 0, position_end = max32(one, other); position < position_end;
                position++) {
            int32_t own = sums_back(arena, rom, pair[0], one - position) >> 8;
            if (own != (sums_back(arena, rom, pair[1], other - position) >> 8)) {
                any32_t *doubts = PTR32(arena + (CONST32(rom)[R_HISTORY] - LINKS_BYTES));
                int32_t shift = DOUBT_BITS * min32(position, LAST_DOUBT);
                int32_t rise = max32(grade - ((doubts[K_DOUBTS] >> shift) & WORST_DOUBT), 0);
                doubts[K_DOUBTS] += SHL(rise, shift);
                break;
            }
        }
    }
    return PTR32(arena)[A_RETURN >> 2];
}

// Give the best sentence its margin, lowered to what its worst doubt allows.
STAGE int32_t judge_slots(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)value;
    uint8_t *byte = arena;
    int32_t worst = 0;
    int32_t doubts = PTR32(arena + (CONST32(rom)[R_HISTORY] - LINKS_BYTES))[K_DOUBTS];
    UNROLL
    for (int32_t position = 0; position < LAST_DOUBT + 1; position++) {
        worst = max32(worst, (doubts >> (DOUBT_BITS * position)) & WORST_DOUBT);
    }
    int32_t margin = byte[A_BEST_SCORE] - PATH_START;
    if (worst) {
        const uint8_t *rule = rom + (CONST32(rom)[R_WORDS] + WORD_BYTES * byte[A_BEST]);
        int32_t allowed = rule[W_THRESHOLD] - THRESHOLD_ZERO + DOUBT_WEIGHT * (DOUBT_LIMIT - worst);
        margin = min32(margin, allowed);
    }
    return THEN(S_JUDGE_PARTS, margin);
}

// ---- slots_reference.py ----
//
// The reference implementation of `slots`, which is what a PC runs.

// Convert a time that the grammar's sums computed to the hour times 256 plus the minute.
//
// The sums give 100 for each hour. A minute past 59 counts back from the hour, so 75 is a quarter
// to. A time that was said with a.m. or p.m. goes on the 24-hour clock, and any other stays on the
// clock that the speaker used.
HELPER int32_t clock_time(int32_t spoken) {
    int32_t hour = 0;
    int32_t minute = spoken & ((1 << SPOKEN_TIME_BITS) - 1);
    int32_t last_hour = 12;
    while (minute >= 100) {
        hour += 1;
        minute -= 100;
    }
    if (hour >= HALF_DAY_HOURS) {
        int32_t afternoon = hour >= 2 * HALF_DAY_HOURS ? 1 : 0;
        hour -= HALF_DAY_HOURS * (1 + afternoon);
        hour = (hour == 12 ? 0 : hour) + 12 * afternoon;
        last_hour = 23;
    }
    if (minute >= 60) {
        hour -= 1;
        minute = 120 - minute;
        if (hour < 0 || (hour == 0 && last_hour == 12)) {
            hour = last_hour;
        }
    }
    return SHL(hour, 8) | minute;
}

// Compute each slot's final value, and label each value's record with its slot.
//
// The backtrace has left records that give a value, or name the slot of the values before them, or
// do both. A sentence that was rejected has no slots.
STAGE int32_t resolve_slots(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t margin) {
    (void)rom;
    uint8_t *byte = arena;
    any32_t *records = PTR32(arena + (A_PAYLOAD + P_SLOTS));
    int32_t written = 0;
    int32_t assigned = 0;
    int32_t previous_kind = KIND_GROUP;
    for (int32_t i = 0, i_end = byte[A_EVENT] == EVENT_WORD
            ? byte[A_PAYLOAD + P_SLOT_COUNT] : 0; i < i_end; i++) {
        int32_t slot = (records[i] >> SLOT_SHIFT) & ((1 << (32 - SLOT_SHIFT)) - 1);
        int32_t kind = (records[i] >> VALUE_BITS) & ((1 << KIND_BITS) - 1);
        int32_t value = records[i] & ((1 << VALUE_BITS) - 1);
        if (kind || value) {
            if (kind == KIND_TIME) {
                value = clock_time(value) | (value & (WORST_DOUBT << NUMBER_BITS));
            }
            value |= SHL(kind, VALUE_BITS);
            kind = kind == KIND_TEXT ? KIND_WORD : kind;
            if (kind >= KIND_CHARACTER && kind == previous_kind) {
                value |= 1 << JOINED_BIT;
            }
            previous_kind = kind;
            records[written] = value;
            written += 1;
        }
        if (slot) {
            for (int32_t pending = assigned; pending < written; pending++) {
                records[pending] |= SHL(slot, SLOT_SHIFT);
            }
            assigned = written;
            previous_kind = KIND_GROUP;
        }
    }
    byte[A_PAYLOAD + P_SLOT_COUNT] = assigned;
    return THEN(S_ANSWER, margin);
}

// ---- wildcard.py ----
//
// Makes a grammar's words compete with its wildcard.
//
// In any speech, some word of a grammar outscores the filler. So a wildcard stands for the best
// output unit of each step, as a loop of all the phonemes would, less a handicap. That also follows
// the speaker: an unfamiliar voice lowers the scores of the words and of the wildcard alike.
//
// The wildcard's own score stays at 0, and the words pay a toll instead. Otherwise it would gain
// from faint talk, and a sentence could never end.

#define TOLL_EIGHTHS 6  // of the best unit's score
#define HANDICAP 4

// Score every output unit in turn, and then charge the toll to each path that is in a word.
STAGE int32_t weigh_wildcard(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t score) {
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    int32_t wildcard = CONST16(rom
            + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]))[SET_WILDCARD];
    if (byte[A_THEN] != S_WEIGH_WILDCARD) {
        byte[A_THEN] = S_WEIGH_WILDCARD;
        u16[A_INDEX >> 1] = CONST32(rom)[R_UNIT_COUNT];
        PTR32(arena)[A_PATH >> 2] = 0;
        score = 0;
    }
    if (score > PTR32(arena)[A_PATH >> 2]) {
        PTR32(arena)[A_PATH >> 2] = score;
    }
    score = u16[A_INDEX >> 1] - 1;
    u16[A_INDEX >> 1] = score;
    if (score) {
        return THEN(S_SCORE_UNIT, score);
    }
    int32_t toll = ((TOLL_EIGHTHS * PTR32(arena)[A_PATH >> 2]) >> 3) - HANDICAP;
    byte[A_HIGHEST] = 0;
    for (int32_t at = A_PATHS, at_end = A_PATHS + 4 * byte[A_BEAM]; at < at_end; at += 4) {
        score = byte[at + TOKEN_SCORE];
        if (toll > 0 && u16[at >> 1] >= MAX_NODES) {
            const any16_t *arc = CONST16(rom
                    + (CONST32(rom)[R_ARCS] + ARC_BYTES * (u16[at >> 1] >> PLACE_BITS)));
            if ((CONST16(rom)[arc[ARC_CHAIN]] & STATE_UNIT) != wildcard) {
                score = score > toll ? score - toll : 1;
                byte[at + TOKEN_SCORE] = score;
            }
        }
        if (score > byte[A_HIGHEST]) {
            byte[A_HIGHEST] = score;
        }
    }
    return THEN(S_END_STEP, 1);
}

// ---- dtw_reference.py ----
//
// The reference implementation of `dtw`, which is what a PC runs.

// Compute the cost of matching one embedding with each of a run of others.
//
// The one is A_PROBE, and the run is the A_COUNT frames at A_FROM. The costs go to A_COSTS, and the
// last is also passed to the stage in A_THEN.
STAGE int32_t frame_distances(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)rom;
    uint8_t *byte = arena;
    int32_t probe = PTR32(arena)[A_PROBE >> 2];
    any32_t *frames = PTR32(arena + PTR16(arena)[A_FROM >> 1]);
    for (int32_t i = 0, i_end = byte[A_COUNT]; i < i_end; i++) {
        int32_t distance = 0;
        UNROLL
        for (int32_t shift = 0; shift < 4 * EMBEDDING_UNITS; shift += 4) {
            distance += abs32(((probe >> shift) & 15) - ((frames[i] >> shift) & 15));
        }
        value = min32((distance * distance) >> COST_SHIFT, MAX_COST);
        byte[A_COSTS + i] = value;
    }
    return THEN(byte[A_THEN], value);
}

// Compute one row of the DTW matrix, for one frame of the template.
//
// A diagonal move counts its cost twice, and any other move pays WARP_COST.
STAGE int32_t dtw_row(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)value;
    uint8_t *byte = arena;
    any16_t *row = PTR16(arena + A_ROW);
    any16_t *match_state = PTR16(arena + A_PATHS);
    int32_t corner = row[0];
    row[0] = 1 << 14;
    int32_t least = MAX_COST;
    for (int32_t i = 0, i_end = byte[A_COUNT]; i < i_end; i++) {
        int32_t cost = byte[A_COSTS + i];
        least = min32(least, cost);
        int32_t reached = min32(corner + cost, min32(row[i], row[i + 1]) + WARP_COST);
        corner = row[i + 1];
        row[i + 1] = reached + cost;
    }
    match_state[Q_LEAST >> 1] += least;
    byte[A_WORST] = max32(byte[A_WORST], least);
    if (byte[A_ROWS] == 1) {
        return S_MATCHER_INPUTS;
    }
    byte[A_ROWS] -= 1;
    const any32_t *table = CONST32(rom + CONST32(rom)[H_TEMPLATES >> 2]);
    PTR32(arena)[A_PROBE >> 2] = table[match_state[Q_CURSOR >> 1] - byte[A_ROWS]];
    return S_FRAME_DISTANCES;
}

// ---- templates.py ----
//
// Computes the embeddings that templates are made of, and collects those of an utterance.

// The noise floor is measured again this long after speech, in case the take began too soon for it.
#define NOISE_STEPS 4
#define FIRST_SPEAKER_UNIT 16

// While teaching, track the take's level, noise and clipping, and report the log energies.
STAGE int32_t report_energies(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    (void)rom;
    (void)value;
    uint8_t *byte = arena;
    uint8_t *take_stats = arena + A_LOUDEST;
    if (!byte[A_SPEECH]) {
        PTR32(arena + A_LOUDEST)[0] = SHL(byte[A_NOISE_FLOOR], 8 * (A_BACKGROUND - A_LOUDEST));
    } else if (byte[A_SILENCE] == NOISE_STEPS
            && byte[A_NOISE_FLOOR] > take_stats[A_BACKGROUND - A_LOUDEST]) {
        take_stats[A_BACKGROUND - A_LOUDEST] = byte[A_NOISE_FLOOR];
    }
    UNROLL
    for (int32_t i = A_NEW; i < A_NEW + BANDS; i++) {
        if (byte[i] > take_stats[0]) {
            take_stats[0] = byte[i];
        }
    }
    if (take_stats[A_CLIPPINGS - A_LOUDEST] < 255 - FRAME_CHUNKS) {
        take_stats[A_CLIPPINGS - A_LOUDEST] += byte[A_CLIPPED];
    }
    byte[A_EVENT] = EVENT_ENERGIES;
    return S_DONE;
}

// Choose whether this step's templates are matched by DTW or by token passing.
//
// DTW on the whole utterance is used for teaching, and in word mode if the ROM has no trained
// words. Otherwise taught words compete as tokens. A password is too long to store, so tokens
// follow it as it is spoken, and its pauses are skipped.
STAGE int32_t route_templates(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    int32_t mode = byte[A_ACTIVE_MODE];
    value = EMBEDDING_UNITS;
    int32_t after = S_START_PATH;
    if (mode > MODE_SPOT && (mode & 1)) {
        if (byte[A_SILENCE]) {
            return (byte[A_SPEECH] && mode != MODE_REMAKE_PASSWORD)
                    ? S_SPEAKER_SCORE : S_NEXT_FRAME;
        }
        value = FIRST_SPEAKER_UNIT + SPEAKER_UNITS;
        if (mode == MODE_REMAKE_PASSWORD) {
            after = S_APPEND_FRAME;
        }
    } else if (mode > MODE_SPOT || !(mode == MODE_SPOT || rom[H_WORDS])) {
        if (byte[A_SILENCE]) {
            return S_NEXT_TEMPLATE;
        }
        after = S_APPEND_FRAME;
    } else if (rom[CONST32(rom)[H_TEMPLATES >> 2] + RECORD_WORD] == NO_WORD) {
        return S_START_PATH;
    }
    PTR32(arena)[A_RETURN >> 2] = THEN(after, 255);
    byte[A_INDEX] = value;
    byte[A_THEN] = S_EMBED;
    return THEN(S_SCORE_UNIT, value);
}

// Put an output unit's score into the step's embedding or the mean speaker embedding.
//
// The stage runs once for each unit, from the highest to the lowest.
STAGE int32_t embed(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    int32_t unit = byte[A_INDEX] - 1;
    int32_t most = unit < FIRST_SPEAKER_UNIT ? MAX_EMBEDDING : 254;
    if (value > most) {
        value = most;
    }
    if (value < 0) {
        value = 0;
    }
    if (unit < FIRST_SPEAKER_UNIT) {
        any32_t *frame = PTR32(arena + (A_FRAME + SHL(unit >> 3, 2)));
        frame[0] = SHL(frame[0], 4) | value;
    } else {
        most = byte[A_SPEECH] < RECIPROCALS ? byte[A_SPEECH] : RECIPROCALS - 1;
        most = CONST16(rom + CONST32(rom)[R_RECIPROCALS])[most];
        uint8_t *mean = arena + (A_SPEAKER - FIRST_SPEAKER_UNIT + unit);
        mean[0] += ((value - mean[0]) * most + 0x8000) >> 16;
    }
    byte[A_INDEX] = unit;
    return unit ? THEN(S_SCORE_UNIT, unit) : PTR32(arena)[A_RETURN >> 2];
}

// Append the step's embedding to the utterance, merging the two closest frames if full.
STAGE int32_t append_frame(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t cost) {
    (void)rom;
    uint8_t *byte = arena;
    any32_t *word = PTR32(arena);
    any32_t *frames = PTR32(arena + A_TEMPLATE);
    int32_t at = byte[A_INDEX];
    if (cost == 255) {  // `embed` passes this value, and `frame_distances` passes a cost
        at = byte[A_SPEECH] - 1;
        if (byte[A_ACTIVE_MODE] == MODE_REMAKE_PASSWORD) {
            frames[1] = word[(A_FRAME >> 2) + 1];
            at = 0;
        }
        if (at < TEMPLATE_FRAMES) {
            frames[at] = word[A_FRAME >> 2];
            return S_CHECK_TIMEOUT;
        }
        at = 0;
    }
    if (!at || cost <= byte[A_HIGHEST]) {
        byte[A_HIGHEST] = cost;
        byte[A_LINK] = at;
    }
    if (at < TEMPLATE_FRAMES - 1) {
        byte[A_INDEX] = at + 1;
        word[A_PROBE >> 2] = frames[at];
        word[A_THEN >> 2] = SHL(A_TEMPLATE + 4 + 4 * at, 16) + (1 << 8) + S_APPEND_FRAME;
        return S_FRAME_DISTANCES;
    }
    at = byte[A_LINK];
    for (int32_t i = A_TEMPLATE + 4 * at - 4, i_end = A_TEMPLATE + 4 * at; i < i_end; i++) {
        byte[i] = (byte[i] & byte[i + 4]) + (((byte[i] ^ byte[i + 4]) >> 1) & 119);
    }
    for (int32_t i = at; i < TEMPLATE_FRAMES - 1; i++) {
        frames[i] = frames[i + 1];
    }
    frames[TEMPLATE_FRAMES - 1] = word[A_FRAME >> 2];
    return S_CHECK_TIMEOUT;
}

// ---- template_search.py ----
//
// Matches templates by token passing, with each frame of a template acting as a state.
//
// This finds passwords, and taught words in spot mode or beside trained words. `matcher` handles
// taught words that are heard alone.

// A frame that costs this much is no evidence for its template or against it.
#define EVEN_COST 32
#define EVEN_PASSWORD_COST 38
// One wrong word hardly changes a long password's score, so a path also accumulates drift while its
// frames cost more than _STEADY_COST. Any drift beyond _MOST_DRIFT is taken off its score.
#define STEADY_COST 31
#define MOST_DRIFT 30
// A path may wait out a breath or a click at this cost a step. It drifts meanwhile, or it could
// wait out a wrong word too.
#define WAITING_COST 54
#define WAITING_DRIFT 12
// A new take of a password has only one or two earlier takes to match, so during enrolment each
// frame's cost is reduced by this much, and drift is not charged.
#define ENROLLING_COST 12
#define SPEAKER_SHIFT 4
#define SLOWER_STEPS 16  // the most steps by which an utterance is excused for being slow

// Start a path at the first frame of each template that is being listened for.
//
// `at` is the position in the table, counted in u32, from which to go on.
STAGE int32_t start_templates(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t at) {
    uint8_t *byte = arena;
    int32_t table = CONST32(rom)[H_TEMPLATES >> 2];  // an offset from `rom`
    while (rom[table + 4 * at + RECORD_WORD] != NO_WORD) {
        const uint8_t *record = rom + (table + 4 * at);
        int32_t state = TAUGHT_STATES + at + 1;
        at += 1 + record[RECORD_LENGTH];
        int32_t wanted = byte[A_SET];
        if (byte[A_ACTIVE_MODE] > MODE_SPOT) {
            state += SPEAKER_U32S;
            wanted = PASSWORD_SET;
            if (byte[A_ACTIVE_MODE] == MODE_ENROLL && record[RECORD_WORD] != byte[A_TAUGHT_WORD]) {
                continue;
            }
        }
        if (record[RECORD_SET] == wanted) {
            PTR32(arena)[A_TOKEN >> 2] = state;
            PTR32(arena)[A_PATH >> 2] = PTR16(arena)[A_OPENING >> 1];
            PTR32(arena)[A_RETURN >> 2] = THEN(S_START_TEMPLATES, at);
            return THEN(S_EXTEND_TEMPLATE, -1);
        }
    }
    return THEN(S_END_STEP, 1);
}

// Pass a token along a template, as `extend_token` does along a chain of HMM states.
//
// `move` is the number of frames to advance, or -1 to start a path.
STAGE int32_t extend_template(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t move) {
    uint8_t *byte = arena;
    any32_t *word = PTR32(arena);
    int32_t table = CONST32(rom)[H_TEMPLATES >> 2] - 4 * TAUGHT_STATES;  // an offset from `rom`
    int32_t state = PTR16(arena)[A_TOKEN >> 1];
    if (move >= 0) {
        state += byte[A_ACTIVE_MODE] > MODE_SPOT ? SHL(move, 1) : move;
        if (move > 2 || rom[table + 4 * state + RECORD_MARK] == 255) {
            return S_PICK_TOKEN;
        }
        word[A_PATH >> 2] = byte[A_TOKEN + TOKEN_SCORE];
        word[A_RETURN >> 2] = THEN(S_EXTEND_TEMPLATE, move + 1);
    }
    PTR16(arena)[A_TO >> 1] = state;
    byte[A_LINK] = byte[A_TOKEN + TOKEN_LINK];
    byte[A_INDEX] = move >= 0 ? move : 1;
    word[A_PROBE >> 2] = *CONST32(rom + (table + 4 * state));
    word[A_THEN >> 2] = (A_FRAME << 16) + (1 << 8) + S_FRAME_SCORE;
    return S_FRAME_DISTANCES;
}

// Turn a frame's cost into a score and, at a template's last frame, identify its word.
STAGE int32_t frame_score(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t cost) {
    uint8_t *byte = arena;
    const uint8_t *table = rom + CONST32(rom)[H_TEMPLATES >> 2];
    int32_t at = 4 * (PTR16(arena)[A_TO >> 1] - TAUGHT_STATES);
    int32_t warp = (byte[A_INDEX] & 1) ? 0 : WARP_COST;
    if (byte[A_ACTIVE_MODE] <= MODE_SPOT) {
        cost = (EVEN_COST - cost - 2 * warp) >> 2;
    } else if (byte[A_FROM] == A_FRAME) {  // that was the word embedding; the password's is next
        byte[A_INDEX + 1] = cost;
        PTR32(arena)[A_PROBE >> 2] = CONST32(rom + (CONST32(rom)[H_TEMPLATES >> 2] + at))[1];
        byte[A_FROM] = A_FRAME + 4;
        return S_FRAME_DISTANCES;
    } else {
        at += 4;
        int32_t eased = byte[A_ACTIVE_MODE] == MODE_ENROLL ? ENROLLING_COST : 0;
        int32_t drift = byte[A_LINK] + ((byte[A_INDEX + 1] - STEADY_COST + 2) >> 2);
        cost = ((3 * byte[A_INDEX + 1] + 5 * cost + 4) >> 3) + warp;
        if (cost > WAITING_COST && !byte[A_INDEX]) {
            cost = WAITING_COST;
            drift = byte[A_LINK] + WAITING_DRIFT;
        }
        cost = (EVEN_PASSWORD_COST + eased + 8 - cost) >> 4;
        // A path gains a point for each frame that it passes and loses one for each step. This
        // keeps waiting paths from filling the beam.
        cost += byte[A_INDEX] - 1;
        if (drift > MOST_DRIFT) {
            cost -= eased ? 0 : drift - MOST_DRIFT;
            drift = MOST_DRIFT;
        }
        byte[A_LINK] = drift > 0 ? drift : 0;
    }
    cost = SHL(cost, STAGE_BITS);
    if (table[at + 4 + RECORD_MARK] != 255) {
        return S_OFFER_TOKEN + cost;
    }
    while (table[at + RECORD_MARK] != 255) {
        at -= 4;
    }
    const any16_t *active = CONST16(rom + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]));
    PTR16(arena)[A_INDEX >> 1] = table[at + RECORD_WORD] + SHL(active[SET_TAUGHT_NEXT], 8);
    return S_END_WORD + cost;
}

// Score a password as its best path's score less the distance between speaker embeddings.
//
// The score is at least 1, or 0 if the person has no templates.
STAGE int32_t speaker_score(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    int32_t at = CONST32(rom)[H_TEMPLATES >> 2];  // an offset from `rom`
    int32_t person = byte[A_ACTIVE_MODE] == MODE_ENROLL ? byte[A_TAUGHT_WORD] : byte[A_BEST];
    int32_t count = 0;
    while (rom[at + RECORD_WORD] != NO_WORD) {
        if (rom[at + RECORD_WORD] == person && rom[at + RECORD_SET] == PASSWORD_SET) {
            count += 1;
            // Take back the points for frames passed, and refund up to _SLOWER_STEPS of those lost.
            int32_t gap = ((rom[at + RECORD_LENGTH] - SPEAKER_U32S) >> 1) - byte[A_SPEECH];
            value += SHL(gap > -SLOWER_STEPS ? gap : -SLOWER_STEPS, SPEAKER_SHIFT);
            UNROLL
            for (int32_t i = 0; i < SPEAKER_UNITS; i++) {
                gap = byte[A_SPEAKER + i] - rom[at + 4 + i];
                value += gap * gap;
            }
        }
        at += 4 + 4 * rom[at + RECORD_LENGTH];
    }
    if (count) {
        value = (value >> SPEAKER_SHIFT) * (CONST16(rom
                + CONST32(rom)[R_RECIPROCALS])[count & 63] >> 8);
        value = byte[A_BEST_SCORE] - (value >> 8);
        if (value < 1) {
            value = 1;
        }
    }
    return THEN(S_JUDGE_UTTERANCE, value);
}

// ---- matcher.py ----
//
// Matches a whole utterance against each template, during the pause that may be its endpoint.
//
// DTW measures the distance between the two. The match network, a small MLP, turns that distance
// and a few other measurements into a score.

#define TEMPLATES_A_STEP 30  // this limits the work in one step, so that the engine keeps up
#define UNREACHED 61680
#define STEADY_FRAME 30
#define WARP_DRIFT 8
#define MOST_WORD_DRIFT 240
// Only a template within this DTW distance gets the second pass, which takes the time of a few.
#define PLAUSIBLE 80
#define SECOND_PASS_TEMPLATES 3
// A loosely said word drifts throughout. So a worst part is the drift beyond this many eighths of
// the DTW distance, plus _USUAL_PART to keep it positive.
#define DRIFT_EIGHTHS 16
#define USUAL_PART 64
#define WORD_PAUSE_STEPS 12
#define PASSWORD_PAUSE_STEPS 60
// A word that scores above this does not wait for the longer pause.
#define SURE 100

// A take is refused if it is outside these limits. Log energies are in units of 0.5 dB.
#define LOWEST_LEVEL 112
#define LEAST_ABOVE_NOISE 32
#define MOST_CLIPPED 60
#define LONGEST_WORD_STEPS 60

// Set up DTW for the active set's next template, if this step still has time for one.
//
// `resuming` is 0 on a step's first call, and 1 after each template.
STAGE int32_t next_template(uint8_t *restrict arena, const uint8_t *restrict rom,
        int32_t resuming) {
    uint8_t *byte = arena;
    uint8_t *match_state = arena + A_PATHS;
    any16_t *cursor = PTR16(arena + (A_PATHS + Q_CURSOR));
    int32_t table = CONST32(rom)[H_TEMPLATES >> 2];  // an offset from `rom`
    if (!byte[A_SPEECH] || byte[A_ACTIVE_MODE] >= MODE_REMAKE_WORD) {
        return S_CHECK_TIMEOUT;
    }
    if (!resuming) {
        match_state[Q_QUOTA] = TEMPLATES_A_STEP;
        if (byte[A_SILENCE] == 1) {
            cursor[0] = 0;
            UNROLL
            for (int32_t i = Q_HIGH; i < Q_OWN + 1; i++) {
                match_state[i] = 0;
            }
            match_state[Q_PART] = 255;
            byte[A_BEST_SCORE] = 0;
            byte[A_RIVAL_SCORE] = 0;
        }
    }
    while (match_state[Q_QUOTA]) {
        int32_t at = cursor[0];
        PTR32(arena + (A_PATHS + Q_RECORD))[0] = *CONST32(rom + (table + 4 * at));
        if (match_state[RECORD_WORD] == NO_WORD) {
            return THEN(S_JUDGE_UTTERANCE, match_state[Q_OWN]);
        }
        cursor[0] = at + 1 + match_state[RECORD_LENGTH];
        if (match_state[RECORD_SET] == byte[A_SET]) {
            match_state[Q_QUOTA] -= 1;
            byte[A_WORST] = 0;
            cursor[(Q_LEAST - Q_CURSOR) >> 1] = 0;
            return THEN(S_START_ROWS, S_DTW_ROW);
        }
    }
    return S_NEXT_FRAME;
}

// Start a pass over the template's frames, in which `stage` computes a row for each.
STAGE int32_t start_rows(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t stage) {
    uint8_t *byte = arena;
    for (int32_t each_at = 0; each_at < TEMPLATE_FRAMES + 1; each_at++) {
        PTR16(arena + A_ROW)[each_at] = each_at ? UNREACHED : 0;
    }
    byte[A_ROWS] = byte[A_PATHS + RECORD_LENGTH];
    int32_t at = PTR16(arena + (A_PATHS + Q_CURSOR))[0] - byte[A_ROWS];
    PTR32(arena)[A_PROBE >> 2] = CONST32(rom + CONST32(rom)[H_TEMPLATES >> 2])[at];
    at = byte[A_SPEECH] < TEMPLATE_FRAMES ? byte[A_SPEECH] : TEMPLATE_FRAMES;
    PTR32(arena)[A_THEN >> 2] = (A_TEMPLATE << 16) + SHL(at, 8) + stage;
    return S_FRAME_DISTANCES;
}

// Compute a row of the second pass, which finds the alignment whose worst part is least bad.
//
// An alignment drifts by what its frames cost over _STEADY_FRAME, and recovers when they cost less.
// A cell has the most that it has ever drifted in its high byte, and its drift in the low.
STAGE int32_t drift_row(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    any16_t *row = PTR16(arena + A_ROW);
    int32_t corner = row[0];
    value = UNREACHED;
    row[0] = value;
    for (int32_t each_at = 0, each_at_end = byte[A_COUNT]; each_at < each_at_end; each_at++) {
        int32_t above = row[each_at + 1];
        value = (above < value ? above : value) + WARP_DRIFT;
        if (corner < value) {
            value = corner;
        }
        corner = above;
        int32_t drift = (value & 255) + byte[A_COSTS + each_at] - STEADY_FRAME;
        drift = drift < 0 ? 0 : drift < MOST_WORD_DRIFT ? drift : MOST_WORD_DRIFT;
        value = SHL(drift > (value >> 8) ? drift : value >> 8, 8) | drift;
        row[each_at + 1] = value;
    }
    byte[A_ROWS] -= 1;
    if (!byte[A_ROWS]) {
        return THEN(S_MATCHER_INPUTS, 1 + (value >> 9));
    }
    int32_t at = PTR16(arena + (A_PATHS + Q_CURSOR))[0] - byte[A_ROWS];
    PTR32(arena)[A_PROBE >> 2] = CONST32(rom + CONST32(rom)[H_TEMPLATES >> 2])[at];
    return S_FRAME_DISTANCES;
}

// Build the match network's input from the DTW costs and the two sequences' lengths.
//
// `drift` is 0 after the first pass. After the second, it is 1 more than half of the worst drift.
STAGE int32_t matcher_inputs(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t drift) {
    uint8_t *byte = arena;
    uint8_t *match_state = arena + A_PATHS;
    const any16_t *reciprocals = CONST16(rom + CONST32(rom)[R_RECIPROCALS]);
    int32_t rows = match_state[RECORD_LENGTH];
    int32_t value = match_state[Q_DISTANCE];
    if (!drift) {
        value = (PTR16(arena + A_ROW)[byte[A_COUNT]] * reciprocals[byte[A_COUNT] + rows]) >> 15;
        if (value <= PLAUSIBLE) {
            match_state[Q_DISTANCE] = value;
            value = match_state[Q_QUOTA] - SECOND_PASS_TEMPLATES;
            match_state[Q_QUOTA] = value > 0 ? value : 0;
            return THEN(S_START_ROWS, S_DRIFT_ROW);
        }
        drift = MOST_WORD_DRIFT >> 1;
    }
    drift += USUAL_PART - ((DRIFT_EIGHTHS * value) >> 3);
    if (drift < match_state[Q_PART]) {
        match_state[Q_PART] = drift > 0 ? drift : 0;
    }
    any16_t *inputs = PTR16(arena + A_LANES);
    inputs[0] = value;
    inputs[1] = (PTR16(arena + (A_PATHS + Q_LEAST))[0] * reciprocals[rows]) >> 15;
    inputs[2] = byte[A_WORST];
    inputs[3] = 4 * byte[A_COUNT];
    inputs[4] = 4 * rows;
    UNROLL
    for (int32_t i = 0; i < MATCHER_INPUTS; i++) {
        // Each input appears twice, which gives its weight a fifth bit.
        value = (i & 7) < 5 ? inputs[i & 7] : 0;
        byte[A_NEW + i] = value < MAX_INPUT ? value : MAX_INPUT;
    }
    return THEN(S_TDNN_HIDDEN, CONST32(rom)[R_MATCHER]);
}

// Record a template's score and, after a word's last one, rank the word by its best two.
STAGE int32_t rank_word(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t value) {
    uint8_t *byte = arena;
    uint8_t *match_state = arena + A_PATHS;
    value = byte[A_NEW] + PATH_START - MATCH_ZERO;
    if (value > match_state[Q_SECOND]) {
        match_state[Q_SECOND] = value;
    }
    if (value > match_state[Q_HIGH]) {
        match_state[Q_SECOND] = match_state[Q_HIGH];
        match_state[Q_HIGH] = value;
    }
    int32_t following = CONST32(rom)[H_TEMPLATES >> 2] + 4 * PTR16(arena + (A_PATHS + Q_CURSOR))[0];
    if (rom[following + RECORD_WORD] != match_state[RECORD_WORD]) {
        value = match_state[Q_SECOND]
                ? (5 * match_state[Q_HIGH] + 3 * match_state[Q_SECOND]) >> 3 : match_state[Q_HIGH];
        if (byte[A_ACTIVE_MODE] >= MODE_TEACH && match_state[RECORD_WORD] == byte[A_TAUGHT_WORD]) {
            match_state[Q_OWN] = match_state[Q_HIGH];
        } else if (value > byte[A_BEST_SCORE]) {
            byte[A_RIVAL_SCORE] = byte[A_BEST_SCORE];
            byte[A_BEST_SCORE] = value;
            byte[A_BEST] = match_state[RECORD_WORD];
            byte[A_WORST_PART] = match_state[Q_PART];
        } else if (value > byte[A_RIVAL_SCORE]) {
            byte[A_RIVAL_SCORE] = value;
        }
        match_state[Q_HIGH] = 0;
        match_state[Q_SECOND] = 0;
        match_state[Q_PART] = 255;
    }
    return THEN(S_NEXT_TEMPLATE, 1);
}

// At an endpoint, pass on a taught word's margin, verify a password, or judge a take.
//
// `own` is the score of a password. For a take, it is the score against the earlier takes of the
// word being taught, or 0 if there are none.
STAGE int32_t judge_utterance(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t own) {
    uint8_t *byte = arena;
    uint8_t *take_stats = arena + A_LOUDEST;
    const uint8_t *limits = rom;
    const any16_t *active = CONST16(rom + (CONST32(rom)[R_SETS] + SET_BYTES * byte[A_SET]));
    int32_t mode = byte[A_ACTIVE_MODE];
    int32_t top = byte[A_BEST_SCORE];
    // A word or a password may contain long pauses, so a short pause ends it only if it matches
    // well.
    if (mode == MODE_WORD) {
        if (top <= SURE && byte[A_SILENCE] < WORD_PAUSE_STEPS) {
            return S_NEXT_FRAME;
        }
        byte[A_NEXT_SET] = active[SET_TAUGHT_NEXT];
        top -= byte[A_RIVAL_SCORE] > PATH_START ? byte[A_RIVAL_SCORE] : PATH_START;
        const uint8_t *rule = rom + CONST32(rom)[R_WORDS];
        own = rule[W_THRESHOLD] - THRESHOLD_ZERO + rule[W_WORST_PART] - byte[A_WORST_PART];
        return THEN(S_ENDPOINT, top < own ? top : own);
    }
    int32_t eased = SENSITIVITY_STEP * (int8_t)byte[A_SENSITIVITY];
    int32_t passed = mode == MODE_VERIFY && own + eased >= limits[L_VERIFIED];
    int32_t pause = (mode & 1) ? PASSWORD_PAUSE_STEPS : WORD_PAUSE_STEPS;
    if (byte[A_SILENCE] < (passed ? active[SET_PAUSE] : pause)) {
        return S_NEXT_FRAME;
    }
    int32_t verdict = TAKE_GOOD;
    if (mode == MODE_VERIFY) {
        verdict = own;
    } else if (take_stats[0] < LOWEST_LEVEL) {
        verdict = TAKE_QUIET;
    } else if (take_stats[A_CLIPPINGS - A_LOUDEST] > MOST_CLIPPED) {
        verdict = TAKE_LOUD;
    } else if (take_stats[0] - take_stats[A_BACKGROUND - A_LOUDEST] < LEAST_ABOVE_NOISE) {
        verdict = TAKE_NOISY;
    } else if (byte[A_SPEECH] > ((mode & 1) ? PASSWORD_STEPS : LONGEST_WORD_STEPS)) {
        verdict = TAKE_LONG;
    } else if (own && own < limits[L_UNLIKE + (mode & 1)]) {
        verdict = TAKE_UNLIKE;
    } else if (mode == MODE_TEACH && top > limits[L_ALIKE] && top > own) {
        verdict = TAKE_ALIKE;
    }
    if (passed) {
        byte[A_EVENT] = EVENT_WORD;
    } else if (byte[A_SPEECH] > CLICK_STEPS) {
        byte[A_EVENT] = mode == MODE_VERIFY ? EVENT_NO_MATCH : EVENT_TAKE;
    }
    byte[A_CONFIDENCE] = verdict;
    byte[A_SPEECH] = 0;
    return S_CLEAR_TOKENS;
}

// ---- reader.py ----
//
// Follows someone who reads a story aloud, by a Viterbi beam search over a window of its text.
//
// No graph is stored, because every word offers the same moves. A path may read the word, wait in
// the gap before it through silence or other speech, or pass over it. The best path between words
// may also jump back, as a reader does to repeat something, or ahead.
//
// Tokens are extended from the highest state to the lowest, as the decoder's are, and the jumps
// come last. Each carries its verdicts on the last few words, so a long sentence needs no more RAM
// than a short one. `verdicts` turns the best path into events.

#define SILENCE_UNIT 1
#define UTTERANCE_PAUSE_STEPS 10  // after this much silence, the search stops
#define MOST_GAIN 8  // the most that a state can score above the filler
// This is added to every path at each step. A token that has been extended can then be compared
// fairly with one that has not.
#define USUAL_LOSS 4
#define ATTEMPT_STEPS 3  // a word that is passed over after this much other speech was misread
#define RECENT_BLAME 85  // only the marks for skipped and misread have two bits that differ
#define FURTHEST_JUMP 60  // in words
// These are the moves of `jump`. Those before the first go back by one word, by two and so on.
#define RESTART 3
#define CORRECT 4
#define RESUME 5
#define NEXT_SENTENCE 6
#define LAST_JUMP 8  // the last moves pass over two words, and three

// Start from the first word or a requested one if that is due, and score voice activity.
//
// `gated` is 1 if the energy gate skipped the network, so that there is nothing to score.
STAGE int32_t start_reading(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t gated) {
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    int32_t word = u16[A_READ_FROM >> 1];
    u16[A_READ_FROM >> 1] = 0;
    if (word > CONST32(rom)[rom[H_STORY] + Y_WORDS] + 1) {
        word = 0;
    }
    if (word || !byte[A_READING]) {
        for (int32_t at = A_PLACE, at_end = CONST32(rom)[R_HISTORY]; at < at_end; at++) {
            byte[at] = 0;
        }
        UNROLL
        for (int32_t at = A_PLACE >> 1; at < (A_STALLED >> 1); at++) {
            u16[at] = word ? word - 1 : 0;
        }
        byte[A_READERS + TOKEN_WORD] = AT_ANCHOR;
        byte[A_READERS + TOKEN_SCORE] = BEST_READER;
        byte[A_READERS + 4 * CONST32(rom)[R_TOKENS]] = VERDICT_READ;
        byte[A_READING] = FOLLOWING;
    }
    if (gated) {
        return S_FIND_READER;
    }
    u16[A_INDEX >> 1] = 0;
    byte[A_THEN] = S_FIND_FILLER;
    return S_SCORE_UNIT;
}

// Count speech and silence, and then score every phoneme's states in turn to find the best.
//
// That is the filler, against which the text is measured. An unfamiliar voice lowers both alike.
STAGE int32_t find_filler(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t score) {
    uint8_t *byte = arena;
    any32_t *i32 = PTR32(arena);
    int32_t unit = byte[A_INDEX];
    if (!unit) {
        if (score > 0) {
            byte[A_SPEECH] = 1;
            byte[A_SILENCE] = 0;
        } else if (byte[A_SILENCE] < 255) {
            byte[A_SILENCE] += 1;
        }
        if (byte[A_SILENCE] >= UTTERANCE_PAUSE_STEPS) {
            byte[A_SPEECH] = 0;
        }
        byte[A_WAITED] = byte[A_SPEECH] ? 0 : byte[A_WAITED] + 1;
        if (!byte[A_SPEECH]) {  // the paths stand still, so that noise cannot move them on
            return S_FIND_READER;
        }
    } else if (unit == SILENCE_UNIT) {
        i32[A_PATH >> 2] = score;
        i32[A_FILLER >> 2] = score;
    } else if (score > i32[A_FILLER >> 2]) {
        i32[A_FILLER >> 2] = score;
    }
    if (unit < PLAIN_UNITS - 1) {
        byte[A_INDEX] = unit + 1;
        return THEN(S_SCORE_UNIT, unit + 1);
    }
    score = i32[A_FILLER >> 2] - i32[A_PATH >> 2];
    unit = CONST32(rom)[rom[H_STORY] + Y_OTHER_SPEECH];
    byte[A_WAITING_COST] = score < unit ? score : unit;
    byte[A_THEN] = S_WEIGH_STATE;
    PTR16(arena)[A_CURSOR >> 1] = 0xFFFF;
    i32[A_SOURCE >> 2] = 0;
    return S_PICK_READER;
}

// Take out the token in the highest state that has not yet been extended at this step.
STAGE int32_t pick_reader(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t found) {
    any16_t *u16 = PTR16(arena);
    int32_t highest = 0;
    int32_t cursor = u16[A_CURSOR >> 1];
    for (int32_t at = A_READERS >> 1, at_end = (A_READERS >> 1) + 2 * CONST32(rom)[R_TOKENS];
            at < at_end; at += 2) {
        int32_t state = u16[at];
        if (state < cursor && state > highest) {
            highest = state;
            found = at >> 1;
        }
    }
    if (!found) {
        return S_JUMP;
    }
    u16[A_CURSOR >> 1] = highest;
    PTR32(arena)[A_TOKEN >> 2] = PTR32(arena)[found];
    PTR32(arena)[found] = 0;
    uint8_t *marks = arena + (A_READERS + 4 * CONST32(rom)[R_TOKENS]);
    arena[A_TOKEN_MARKS] = marks[found - (A_READERS >> 2)];
    return (highest & 255) ? S_EXTEND_READER : S_LEAVE_GAP;
}

// Pass a token along its word by `move` states, or out of the word with a verdict on it.
STAGE int32_t extend_reader(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t move) {
    uint8_t *byte = arena;
    const any32_t *story = CONST32(rom + 4 * rom[H_STORY]);
    if (move > 2) {
        return S_PICK_READER;
    }
    int32_t word = PTR16(arena)[A_ANCHOR >> 1] + byte[A_TOKEN + TOKEN_WORD] - AT_ANCHOR;
    int32_t at = story[Y_CHAINS] + CONST16(rom + story[Y_ENTRIES])[word]
            + byte[A_TOKEN + TOKEN_PLACE];
    int32_t unit = rom[at + move - 1];
    int32_t cost = move == 2 ? story[Y_QUICK_STATE] : 0;
    int32_t score = byte[A_TOKEN + TOKEN_SCORE] - cost;
    int32_t fit = byte[A_TOKEN + TOKEN_FIT] - cost;
    int32_t marks = byte[A_TOKEN_MARKS];
    if (unit) {
        PTR16(arena)[A_TO >> 1] = PTR16(arena)[A_TOKEN >> 1] + move;
        PTR32(arena)[A_PATH >> 2] = score;
        byte[A_FIT] = fit > 0 ? fit : 0;
        byte[A_MARKS] = marks;
        PTR32(arena)[A_RETURN >> 2] = THEN(S_EXTEND_READER, move + 1);
        return THEN(S_SCORE_UNIT, unit);
    }
    int32_t eased = SENSITIVITY_STEP * (int8_t)byte[A_SENSITIVITY];
    // In speech that is not the text, some words fit by chance. So the bar is higher soon after a
    // word that was not read, and higher again for a word that has been tried before.
    if ((marks ^ (marks >> 1)) & RECENT_BLAME) {
        eased -= story[Y_SUSPICION];
    }
    if (word < PTR16(arena)[A_JUDGED >> 1] || !(marks & VERDICT_MASK)) {
        eased -= story[Y_SECOND_TRY];
    }
    int32_t verdict = (fit > 0 && fit + eased >= story[Y_LEAST_FIT])
            ? VERDICT_READ : VERDICT_MISREAD;
    if (verdict != VERDICT_READ && ((marks ^ (marks >> 1)) & RECENT_BLAME)) {
        score -= story[Y_LOST];
    }
    int32_t following = byte[A_TOKEN + TOKEN_WORD] + 1;
    // A path that jumped here pays the rest of the cost now. Paying it all at once would have put
    // the path out of the beam before the word could be heard.
    if (!(marks & VERDICT_MASK)) {
        score -= word > PTR16(arena)[A_JUDGED >> 1] ? story[Y_AHEAD] : story[Y_BACK];
        // If the word was not read after all, it was other speech, and the reader has not moved on.
        if (verdict != VERDICT_READ) {
            marks = 0;
            score -= story[Y_BACK];
            at = PTR16(arena)[A_JUDGED >> 1] - PTR16(arena)[A_ANCHOR >> 1];
            if (at < FURTHEST_JUMP && at + FURTHEST_JUMP > 0) {
                following = AT_ANCHOR + at;
            }
        }
    }
    if (score <= 0) {
        return S_PICK_READER;
    }
    PTR32(arena)[A_TOKEN >> 2] = SHL(following, 8);
    byte[A_TOKEN + TOKEN_SCORE] = score;
    byte[A_TOKEN_MARKS] = SHL(marks, VERDICT_BITS) | verdict;
    return S_LEAVE_GAP;
}

// Let a token wait before its word or begin it, and then do the same for the word after.
STAGE int32_t leave_gap(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t move) {
    uint8_t *byte = arena;
    const any32_t *story = CONST32(rom + 4 * rom[H_STORY]);
    int32_t score = byte[A_TOKEN + TOKEN_SCORE];
    int32_t other = byte[A_TOKEN + TOKEN_FIT];
    if (move == 0 && score > byte[A_SOURCE + TOKEN_SCORE]) {
        PTR32(arena)[A_SOURCE >> 2] = PTR32(arena)[A_TOKEN >> 2];
        byte[A_SOURCE_MARKS] = byte[A_TOKEN_MARKS];
    }
    int32_t word = byte[A_TOKEN + TOKEN_WORD];
    int32_t marks = byte[A_TOKEN_MARKS];
    if (move >= 2) {
        word += 1;
        if ((marks ^ (marks >> 1)) & RECENT_BLAME) {
            score -= story[Y_LOST];
        }
        if (other >= ATTEMPT_STEPS) {
            score -= story[Y_REPLACE];
            marks = SHL(marks, VERDICT_BITS) | VERDICT_MISREAD;
        } else {
            score -= story[Y_SKIP];
            marks = SHL(marks, VERDICT_BITS) | VERDICT_SKIPPED;
            move |= 1;  // a path does not skip a word only to wait
        }
        other = 0;
    }
    int32_t left = story[Y_WORDS] - (PTR16(arena)[A_ANCHOR >> 1] + word - AT_ANCHOR);
    if (move > 3 || (move && left <= 0)) {
        return S_PICK_READER;
    }
    PTR16(arena)[A_TO >> 1] = SHL(word, 8);
    PTR32(arena)[A_PATH >> 2] = score;
    byte[A_MARKS] = marks;
    if (move & 1) {
        PTR32(arena)[A_ENTERED >> 2] = THEN(S_LEAVE_GAP, move + 1);
        return S_ENTER_WORD;
    }
    if (byte[A_WAITING_COST] == story[Y_OTHER_SPEECH] && other < 255) {
        other += 1;
    }
    byte[A_FIT] = other;
    PTR32(arena)[A_RETURN >> 2] = THEN(S_LEAVE_GAP, move + 1);
    return THEN(S_OFFER_READER, score - byte[A_WAITING_COST]);
}

// Pass the candidate path to the first state of each pronunciation of its word in turn.
STAGE int32_t enter_word(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t at) {
    uint8_t *byte = arena;
    const any32_t *story = CONST32(rom + 4 * rom[H_STORY]);
    int32_t word = PTR16(arena)[A_ANCHOR >> 1] + byte[A_TO + TOKEN_WORD] - AT_ANCHOR;
    const uint8_t *chains = rom + (story[Y_CHAINS] + CONST16(rom + story[Y_ENTRIES])[word]);
    int32_t unit = chains[at];
    if (!unit) {
        return PTR32(arena)[A_ENTERED >> 2];
    }
    byte[A_TO + TOKEN_PLACE] = at + 1;
    byte[A_FIT] = story[Y_FIRST_FIT];
    while (chains[at]) {
        at += 1;
    }
    PTR32(arena)[A_RETURN >> 2] = THEN(S_ENTER_WORD, at + 1);
    return THEN(S_SCORE_UNIT, unit);
}

// Measure a state's score against the filler, and add that to the path's score and its fit.
//
// The score decides where the reader is, and is lenient so that it follows a near miss. The fit
// decides whether the word was read. Once it has fallen to 0, the rest cannot make up for that.
STAGE int32_t weigh_state(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t score) {
    uint8_t *byte = arena;
    const any32_t *story = CONST32(rom + 4 * rom[H_STORY]);
    score -= PTR32(arena)[A_FILLER >> 2];
    if (score > MOST_GAIN) {
        score = MOST_GAIN;
    }
    if (score + story[Y_WORST_STEP] < 0) {
        score = 0 - story[Y_WORST_STEP];
    }
    if (byte[A_FIT]) {
        int32_t fit = byte[A_FIT] + score + story[Y_ALLOWANCE];
        if (fit > story[Y_BEST_FIT]) {
            fit = story[Y_BEST_FIT];
        }
        byte[A_FIT] = fit > 0 ? fit : 0;
    }
    return THEN(S_OFFER_READER, PTR32(arena)[A_PATH >> 2] + score);
}

// Keep a candidate path if it beats the token in its state or, failing one, the worst token.
//
// Paths that still owe for a jump look better than they are, so they get only half of the beam.
STAGE int32_t offer_reader(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t score) {
    any16_t *u16 = PTR16(arena);
    int32_t state = u16[A_TO >> 1];
    int32_t worst = A_READERS >> 1;
    if (!(arena[A_MARKS] & VERDICT_MASK)) {
        worst += CONST32(rom)[R_TOKENS] & ~1;
    }
    for (int32_t at = A_READERS >> 1, at_end = (A_READERS >> 1) + 2 * CONST32(rom)[R_TOKENS];
            at < at_end; at += 2) {
        if (u16[at] == state) {
            worst = at;
            break;
        }
        if (u16[at + 1] < u16[worst + 1] && at > worst) {
            worst = at;
        }
    }
    score += USUAL_LOSS;
    if (score > (u16[worst + 1] >> 8)) {
        u16[worst] = state;
        u16[worst + 1] = SHL(score, 8) | arena[A_FIT];
        uint8_t *marks = arena + (A_READERS + 4 * CONST32(rom)[R_TOKENS]);
        marks[(worst >> 1) - (A_READERS >> 2)] = arena[A_MARKS];
    }
    return PTR32(arena)[A_RETURN >> 2];
}

// Pass the best token between words to each word that a reader may go back or ahead to.
//
// The new path has no verdict on the word before, which marks it as having jumped.
STAGE int32_t jump(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t move) {
    uint8_t *byte = arena;
    const any32_t *story = CONST32(rom + 4 * rom[H_STORY]);
    if (move > LAST_JUMP || !byte[A_SOURCE + TOKEN_SCORE]) {
        return S_FIND_READER;
    }
    const uint8_t *flags = rom + story[Y_FLAGS];
    int32_t source = PTR16(arena)[A_ANCHOR >> 1] + byte[A_SOURCE + TOKEN_WORD] - AT_ANCHOR;
    int32_t word = source - move - 1;
    if (move == RESTART) {
        word = source - 1;
        while (word > 0 && source - word <= FURTHEST_JUMP && !(flags[word - 1] & ENDS_SENTENCE)) {
            word -= 1;
        }
    } else if (move == CORRECT) {
        // This finds the first word of the latest run of blame, which three read words would end.
        word = PTR16(arena)[A_JUDGED >> 1];
        int32_t blamed = PTR32(arena)[A_BLAMED >> 2];
        while (blamed && !(blamed & 7)) {
            word -= 1;
            blamed >>= 1;
        }
        while (blamed & 7) {
            word -= 1;
            blamed >>= 1;
        }
    } else if (move == RESUME) {
        word = PTR16(arena)[A_JUDGED >> 1];
    } else if (move == NEXT_SENTENCE) {
        word = source + 1;
        while (word < story[Y_WORDS] && word - source <= FURTHEST_JUMP) {
            if (flags[word - 1] & ENDS_SENTENCE) {
                break;
            }
            word += 1;
        }
    } else if (move > NEXT_SENTENCE) {
        word = source + move - NEXT_SENTENCE + 1;
    }
    int32_t following = THEN(S_JUMP, move + 1);
    int32_t ahead = word - source;
    if (word < 0 || word >= story[Y_WORDS] || ahead == 0 || ahead == 1) {
        return following;
    }
    if (ahead > FURTHEST_JUMP || ahead + FURTHEST_JUMP < 0) {
        return following;
    }
    byte[A_TO + TOKEN_WORD] = byte[A_SOURCE + TOKEN_WORD] + ahead;
    byte[A_MARKS] = 0;
    if (ahead > 0 && ahead < MARKED_WORDS) {
        byte[A_MARKS] = SHL(byte[A_SOURCE_MARKS], VERDICT_BITS * ahead);
    }
    PTR32(arena)[A_PATH >> 2] = byte[A_SOURCE + TOKEN_SCORE] - story[Y_JUMP];
    PTR32(arena)[A_ENTERED >> 2] = following;
    return S_ENTER_WORD;
}

// ---- verdicts.py ----
//
// Turns the best path through a story into events: the reader's place, verdicts and stalls.
//
// A step gives at most one event. A verdict waits until the best path has moved on or paused, and
// blame waits longer than credit, because the reader may be about to correct the word.

#define WINDOW_WORDS 62  // a token this far from the best one is dropped, so its word fits a byte
#define EVENT_BITS 4
#define EVENT_MASK 15
#define REPORT_STEPS 5
#define PATIENCE_UNIT_STEPS 5
// A verdict is given when the best path is this many words on, or has waited for this many steps.
#define CREDIT_WORDS 2
#define CREDIT_STEPS 5
#define BLAME_WORDS 3
#define BLAME_STEPS 16
// This much other speech in place of a sentence's last word, and then a pause, is a misreading.
#define LAST_ATTEMPT_STEPS 5
#define REMEMBERED_WORDS 30  // a reader can correct any of this many words

// Find the best token, measure the others' words and scores from it, and report the place.
STAGE int32_t find_reader(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t best) {
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    int32_t end = A_READERS + 4 * CONST32(rom)[R_TOKENS];
    best = A_READERS;
    for (int32_t at = A_READERS; at < end; at += 4) {
        if (byte[at + TOKEN_SCORE] > byte[best + TOKEN_SCORE]) {
            best = at;
        }
    }
    int32_t moved = byte[best + TOKEN_WORD] - AT_ANCHOR;
    int32_t risen = byte[best + TOKEN_SCORE] - BEST_READER;
    int32_t word = 0;
    for (int32_t at = A_READERS; at < end; at += 4) {
        word = byte[at + TOKEN_WORD] - moved;
        int32_t score = byte[at + TOKEN_SCORE] - risen;
        int32_t near = word > AT_ANCHOR - WINDOW_WORDS && word < AT_ANCHOR + WINDOW_WORDS;
        if (byte[at + TOKEN_SCORE] && score > 0 && near) {
            byte[at + TOKEN_WORD] = word;
            byte[at + TOKEN_SCORE] = score;
        } else {
            PTR32(arena + at)[0] = 0;
        }
    }
    u16[A_ANCHOR >> 1] += moved;
    int32_t marks = byte[end + ((best - A_READERS) >> 2)];
    if (byte[best + TOKEN_PLACE] && byte[A_SPEECH]) {
        byte[A_DWELL] = 0;
    } else {
        u16[A_STALLED >> 1] += 1;
        if (moved || byte[A_DWELL] < 255) {
            byte[A_DWELL] = moved ? 0 : byte[A_DWELL] + 1;
        }
    }
    // A path that has only just jumped is not yet believed.
    if (marks & VERDICT_MASK) {
        u16[A_PLACE >> 1] = u16[A_ANCHOR >> 1];
    }
    byte[A_SINCE_PLACE] += 1;
    if (byte[A_SINCE_PLACE] >= REPORT_STEPS) {
        byte[A_SINCE_PLACE] = 0;
        word = u16[A_PLACE >> 1];
        return THEN(S_WATCH_PROGRESS, SHL(word, VERDICT_BITS + EVENT_BITS) | EVENT_PLACE);
    }
    if (byte[A_READING] == FINISHING) {
        byte[A_READING] = FOLLOWING;
        word = u16[A_JUDGED >> 1] - 1;
        return THEN(S_WATCH_PROGRESS, SHL(word, VERDICT_BITS + EVENT_BITS) | EVENT_FINISHED);
    }
    if (!(marks & VERDICT_MASK)) {
        return S_WATCH_PROGRESS;
    }
    if (!byte[best + TOKEN_PLACE]) {
        marks |= SHL(byte[best + TOKEN_FIT], 8);
    }
    return THEN(S_JUDGE_WORD, marks);
}

// Give credit for a word that has been corrected, or else give the next word its verdict.
//
// `marks` are those of the best token, with the steps of other speech that it has waited through
// above them.
STAGE int32_t judge_word(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t marks) {
    uint8_t *byte = arena;
    const any32_t *story = CONST32(rom + 4 * rom[H_STORY]);
    const uint8_t *flags = rom + story[Y_FLAGS];
    int32_t place = PTR16(arena)[A_ANCHOR >> 1];
    int32_t word = PTR16(arena)[A_JUDGED >> 1];
    int32_t blamed = PTR32(arena)[A_BLAMED >> 2];
    int32_t settled = byte[A_DWELL] >= CREDIT_STEPS ? 1 : CREDIT_WORDS;
    int32_t age = 0;
    for (int32_t back = settled; back < MARKED_WORDS + 1; back++) {
        age = word - 1 - (place - back);
        int32_t is_read = ((marks >> (VERDICT_BITS * (back - 1))) & VERDICT_MASK) == VERDICT_READ;
        if (is_read && age >= 0 && age < REMEMBERED_WORDS && ((blamed >> age) & 1)) {
            PTR32(arena)[A_BLAMED >> 2] = blamed ^ SHL(1, age);
            word = SHL(place - back, VERDICT_BITS) | VERDICT_READ;
            return THEN(S_WATCH_PROGRESS, SHL(word, EVENT_BITS) | EVENT_VERDICT);
        }
    }
    age = place - word;
    int32_t verdict = VERDICT_SKIPPED;
    if (age < 0 || word >= story[Y_WORDS]) {
        return S_WATCH_PROGRESS;
    }
    if (age == 0) {
        if (!(flags[word] & ENDS_SENTENCE) || (marks >> 8) < LAST_ATTEMPT_STEPS) {
            return S_WATCH_PROGRESS;
        }
        if (byte[A_SILENCE] < BLAME_STEPS) {
            return S_WATCH_PROGRESS;
        }
        verdict = VERDICT_MISREAD;
    } else if (age <= MARKED_WORDS && ((marks >> (VERDICT_BITS * (age - 1))) & VERDICT_MASK)) {
        verdict = (marks >> (VERDICT_BITS * (age - 1))) & VERDICT_MASK;
    }
    blamed = SHL(blamed, 1) & ((1 << REMEMBERED_WORDS) - 1);
    if (verdict != VERDICT_READ) {
        settled = byte[A_DWELL] >= BLAME_STEPS ? 0 : BLAME_WORDS;
        blamed |= 1;
    }
    if (age < settled) {
        return S_WATCH_PROGRESS;
    }
    PTR32(arena)[A_BLAMED >> 2] = blamed;
    PTR16(arena)[A_JUDGED >> 1] = word + 1;
    if (flags[word] & ENDS_SENTENCE) {
        byte[A_READING] = FINISHING;
    }
    word = SHL(word, VERDICT_BITS) | verdict;
    return THEN(S_WATCH_PROGRESS, SHL(word, EVENT_BITS) | EVENT_VERDICT);
}

// Report this step's event or, if it has none and time has run out, that the reader is stuck.
//
// `news` has the event's number above _EVENT_BITS for its kind.
STAGE int32_t watch_progress(uint8_t *restrict arena, const uint8_t *restrict rom, int32_t news) {
    uint8_t *byte = arena;
    any16_t *u16 = PTR16(arena);
    const any32_t *story = CONST32(rom + 4 * rom[H_STORY]);
    int32_t patience = byte[A_PATIENCE] ? byte[A_PATIENCE] : USUAL_PATIENCE;
    if ((news & EVENT_MASK) == EVENT_VERDICT) {
        u16[A_STALLED >> 1] = 0;
    } else if (!news && u16[A_STALLED >> 1] >= PATIENCE_UNIT_STEPS * patience) {
        u16[A_STALLED >> 1] = 0;
        // A reader who went back and stopped is stuck on the first word that is still to be read.
        int32_t word = u16[A_JUDGED >> 1];
        if (word < story[Y_WORDS]) {
            news = SHL(word, VERDICT_BITS + EVENT_BITS) | EVENT_STUCK;
        }
    }
    if (news) {
        byte[A_EVENT] = news & EVENT_MASK;
        byte[A_BEST] = news >> (EVENT_BITS + 8);
        byte[A_CONFIDENCE] = news >> EVENT_BITS;
    }
    return S_NEXT_FRAME;
}

// ---- driver_reference.py ----
//
// The reference implementation of `driver`, which a PC runs in its place.
//
// It also has the taps, through which training reads the engine's intermediate results. None of
// this module is linked into a ROM.

// Call a stage by its number.
HELPER int32_t dispatch(int32_t stage, uint8_t *restrict arena, const uint8_t *restrict rom,
        int32_t value) {
    switch (stage) {
    case S_START: return start(arena, rom, value);
    case S_PRE_EMPHASISE: return pre_emphasise(arena, rom, value);
    case S_RESCALE: return rescale(arena, rom, value);
    case S_FILTERBANK: return filterbank(arena, rom, value);
    case S_LOG_ENERGIES: return log_energies(arena, rom, value);
    case S_FOLLOW_LEVEL: return follow_level(arena, rom, value);
    case S_NEXT_FRAME: return next_frame(arena, rom, value);
    case S_ENERGY_GATE: return energy_gate(arena, rom, value);
    case S_TDNN_HIDDEN: return tdnn_hidden(arena, rom, value);
    case S_TDNN_BOTTLENECK: return tdnn_bottleneck(arena, rom, value);
    case S_SCORE_UNIT: return score_unit(arena, rom, value);
    case S_START_STEP:
        if (STAPES_STORIES && rom[H_STORY]) return start_reading(arena, rom, value);
        return start_step(arena, rom, value);
    case S_MARK_PARTS: return mark_parts(arena, rom, value);
    case S_WEIGH_LEVEL: return weigh_level(arena, rom, value);
    case S_START_AFRESH: return start_afresh(arena, rom, value);
    case S_VOICE_ACTIVITY: return voice_activity(arena, rom, value);
    case S_START_PATH: return start_path(arena, rom, value);
    case S_PICK_TOKEN: return pick_token(arena, rom, value);
    case S_EXTEND_TOKEN: return extend_token(arena, rom, value);
    case S_EXPAND_NODE: return expand_node(arena, rom, value);
    case S_OFFER_TOKEN: return offer_token(arena, rom, value);
    case S_END_WORD: return end_word(arena, rom, value);
    case S_END_STEP: return end_step(arena, rom, value);
    case S_JUDGE_PARTS: return judge_parts(arena, rom, value);
    case S_ENDPOINT: return endpoint(arena, rom, value);
    case S_SPOT: return spot(arena, rom, value);
    case S_ANSWER: return answer(arena, rom, value);
    case S_CHECK_TIMEOUT: return check_timeout(arena, rom, value);
    case S_ENTER_SET: return enter_set(arena, rom, value);
    case S_CLEAR_TOKENS: return clear_tokens(arena, rom, value);
    case S_LINK_WORD: return link_word(arena, rom, value);
    case S_END_SENTENCE: return end_sentence(arena, rom, value);
    case S_WEIGH_RIVAL: return weigh_rival(arena, rom, value);
    case S_MARK_DOUBT: return mark_doubt(arena, rom, value);
    case S_WEIGH_WILDCARD: return weigh_wildcard(arena, rom, value);
    case S_AWAIT_SENTENCE: return await_sentence(arena, rom, value);
    case S_JUDGE_SLOTS: return judge_slots(arena, rom, value);
    case S_BACKTRACE: return backtrace(arena, rom, value);
    case S_RESOLVE_SLOTS: return resolve_slots(arena, rom, value);
    case S_REPORT_ENERGIES:
        if (STAPES_STORIES && rom[H_STORY]) return find_filler(arena, rom, value);
        return report_energies(arena, rom, value);
    case S_ROUTE_TEMPLATES:
        if (STAPES_STORIES && rom[H_STORY]) return pick_reader(arena, rom, value);
        return route_templates(arena, rom, value);
    case S_EMBED:
        if (STAPES_STORIES && rom[H_STORY]) return extend_reader(arena, rom, value);
        return embed(arena, rom, value);
    case S_APPEND_FRAME:
        if (STAPES_STORIES && rom[H_STORY]) return leave_gap(arena, rom, value);
        return append_frame(arena, rom, value);
    case S_FRAME_DISTANCES:
        if (STAPES_STORIES && rom[H_STORY]) return enter_word(arena, rom, value);
        return frame_distances(arena, rom, value);
    case S_NEXT_TEMPLATE:
        if (STAPES_STORIES && rom[H_STORY]) return weigh_state(arena, rom, value);
        return next_template(arena, rom, value);
    case S_START_ROWS:
        if (STAPES_STORIES && rom[H_STORY]) return offer_reader(arena, rom, value);
        return start_rows(arena, rom, value);
    case S_DTW_ROW:
        if (STAPES_STORIES && rom[H_STORY]) return jump(arena, rom, value);
        return dtw_row(arena, rom, value);
    case S_DRIFT_ROW:
        if (STAPES_STORIES && rom[H_STORY]) return find_reader(arena, rom, value);
        return drift_row(arena, rom, value);
    case S_MATCHER_INPUTS:
        if (STAPES_STORIES && rom[H_STORY]) return judge_word(arena, rom, value);
        return matcher_inputs(arena, rom, value);
    case S_RANK_WORD:
        if (STAPES_STORIES && rom[H_STORY]) return watch_progress(arena, rom, value);
        return rank_word(arena, rom, value);
    case S_JUDGE_UTTERANCE: return judge_utterance(arena, rom, value);
    case S_START_TEMPLATES: return start_templates(arena, rom, value);
    case S_EXTEND_TEMPLATE: return extend_template(arena, rom, value);
    case S_FRAME_SCORE: return frame_score(arena, rom, value);
    case S_SPEAKER_SCORE: return speaker_score(arena, rom, value);
    default: return S_DONE;
    }
}

// Add samples to the chunk, from number `used` on, and return how many have then been used.
HELPER int32_t gather(uint8_t *restrict arena, const uint8_t *restrict samples, int32_t used,
        int32_t count) {
    int32_t fill = arena[A_FILL];
    any32_t *chunk = PTR32(arena + (A_CHUNK + 4 * fill));
    const any16_t *source = CONST16(samples + 2 * used);
    int32_t taken = min32(count - used, CHUNK_SAMPLES - fill);
    if (taken == CHUNK_SAMPLES) {  // this is the usual case, and a fixed length makes it quicker
        UNROLL
        for (int32_t i = 0; i < CHUNK_SAMPLES; i++) {
            chunk[i] = signed_(source[i]);
        }
    } else {
        for (int32_t i = 0; i < taken; i++) {
            chunk[i] = signed_(source[i]);
        }
        arena[A_FILL] = (fill + taken) & (CHUNK_SAMPLES - 1);
    }
    return used + taken;
}

// Return the first stage to run after `gather`, which is none if the chunk is not full.
HELPER int32_t first_stage(uint8_t *restrict arena) {
    uint8_t *byte = arena;
    return byte[A_FILL] ? S_DONE : (byte[A_FRAMES] & STARTED) ? S_PRE_EMPHASISE : S_START;
}

// Run stages until the next one is `last` or S_DONE, and return which of the two it was.
//
// `step` is the first stage and its value, packed in the way that a stage returns them.
HELPER int32_t run_until(int32_t last, int32_t step, uint8_t *restrict arena,
        const uint8_t *restrict rom) {
    int32_t stage = step & ((1 << STAGE_BITS) - 1);
    while (stage != S_DONE && stage != last) {
        step = dispatch(stage, arena, rom, step >> STAGE_BITS);
        stage = step & ((1 << STAGE_BITS) - 1);
    }
    return stage;
}

// Process samples as the ROM's entry point does, and return how many were used.
HELPER int32_t entry(uint8_t *restrict arena, const uint8_t *restrict rom,
        const uint8_t *restrict samples, int32_t count) {
    int32_t event = arena[A_EVENT];
    arena[A_EVENT] = EVENT_NONE;
    int32_t step = event != EVENT_NONE ? THEN(S_NEXT_FRAME, event) : S_DONE;
    int32_t used = 0;
    while (1) {
        run_until(S_DONE, step, arena, rom);
        if (used == count || arena[A_EVENT] != EVENT_NONE) {
            return used;
        }
        used = gather(arena, samples, used, count);
        step = first_stage(arena);
    }
}

size_t stapes_engine(uint8_t *arena, const uint8_t *rom, const int16_t *samples, size_t count) {
    return (size_t)entry(arena, rom, (const uint8_t *)samples, (int32_t)count);
}

#endif
