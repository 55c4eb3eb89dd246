// Gives stapes.js the C library, and the memory for one recogniser. JavaScript makes an instance of
// the module for each recogniser, so these variables are never shared.

#include "stapes.h"
#include "stapes_layout.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

static uint32_t image[2 * MAX_ROM_BYTES / 4];
static uint32_t arena[(UINT16_MAX + 1) / 4];
static int16_t samples[4096];
static uint8_t energies[BANDS];
static stapes_rom_t rom;
static stapes_t recogniser;
static stapes_event_t event;

uint32_t *EXPORT(imageAt)(void) { return image; }
size_t EXPORT(imageRoom)(void) { return sizeof image; }
uint32_t *EXPORT(arenaAt)(void) { return arena; }
int16_t *EXPORT(samplesAt)(void) { return samples; }
size_t EXPORT(samplesRoom)(void) { return sizeof samples / sizeof samples[0]; }

// Start with the ROM that has been copied to `image`, and return whether it was accepted.
bool EXPORT(start)(size_t bytes, uint32_t layout, int mode, int word_count) {
    rom.image = image;
    rom.bytes = bytes;
    rom.layout = layout;
    rom.mode = (stapes_mode_t)mode;
    rom.word_count = word_count;
    return stapes_init(&recogniser, &rom, arena, sizeof arena) == STAPES_OK;
}

size_t EXPORT(feed)(size_t count) { return stapes_feed(&recogniser, samples, count, &event); }
int EXPORT(eventKind)(void) { return event.kind; }
int EXPORT(eventBest)(void) { return event.best; }
int EXPORT(eventScore)(void) { return event.score; }

uint8_t *EXPORT(bands)(void) {
    stapes_bands(&recogniser, energies);
    return energies;
}

void EXPORT(reset)(void) { stapes_reset(&recogniser); }

// Each of these returns whether the setting was accepted.
bool EXPORT(enter)(int set) { return stapes_enter(&recogniser, set) == STAPES_OK; }
bool EXPORT(setMode)(int mode) { return stapes_set_mode(&recogniser, mode) == STAPES_OK; }
bool EXPORT(setSensitivity)(int n) { return stapes_set_sensitivity(&recogniser, n) == STAPES_OK; }
bool EXPORT(setStrictness)(int n) { return stapes_set_strictness(&recogniser, n) == STAPES_OK; }
