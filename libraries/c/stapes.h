// Stapes, a speech recogniser for microcontrollers. Include stapes_rom.h, which includes this.
//
//     static uint32_t arena[STAPES_ARENA_BYTES / 4];
//     stapes_t recogniser;
//     if (stapes_init(&recogniser, &stapes_rom, arena, sizeof arena) != STAPES_OK) { ... }
//
// Then, for each block of samples from the microphone:
//
//     for (size_t at = 0; at < count;) {
//         stapes_event_t event;
//         at += stapes_feed(&recogniser, samples + at, count - at, &event);
//         if (event.word == STAPES_WORD_STOP) { ... }
//     }
//
// The library uses no heap, no global variables and no other library. Recognisers that have their
// own arenas are independent, but one recogniser must not be used by two threads at once.

#ifndef STAPES_H
#define STAPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "stapes_abi.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- A ROM. `stapes export` writes one of these in stapes_rom.c. ----

typedef enum {
    STAPES_TYPE_NUMBER,   // a whole number, in `number`
    STAPES_TYPE_DECIMAL,  // `number` is in hundredths, so 2.5 is 250
    STAPES_TYPE_BOOLEAN,  // `number` is 1 for true and 0 for false
    STAPES_TYPE_TIME,     // a time of day, in `hour` and `minute`
    STAPES_TYPE_TEXT,     // words, letters or digits, which stapes_value_text gives
    STAPES_TYPE_GROUP     // further slots, such as a date's month and day, which stapes_part gives
} stapes_type_t;

// A place where a grammar fills a slot. Its depth is the number of groups that it is inside.
typedef struct {
    uint8_t slot, depth;
    bool is_list;
} stapes_place_t;

// A value that a grammar gives in a tag.
typedef struct {
    stapes_type_t type;
    int32_t number;
    const char *text;
} stapes_constant_t;

typedef struct {
    const uint32_t *image;
    size_t bytes;
    uint32_t layout;     // identifies the engine that it was exported with
    stapes_mode_t mode;  // the mode that it listens in at first
    // The names, in UTF-8 and in the order of the enums in stapes_rom.h.
    int word_count, set_count, slot_count;
    const char *const *words, *const *sets, *const *slots;
    // The rest is for the library. It is all null unless the ROM has a grammar.
    const bool *is_grammar;
    const char *const *symbols;
    const stapes_place_t *places;
    const stapes_constant_t *constants;
} stapes_rom_t;

// ---- Listening ----

// A recogniser. It holds only its settings, and everything that it has heard is in its arena.
typedef struct {
    const stapes_rom_t *rom;
    uint8_t *arena;
    uint8_t mode;
    int8_t sensitivity, strictness;
} stapes_t;

typedef enum {
    STAPES_OK,
    STAPES_DAMAGED_ROM,    // its checksum or its size is wrong
    STAPES_FOREIGN_ROM,    // it was not exported with this library: export both again
    STAPES_SMALL_ARENA,    // the arena is missing, or has fewer than STAPES_ARENA_BYTES
    STAPES_BAD_SETTING     // the ROM has no such set or mode, or the number is out of range
} stapes_status_t;

typedef struct {
    // STAPES_EVENT_WORD, STAPES_EVENT_NO_MATCH, STAPES_EVENT_TIMEOUT or STAPES_EVENT_NONE, or a
    // kind that stapes_story.h explains. Ignore any other, because a later release may add more.
    stapes_event_kind_t kind;
    uint8_t word;        // the accepted word, grammar or person, or else STAPES_NO_WORD
    uint8_t best;        // the nearest one, accepted or not, or STAPES_NO_WORD if there is none
    uint8_t confidence;  // the chance that the nearest word was said, in percent
    uint8_t score;       // the same out of 255. For a password it is a similarity, not a chance
    uint8_t set;         // the set that is active now. This and `speaking` are given with any kind
    bool speaking;       // whether an utterance is under way
} stapes_event_t;

// Check the ROM, and start listening in its first set. The arena must outlive the recogniser.
// A recogniser that was refused is safe to use, and hears nothing.
stapes_status_t stapes_init(stapes_t *recogniser, const stapes_rom_t *rom, uint32_t *arena,
                            size_t arena_bytes);

// Listen to mono samples at STAPES_SAMPLE_RATE, and return how many were used. The call stops early
// at an event, so call it again with the rest. Blocks of any length give the same events.
size_t stapes_feed(stapes_t *recogniser, const int16_t *samples, size_t count,
                   stapes_event_t *event);

// Forget all sound, and return to the first set. The settings below are kept.
void stapes_reset(stapes_t *recogniser);

// Listen for the words of another set, from within the next 40 ms of sound.
stapes_status_t stapes_enter(stapes_t *recogniser, int set);

// STAPES_MODE_WORD answers each utterance between pauses. STAPES_MODE_SPOT finds words in running
// speech. STAPES_MODE_VERIFY listens for passwords, and needs a ROM that can hold them.
stapes_status_t stapes_set_mode(stapes_t *recogniser, stapes_mode_t mode);

// The sensitivity is within STAPES_MAX_SENSITIVITY of 0, where it starts. A higher one misses fewer
// words, and accepts more wrong ones. It has no effect on passwords.
stapes_status_t stapes_set_sensitivity(stapes_t *recogniser, int sensitivity);

// How close a password must be. It starts as STAPES_STRICT.
stapes_status_t stapes_set_strictness(stapes_t *recogniser, stapes_strictness_t strictness);

// ---- Text and slots. These describe the latest event, until the next stapes_feed. ----

// Write the word or the whole sentence, or the nearest one if there was no match. As snprintf does,
// this writes at most `size` bytes with a final 0, and returns the length of the whole text. A
// buffer of STAPES_TEXT_BYTES is always large enough.
size_t stapes_text(const stapes_t *recogniser, char *text, size_t size);

typedef struct {
    stapes_type_t type;
    int32_t number;
    uint8_t hour, minute;
    uint8_t confidence;         // the chance that the value is right, in percent
    uint8_t first, end, depth;  // for the library
} stapes_value_t;

// Get a slot's value, or return false if the sentence did not fill it. `index` is 0, or counts up
// from 0 through the values of a slot that holds a list.
bool stapes_slot(const stapes_t *recogniser, int slot, int index, stapes_value_t *value);

// Do the same for a slot that is inside a value of STAPES_TYPE_GROUP.
bool stapes_part(const stapes_t *recogniser, const stapes_value_t *group, int slot, int index,
                 stapes_value_t *value);

// Write a value as text, in the way that stapes_text writes. A group's text is empty.
size_t stapes_value_text(const stapes_t *recogniser, const stapes_value_t *value, char *text,
                         size_t size);

// ---- Microphones ----

// Turn a 32-bit slot from an I2S microphone into a sample: remove its DC offset, amplify it by 6 dB
// for each of 0 to STAPES_MAX_GAIN_STEPS, and clip it. `mean` is the filter's state, and starts as
// 0. Such a microphone wakes slowly, so discard the first STAPES_SETTLE_SAMPLES results.
int16_t stapes_from_i2s(int32_t *mean, int32_t slot, int gain_steps);

// Get the energy in each frequency band of the latest 20 ms, for a meter or a display. The unit is
// 0.5 dB, and the lowest band comes first. A band too faint for the recogniser to notice is 0.
void stapes_bands(const stapes_t *recogniser, uint8_t energies[STAPES_BANDS]);

#ifdef __cplusplus
}
#endif

#endif
