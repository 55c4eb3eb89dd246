// Checks the library's refusals and small functions, with the `computer` ROM. Standard input is
// speech. It prints each check that fails.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stapes_layout.h"
#include "stapes_rom.h"

#define CHECK(holds) ((holds) ? 0 : puts(#holds))

static uint32_t arena[STAPES_ARENA_BYTES / 4], other_arena[STAPES_ARENA_BYTES / 4];
static int16_t speech[4 * STAPES_SAMPLE_RATE];
static size_t count;

// Start with a copy of the ROM's first `bytes`, in which one bit may be wrong.
static stapes_status_t with_copy(size_t bytes, long wrong_byte) {
    stapes_rom_t rom = stapes_rom;
    uint8_t *copy = memcpy(malloc(bytes), rom.image, bytes);
    if (wrong_byte >= 0) copy[wrong_byte] ^= 1 << wrong_byte % 8;
    rom.image = (uint32_t *)copy;
    rom.bytes = bytes;
    stapes_t recogniser;
    stapes_status_t status = stapes_init(&recogniser, &rom, arena, sizeof arena);
    free(copy);
    return status;
}

static void check_refusals(void) {
    CHECK(with_copy(STAPES_ROM_BYTES, -1) == STAPES_OK);
    for (long at = 0; at < STAPES_ROM_BYTES; at += at < HEADER_BYTES ? 1 : 1999) {
        CHECK(with_copy(STAPES_ROM_BYTES, at) == STAPES_DAMAGED_ROM);
    }
    CHECK(with_copy(STAPES_ROM_BYTES, STAPES_ROM_BYTES - 1) == STAPES_DAMAGED_ROM);
    CHECK(with_copy(STAPES_ROM_BYTES - 4, -1) == STAPES_DAMAGED_ROM);
    CHECK(with_copy(8, -1) == STAPES_DAMAGED_ROM);

    stapes_t refused;
    stapes_rom_t foreign = stapes_rom;
    foreign.layout++;
    CHECK(stapes_init(&refused, &foreign, arena, sizeof arena) == STAPES_FOREIGN_ROM);
    CHECK(stapes_init(&refused, NULL, arena, sizeof arena) == STAPES_DAMAGED_ROM);
    CHECK(stapes_init(&refused, &stapes_rom, NULL, sizeof arena) == STAPES_SMALL_ARENA);
    CHECK(stapes_init(&refused, &stapes_rom, arena, sizeof arena - 1) == STAPES_SMALL_ARENA);

    stapes_event_t event;
    stapes_value_t value;
    char text[] = "old";
    uint8_t bands[STAPES_BANDS];
    stapes_reset(&refused);
    stapes_bands(&refused, bands);
    stapes_set_sensitivity(&refused, 1);
    CHECK(stapes_feed(&refused, speech, count, &event) == count && !event.kind && !bands[0]);
    CHECK(stapes_enter(&refused, 0) == STAPES_BAD_SETTING && !stapes_slot(&refused, 0, 0, &value));
    CHECK(stapes_text(&refused, text, sizeof text) == 0 && !text[0]);
}

static void check_listening(void) {
    stapes_t one, other;
    stapes_init(&one, &stapes_rom, arena, sizeof arena);
    stapes_init(&other, &stapes_rom, other_arena, sizeof other_arena);
    CHECK(stapes_enter(&one, -1) && stapes_enter(&one, STAPES_SETS));
    CHECK(stapes_set_mode(&one, 0) && stapes_set_mode(&one, MODE_TEACH));
    CHECK(stapes_set_sensitivity(&one, 11) && stapes_set_sensitivity(&one, -11));
    CHECK(stapes_set_strictness(&one, 100));
    CHECK(!memcmp(arena, other_arena, sizeof arena));

    stapes_event_t event, other_event;
    CHECK(stapes_enter(&one, 1) == STAPES_OK);
    size_t used = stapes_feed(&one, speech, count, &event);
    CHECK(stapes_feed(&other, speech, count, &other_event) == count && !other_event.kind);
    CHECK(used < count && event.word == STAPES_WORD_STOP && event.set == 0);

    char text[] = "xxxxxx";
    CHECK(stapes_text(&one, NULL, 0) == 4);
    CHECK(stapes_text(&one, text, 1) == 4 && !strcmp(text, "") && text[1] == 'x');
    CHECK(stapes_text(&one, text, 4) == 4 && !strcmp(text, "sto") && text[4] == 'x');
    CHECK(stapes_text(&one, text, 5) == 4 && !strcmp(text, "stop"));
    stapes_feed(&one, speech, 0, &event);
    CHECK(event.word == STAPES_NO_WORD && stapes_text(&one, text, 5) == 0);
}

int main(void) {
    count = fread(speech, 2, sizeof speech / 2, stdin);
    check_refusals();
    check_listening();
    return 0;
}
