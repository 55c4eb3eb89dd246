// Reads raw sound of someone reading the ROM's story, and prints each verdict, finished sentence
// and stall on a line. The sound must be mono, at 16 kHz, with signed 16-bit little-endian samples.
//
//     cc -O2 *.c examples/story.c -o follow
//     ffmpeg -loglevel error -i reading.m4a -f s16le -ac 1 -ar 16000 - | ./follow

#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "../stapes_rom.h"

static void report(const stapes_t *recogniser, stapes_event_kind_t kind) {
    static const char *const verdicts[] = {"unreached", "skipped", "misread", "read"};
    stapes_story_word_t word;
    if (stapes_story_event(recogniser, &word) && kind != STAPES_EVENT_PLACE) {
        const char *other = kind == STAPES_EVENT_STUCK ? "stuck" : "finished";
        printf("%s %d %.*s\n", kind == STAPES_EVENT_VERDICT ? verdicts[word.verdict] : other,
               word.index, (int)strcspn(word.text, " \n"), word.text);
        fflush(stdout);
    }
}

int main(void) {
    uint32_t arena[STAPES_ARENA_BYTES / 4];
    stapes_t recogniser;
    if (stapes_init(&recogniser, &stapes_rom, arena, sizeof arena) != STAPES_OK) {
        fputs("The ROM is damaged: export it again.\n", stderr);
        return 1;
    }
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
#endif
    // When the sound ends, its last sample is repeated. That pause brings the last verdicts.
    int16_t sample = 0, next;
    for (long closing = STAPES_CLOSING_SAMPLES; closing;) {
        if (fread(&next, sizeof next, 1, stdin) == 1) {
            sample = next;
        } else {
            closing--;
        }
        stapes_event_t event;
        stapes_feed(&recogniser, &sample, 1, &event);
        report(&recogniser, event.kind);
    }
    return ferror(stdin) ? 1 : 0;
}
