// A program with no operating system and no C library. It writes each accepted word on a line, and
// then the bytes of its arena.

#include "machine.h"
#include "stapes_rom.h"

#define BLOCK_SAMPLES 64

static uint32_t arena[STAPES_ARENA_BYTES / 4];
static int16_t samples[BLOCK_SAMPLES];
static char text[STAPES_TEXT_BYTES];
static stapes_t recogniser;

int listen(void) {
    if (stapes_init(&recogniser, &stapes_rom, arena, sizeof arena) != STAPES_OK) {
        return 1;
    }
    size_t count;
    while ((count = read_sound(samples, sizeof samples) / sizeof samples[0]) > 0) {
        for (size_t at = 0; at < count;) {
            stapes_event_t event;
            at += stapes_feed(&recogniser, samples + at, count - at, &event);
            if (event.kind == STAPES_EVENT_WORD) {
                write_text(text, stapes_text(&recogniser, text, sizeof text));
                write_text("\n", 1);
            }
        }
    }
    write_text((const char *)arena, sizeof arena);
    return 0;
}
