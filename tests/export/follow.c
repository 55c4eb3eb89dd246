// Follows the story from word 3 with a patience of 1.4 s, and prints the word of each event.

#include <stdio.h>

#include "stapes_rom.h"

int main(void) {
    uint32_t arena[STAPES_ARENA_BYTES / 4];
    stapes_t recogniser;
    stapes_story_word_t word;
    if (stapes_init(&recogniser, &stapes_rom, arena, sizeof arena) != STAPES_OK
            || stapes_read_from(&recogniser, 3) != STAPES_OK
            || stapes_set_patience(&recogniser, 1400) != STAPES_OK
            || stapes_read_from(&recogniser, STAPES_STORY_WORDS + 1) != STAPES_BAD_SETTING
            || stapes_set_patience(&recogniser, 999) != STAPES_BAD_SETTING
            || stapes_story_word(&recogniser, STAPES_STORY_WORDS, &word)
            || !stapes_story_word(&recogniser, 7, &word) || !word.ends_sentence || word.is_small) {
        return 1;
    }
    for (int16_t sample; fread(&sample, sizeof sample, 1, stdin) == 1;) {
        stapes_event_t event;
        stapes_feed(&recogniser, &sample, 1, &event);
        if (stapes_story_event(&recogniser, &word)) printf("%d\n", word.index);
    }
    return 0;
}
