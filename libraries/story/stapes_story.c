// Reads a story's words from the ROM, and the events of following it from the arena.

#include "stapes_story.h"

#include "stapes_engine.h"

#if STAPES_STORIES

// Return the story's fields, or null if there is no story.
static const uint32_t *story_of(const stapes_t *recogniser) {
    int at = recogniser->rom ? ((const uint8_t *)recogniser->rom->image)[H_STORY] : 0;
    return at ? recogniser->rom->image + at : NULL;
}

bool stapes_story_word(const stapes_t *recogniser, int index, stapes_story_word_t *word) {
    const uint32_t *story = story_of(recogniser);
    word->index = index;
    word->text = "";
    word->ends_sentence = word->is_small = false;
    word->verdict = STAPES_UNREACHED;
    if (!story || index < 0 || index >= (int)story[Y_WORDS]) {
        return false;
    }
    const uint8_t *image = (const uint8_t *)recogniser->rom->image;
    word->text = (const char *)image + story[Y_TEXT] + CONST16(image + story[Y_STARTS])[index];
    word->ends_sentence = (image[story[Y_FLAGS] + index] & ENDS_SENTENCE) != 0;
    word->is_small = (image[story[Y_FLAGS] + index] & SMALL_WORD) != 0;
    return true;
}

bool stapes_story_event(const stapes_t *recogniser, stapes_story_word_t *word) {
    int kind = recogniser->rom ? recogniser->arena[A_EVENT] : EVENT_NONE;
    if (kind < EVENT_PLACE || kind > EVENT_STUCK) {
        return false;
    }
    int number = recogniser->arena[A_BEST] << 8 | recogniser->arena[A_CONFIDENCE];
    stapes_story_word(recogniser, number >> VERDICT_BITS, word);
    word->verdict = (stapes_verdict_t)(number & VERDICT_MASK);
    return true;
}

stapes_status_t stapes_read_from(stapes_t *recogniser, int index) {
    const uint32_t *story = story_of(recogniser);
    if (!story || index < 0 || index > (int)story[Y_WORDS]) {
        return STAPES_BAD_SETTING;
    }
    PTR16(recogniser->arena)[A_READ_FROM >> 1] = (uint16_t)(index + 1);
    return STAPES_OK;
}

stapes_status_t stapes_set_patience(stapes_t *recogniser, int milliseconds) {
    if (!story_of(recogniser) || milliseconds < 1000 || milliseconds > 255 * PATIENCE_UNIT_MS) {
        return STAPES_BAD_SETTING;
    }
    // Small processors have no division, so this multiplies by the reciprocal in Q20.
    int units = (milliseconds * ((1 << 20) / PATIENCE_UNIT_MS) + (1 << 19)) >> 20;
    recogniser->arena[A_PATIENCE] = (uint8_t)units;
    return STAPES_OK;
}

#endif
