// Checks a ROM, passes samples and settings to its engine, and reads the events.

#include "stapes.h"

#include "stapes_engine.h"

// The engine counts the samples' bytes in 32 bits, so one call takes no more than this.
#define MOST_SAMPLES ((size_t)1 << 28)

static const uint8_t *image_of(const stapes_t *recogniser) {
    return (const uint8_t *)recogniser->rom->image;
}

static uint32_t crc32_of(const uint8_t *bytes, size_t count) {
    uint32_t crc = 0xFFFFFFFFu;
    while (count--) {
        crc ^= *bytes++;
        for (int bit = 0; bit < 8; bit++) {
            crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320u : 0);
        }
    }
    return ~crc;
}

static stapes_status_t check(const stapes_rom_t *rom) {
    if (!rom || !rom->image || rom->bytes < HEADER_BYTES || rom->image[0] != MAGIC) {
        return STAPES_DAMAGED_ROM;
    }
    const uint8_t *image = (const uint8_t *)rom->image;
    uint32_t size = rom->image[H_SIZE >> 2];
    if (size < HEADER_BYTES || size > rom->bytes
            || crc32_of(image + H_SIZE, size - H_SIZE) != rom->image[H_CRC >> 2]) {
        return STAPES_DAMAGED_ROM;
    }
    // A .rom file that has not been exported expects its templates far beyond its own end.
    if (rom->layout != LAYOUT_ID || CONST16(image)[H_ABI >> 1] != ABI_VERSION
            || CONST16(image)[H_FORMAT >> 1] != FORMAT_VERSION
            || rom->image[H_TEMPLATES >> 2] >= size) {
        return STAPES_FOREIGN_ROM;
    }
    return STAPES_OK;
}

static OUT_OF_LINE stapes_status_t apply_settings(stapes_t *recogniser) {
    if (recogniser->rom) {
        bool verifies = recogniser->mode == MODE_VERIFY;
        recogniser->arena[A_MODE] = recogniser->mode;
        recogniser->arena[A_SENSITIVITY] =
                (uint8_t)(verifies ? recogniser->strictness : recogniser->sensitivity);
    }
    return STAPES_OK;
}

stapes_status_t stapes_init(stapes_t *recogniser, const stapes_rom_t *rom, uint32_t *arena,
                            size_t arena_bytes) {
    recogniser->rom = NULL;
    stapes_status_t status = check(rom);
    if (status != STAPES_OK) {
        return status;
    }
    if (!arena || arena_bytes < CONST16(rom->image)[H_ARENA_BYTES >> 1]) {
        return STAPES_SMALL_ARENA;
    }
    recogniser->rom = rom;
    recogniser->arena = (uint8_t *)arena;
    recogniser->mode = (uint8_t)rom->mode;
    recogniser->sensitivity = 0;
    recogniser->strictness = STAPES_STRICT;
    stapes_reset(recogniser);
    return STAPES_OK;
}

void stapes_reset(stapes_t *recogniser) {
    if (recogniser->rom) {
        // Without `volatile`, a compiler may turn this loop into a call of memset.
        volatile uint8_t *arena = recogniser->arena;
        for (int at = CONST16(image_of(recogniser))[H_ARENA_BYTES >> 1]; at--;) {
            arena[at] = 0;
        }
        apply_settings(recogniser);
    }
}

static size_t run_engine(stapes_t *recogniser, const int16_t *samples, size_t count) {
    const uint8_t *image = image_of(recogniser);
#if STAPES_PORTABLE
    return stapes_engine(recogniser->arena, image, samples, count);
#else
    typedef size_t entry_t(uint8_t *, const uint8_t *, const int16_t *, size_t);
    entry_t *entry = (entry_t *)((uintptr_t)image + recogniser->rom->image[H_ENTRY >> 2]);
    return entry(recogniser->arena, image, samples, count);
#endif
}

size_t stapes_feed(stapes_t *recogniser, const int16_t *samples, size_t count,
                   stapes_event_t *event) {
    event->kind = STAPES_EVENT_NONE;
    event->word = event->best = NO_WORD;
    event->confidence = event->score = event->set = 0;
    event->speaking = false;
    if (!recogniser->rom) {
        return count;
    }
    size_t used = run_engine(recogniser, samples, count < MOST_SAMPLES ? count : MOST_SAMPLES);
    const uint8_t *arena = recogniser->arena;
    event->kind = (stapes_event_kind_t)arena[A_EVENT];
    event->set = arena[A_SET];
    event->speaking = arena[A_SPEECH] != 0;
    if (arena[A_EVENT] == EVENT_WORD || arena[A_EVENT] == EVENT_NO_MATCH) {
        event->best = arena[A_BEST] < recogniser->rom->word_count ? arena[A_BEST] : NO_WORD;
        event->word = arena[A_EVENT] == EVENT_WORD ? event->best : NO_WORD;
        event->score = arena[A_CONFIDENCE];
        // This is score * 100 / 255, rounded. Small processors have no division.
        event->confidence = (uint8_t)((arena[A_CONFIDENCE] * 25700 + 0x8000) >> 16);
    }
    return used;
}

stapes_status_t stapes_enter(stapes_t *recogniser, int set) {
    if (!recogniser->rom || set < 0 || set >= image_of(recogniser)[H_SETS]) {
        return STAPES_BAD_SETTING;
    }
    recogniser->arena[A_ENTER] = (uint8_t)(set + 1);
    return STAPES_OK;
}

stapes_status_t stapes_set_mode(stapes_t *recogniser, stapes_mode_t mode) {
    bool verifies = recogniser->rom && image_of(recogniser)[H_PASSWORDS];
    if (mode != STAPES_MODE_WORD && mode != STAPES_MODE_SPOT
            && !(mode == STAPES_MODE_VERIFY && verifies)) {
        return STAPES_BAD_SETTING;
    }
    recogniser->mode = (uint8_t)mode;
    return apply_settings(recogniser);
}

stapes_status_t stapes_set_sensitivity(stapes_t *recogniser, int sensitivity) {
    if (sensitivity < -MAX_SENSITIVITY || sensitivity > MAX_SENSITIVITY) {
        return STAPES_BAD_SETTING;
    }
    recogniser->sensitivity = (int8_t)sensitivity;
    return apply_settings(recogniser);
}

stapes_status_t stapes_set_strictness(stapes_t *recogniser, stapes_strictness_t strictness) {
    if (strictness < STAPES_STRICTEST || strictness > STAPES_LENIENT) {
        return STAPES_BAD_SETTING;
    }
    recogniser->strictness = (int8_t)strictness;
    return apply_settings(recogniser);
}

int16_t stapes_from_i2s(int32_t *mean, int32_t slot, int gain_steps) {
    int32_t sample = (slot >> (16 - STAPES_MAX_GAIN_STEPS)) - (*mean >> MEAN_SHIFT);
    *mean += sample;
    sample >>= STAPES_MAX_GAIN_STEPS - max32(0, min32(gain_steps, STAPES_MAX_GAIN_STEPS));
    return (int16_t)max32(INT16_MIN, min32(sample, INT16_MAX));
}

void stapes_bands(const stapes_t *recogniser, uint8_t energies[STAPES_BANDS]) {
    // The network's newest input frame is kept relative to the reference level.
    for (int band = 0; band < BANDS; band++) {
        int input = recogniser->rom ? recogniser->arena[A_HISTORY + band] : 0;
        int energy = input ? input + recogniser->arena[A_REFERENCE + 1] - MAX_INPUT : 0;
        energies[band] = (uint8_t)energy;
    }
}
