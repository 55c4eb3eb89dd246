/* The filterbank and TDNN stages in plain C. They give the same integers as firmware/engine.
 *
 * The layout's constants are passed with -D. With PAIRED, one multiplication makes two products,
 * as it does in the assembler. The driver passes (arena, rom, value) through the fourth argument.
 */
#include <stdint.h>

typedef struct { uint8_t *arena; const uint8_t *rom; int32_t value; } Call;

#define STAGE(name) int32_t name(int32_t r0, int32_t r1, int32_t r2, const Call *call)
#define INLINE static inline __attribute__((always_inline))

STAGE(pre_emphasise) {
    uint8_t *arena = call->arena;
    int32_t *restrict chunk = (int32_t *)(arena + A_CHUNK);
    int16_t *restrict recent = (int16_t *)(arena + A_RECENT);
    int32_t x1 = recent[0], x2 = recent[1], x3 = recent[2], peak = *(uint16_t *)(arena + A_PEAK);
    for (int i = 0; i < CHUNK_SAMPLES; i++) {
        int32_t x = chunk[i], step = x - x1;
        chunk[i] = step - (x2 - x3);
        peak |= step ^ step >> 31;
        x3 = x2, x2 = x1, x1 = x;
    }
    if (x1 >> 12 < -7 || x1 >> 12 >= 7) arena[A_CLIPPED]++;
    recent[0] = x1, recent[1] = x2, recent[2] = x3;
    *(uint16_t *)(arena + A_PEAK) = peak;
    return peak << arena[A_EXPONENT] >> 16 ? S_RESCALE : S_FILTERBANK;
}

STAGE(filterbank) {
    uint8_t *arena = call->arena;
    int32_t *restrict chunk = (int32_t *)(arena + A_CHUNK);
    int16_t *restrict outputs = (int16_t *)(arena + A_POLES);
    uint16_t *restrict sums = (uint16_t *)(arena + A_SUMS);
    const int32_t *filter = (const int32_t *)(call->rom + T_FILTERS);
    int shift = arena[A_EXPONENT] + INPUT_SHIFT;
    int32_t dither = (DITHER_STEP * arena[A_CHUNKS] & 255) << (SUM_SHIFT - 8);
    int32_t below[CHUNK_SAMPLES / 2];
    for (int i = 0; i < CHUNK_SAMPLES; i++) chunk[i] = (chunk[i] << shift) + (1 << 13);
    for (int i = 0; i < CHUNK_SAMPLES / 2; i++) below[i] = 0;
    for (int pole = 0; pole < POLES; pole++, filter += 4, outputs += 2) {
        int32_t a1 = filter[0], a2 = filter[1], last = outputs[0], before = outputs[1], total = 0;
        for (int i = 0; i < CHUNK_SAMPLES / 2; i++) {
            before = (chunk[2 * i] + a1 * last + a2 * before) >> 14;
            last = (chunk[2 * i + 1] + a1 * before + a2 * last) >> 14;
            int32_t gap = below[i] - last;
            total += gap ^ gap >> 31;
            below[i] = last;
        }
        outputs[0] = last, outputs[1] = before;
        sums[pole] += (uint32_t)(total * filter[2] + dither) >> SUM_SHIFT;
    }
    return ++arena[A_CHUNKS] == FRAME_CHUNKS ? S_LOG_ENERGIES : S_DONE;
}

/* There are eight 16-bit sums. Each gains a value times its own 4-bit weight from a 32-bit word.
 * With PAIRED, two sums share each 32-bit lane. */
#ifdef PAIRED
typedef uint32_t __attribute__((may_alias)) Lane;
#define LANES 4
#define PRODUCT(nibbles, k, x) ((x) * ((nibbles) >> 4 * (k) & 0xF000F))
#else
typedef uint16_t Lane;
#define LANES 8
#define PRODUCT(nibbles, k, x) ((x) * ((nibbles) >> (4 * ((k) >> 1) + 16 * ((k) & 1)) & 15))
#endif

INLINE void add_frame(uint32_t *sums, const uint8_t *frame, const uint32_t *weights) {
    for (int i = 0; i < KERNEL_WIDTH; i++)
        for (int k = 0; k < LANES; k++) sums[k] += PRODUCT(weights[i], k, frame[i]);
}

