// Prints each event as JSON, using only the public header. Every slot is printed as a list of
// [type, confidence, number, text or parts]. The arguments are a mode, a sensitivity, a strictness
// and a set to enter.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stapes_rom.h"

static stapes_t recogniser;
static char text[STAPES_TEXT_BYTES];

static void print_text(const char *own) {
    putchar('"');
    for (; *own; own++) {
        if (*own == '"' || *own == '\\') putchar('\\');
        putchar(*own);
    }
    putchar('"');
}

static void print_slots(const stapes_value_t *group) {
    stapes_value_t value;
    for (int slot = 0; slot < stapes_rom.slot_count; slot++) {
        printf(slot ? ", " : "{");
        print_text(stapes_rom.slots[slot]);
        printf(": [");
        for (int index = 0; group ? stapes_part(&recogniser, group, slot, index, &value)
                                  : stapes_slot(&recogniser, slot, index, &value); index++) {
            long minutes = 60 * value.hour + value.minute;
            long number = value.type == STAPES_TYPE_TIME ? minutes : value.number;
            printf("%s[%d, %d, %ld, ", index ? ", " : "", value.type, value.confidence, number);
            if (stapes_value_text(&recogniser, &value, text, sizeof text) != strlen(text)) abort();
            value.type == STAPES_TYPE_GROUP ? print_slots(&value) : print_text(text);
            putchar(']');
        }
        putchar(']');
    }
    printf(stapes_rom.slot_count ? "}" : "{}");
}

int main(int count, char **arguments) {
    uint32_t arena[STAPES_ARENA_BYTES / 4];
    if (stapes_init(&recogniser, &stapes_rom, arena, sizeof arena)) return 1;
    if (count == 5) {
        if (stapes_set_mode(&recogniser, atoi(arguments[1]))) return 2;
        if (stapes_set_sensitivity(&recogniser, atoi(arguments[2]))) return 3;
        if (stapes_set_strictness(&recogniser, atoi(arguments[3]))) return 4;
        stapes_reset(&recogniser);
        if (stapes_enter(&recogniser, atoi(arguments[4]))) return 5;
    }
    int16_t samples[1000];
    size_t heard = 0, got;
    while ((got = fread(samples, 2, 1000, stdin)) > 0) {
        for (size_t at = 0; at < got;) {
            stapes_event_t event;
            at += stapes_feed(&recogniser, samples + at, got - at, &event);
            if (event.kind == STAPES_EVENT_NONE) continue;
            printf("{\"sample\": %zu, \"kind\": %d, \"word\": %d, \"best\": %d, \"set\": %d, ",
                   heard + at, event.kind, event.word, event.best, event.set);
            printf("\"score\": %d, \"confidence\": %d, \"text\": ", event.score, event.confidence);
            if (stapes_text(&recogniser, text, sizeof text) != strlen(text)) abort();
            print_text(text);
            printf(", \"slots\": ");
            print_slots(NULL);
            puts("}");
        }
        heard += got;
    }
    return 0;
}
