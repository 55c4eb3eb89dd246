// Follows a script of test_same_engine.py, and writes the result and the arena after every call.
// The ROM, the arena and each block of samples are allocated at their exact sizes, so that the
// address sanitizer sees any access past them.

#include <stdio.h>
#include <stdlib.h>

#include "stapes.h"
#include "stapes_layout.h"

static void *take(size_t bytes) {
    void *block = malloc(bytes);
    if (fread(block, 1, bytes, stdin) != bytes) exit(2);
    return block;
}

int main(void) {
    int32_t step[2];
    if (fread(step, sizeof step, 1, stdin) != 1) return 2;
    size_t arena_bytes = step[1];
    uint32_t *image = take(step[0]), *arena = malloc(arena_bytes);
    stapes_rom_t rom = {.image = image, .bytes = step[0], .layout = LAYOUT_ID};
    stapes_t recogniser;
    if (stapes_init(&recogniser, &rom, arena, arena_bytes) != STAPES_OK) return 3;
    while (fread(step, sizeof step, 1, stdin) == 1) {
        if (step[0] >= 0) {
            ((uint8_t *)arena)[step[0]] = step[1];
            continue;
        }
        int16_t *samples = take(2 * step[1]);
        int32_t at = 0;
        do {
            stapes_event_t event;
            int32_t used = stapes_feed(&recogniser, samples + at, step[1] - at, &event);
            fwrite(&used, sizeof used, 1, stdout);
            fwrite(arena, 1, arena_bytes, stdout);
            at += used;
        } while (at < step[1]);
        free(samples);
    }
    free(image);
    free(arena);
    return 0;
}
