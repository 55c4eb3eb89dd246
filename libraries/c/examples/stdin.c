// Reads raw sound from standard input, and prints each accepted word or sentence on a line.
// The sound must be mono, at 16 kHz, with signed 16-bit little-endian samples.
//
//     cc -O2 *.c examples/stdin.c -o listen
//     ffmpeg -loglevel error -i speech.m4a -f s16le -ac 1 -ar 16000 - | ./listen

#include <stdio.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "../stapes_rom.h"

static void hear(stapes_t *recogniser, const int16_t *samples, size_t count) {
    for (size_t at = 0; at < count;) {
        stapes_event_t event;
        at += stapes_feed(recogniser, samples + at, count - at, &event);
        if (event.kind == STAPES_EVENT_WORD) {
            char text[STAPES_TEXT_BYTES];
            stapes_text(recogniser, text, sizeof text);
            puts(text);
            fflush(stdout);
        }
    }
}

int main(void) {
    uint32_t arena[STAPES_ARENA_BYTES / 4];
    stapes_t recogniser;
    if (stapes_init(&recogniser, &stapes_rom, arena, sizeof arena) != STAPES_OK) {
        fputs("The ROM is damaged, or is from another release: export it again.\n", stderr);
        return 1;
    }
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
#endif

    int16_t samples[STAPES_FRAME_SAMPLES], last = 0;
    size_t count;
    while ((count = fread(samples, sizeof samples[0], STAPES_FRAME_SAMPLES, stdin)) > 0) {
        hear(&recogniser, samples, count);
        last = samples[count - 1];
    }
    // Only a pause ends a word, so add one. Repeating the last sample makes silence with no click.
    for (count = 0; count < STAPES_CLOSING_SAMPLES; count++) {
        hear(&recogniser, &last, 1);
    }
    return ferror(stdin) ? 1 : 0;
}