STAGE(tdnn_hidden) {
    const int32_t *block = (const int32_t *)(call->rom + call->value);
    const uint8_t *new = call->arena + A_NEW, *history = call->arena + block[B_HISTORY];
    const uint32_t *weights = (const uint32_t *)(call->rom + block[B_WEIGHTS]);
    Lane *restrict lanes = (Lane *)(call->arena + A_LANES);
    int kept = block[B_CONTEXT], rows = block[B_OUTPUTS] >> 3, gain = block[B_GAIN];
    int32_t allowance = MAX_ACTIVATION, excess = 0;
    for (int i = 0; i < LANES * rows; i++) lanes[i] = 0;
    for (int i = 0; i < KERNEL_WIDTH; i++) excess += WEIGHT_ZERO * new[i];
    for (int i = 0; i < KERNEL_WIDTH * kept; i++) excess += WEIGHT_ZERO * history[i];
    for (int group = block[B_GROUPS]; group; group--) {
        uint32_t sums[LANES];
        for (int k = 0; k < LANES; k++)
            sums[k] = ((const Lane *)weights)[k] - excess * (LANES == 4 ? 0x10001 : 1);
        weights += 4;
        for (int age = 0; age <= kept; age++, weights += KERNEL_WIDTH)
            add_frame(sums, age ? history + KERNEL_WIDTH * (age - 1) : new, weights);
        for (int unit = 0; unit < 8; unit++, weights += rows) {
            int32_t sum = LANES == 4 ? sums[unit >> 1] >> 16 * (unit & 1) & 0xFFFF : sums[unit];
            int32_t activity = (sum - 0x8000) * gain >> 16;
            if (activity > allowance) activity = allowance;
            if (activity <= 0) continue;
            allowance -= activity;
            for (int row = 0; row < rows; row++) {
                uint32_t nibbles = weights[row];
                for (int k = 0; k < LANES; k++)
                    lanes[LANES * row + k] += PRODUCT(nibbles, k, activity);
            }
        }
    }
    int32_t value = call->value + ((MAX_ACTIVATION - allowance) << BLOCK_OFFSET_BITS);
    return S_TDNN_BOTTLENECK + (value << STAGE_BITS);
}

STAGE(tdnn_bottleneck) {
    typedef struct { uint16_t scale, carry; int32_t offset; } Scale;
    const int32_t *block =
        (const int32_t *)(call->rom + (call->value & ((1 << BLOCK_OFFSET_BITS) - 1)));
    const Scale *scales = (const Scale *)(call->rom + block[B_SCALES]);
    uint8_t *new = call->arena + A_NEW;
    const uint16_t *lanes = (const uint16_t *)(call->arena + A_LANES);
    uint32_t *history = (uint32_t *)(call->arena + block[B_HISTORY]);
    int32_t excess = WEIGHT_ZERO * (call->value >> BLOCK_OFFSET_BITS), outputs = block[B_OUTPUTS];
    for (int i = block[B_CONTEXT] * KERNEL_WIDTH / 4 - 1; i >= 0; i--)
        history[i] = i >= KERNEL_WIDTH / 4 ? history[i - KERNEL_WIDTH / 4] : ((const uint32_t *)new)[i];
    for (int i = 0; i < outputs; i++) {
        int32_t total = (lanes[i] - excess) * scales[i].scale + new[i] * scales[i].carry;
        total = (total + scales[i].offset) >> BOTTLENECK_SHIFT;
        new[i] = total < 0 ? 0 : total > MAX_INPUT ? MAX_INPUT : total;
    }
    return block[B_THEN];
}

STAGE(score_unit) {
    const int32_t *field = (const int32_t *)call->rom;
    int features = field[R_UNIT_INPUTS];
    const uint8_t *unit = call->rom + field[R_UNITS] + call->value * (4 + features);
    const uint8_t *new = call->arena + A_NEW;
    int32_t total = *(const int32_t *)unit;
    for (int i = 0; i < features; i++) total += new[i] * (int8_t)unit[4 + i];
    return call->arena[A_THEN] + (total >> field[R_SCORE_SHIFT] << STAGE_BITS);
}
