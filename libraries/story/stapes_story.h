// Follows someone who reads a story aloud. stapes_rom.h includes this if its ROM holds a story.
//
// stapes_feed then gives these kinds of event, each of which is about one word:
//
//     STAPES_EVENT_PLACE     The reader is at this word. It comes five times a second.
//     STAPES_EVENT_VERDICT   The word was read, misread or skipped. If the reader corrects it
//                            later, it gets a second verdict, which is STAPES_READ.
//     STAPES_EVENT_FINISHED  Every word of the sentence that ends with this word has a verdict.
//     STAPES_EVENT_STUCK     The reader has made no progress for a while, and is stuck on this word.
//
// Words are numbered from 0. After the last one, the reader's place is STAPES_STORY_WORDS.

#ifndef STAPES_STORY_H
#define STAPES_STORY_H

#include "stapes.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int index;
    // The word in UTF-8, with its punctuation and the space or line break after it. It is in the
    // ROM, and so lasts for ever. It is empty past the end of the story.
    const char *text;
    bool ends_sentence;
    bool is_small;             // it is a word such as "the", which a patient coach lets go
    stapes_verdict_t verdict;  // STAPES_UNREACHED, unless this describes a STAPES_EVENT_VERDICT
} stapes_story_word_t;

// Get the word that the latest event is about, or return false if the event is of another kind.
bool stapes_story_event(const stapes_t *recogniser, stapes_story_word_t *word);

// Get any word of the story, or return false if there is no such word.
bool stapes_story_word(const stapes_t *recogniser, int index, stapes_story_word_t *word);

// Follow the reader from this word, within the next 40 ms of sound, as after a prompt.
stapes_status_t stapes_read_from(stapes_t *recogniser, int index);

// Set how long a reader may make no progress before being stuck, from 1,000 to 51,000 ms.
// It is 4,000 at first, and again after stapes_reset, which also returns to the first word.
stapes_status_t stapes_set_patience(stapes_t *recogniser, int milliseconds);

#ifdef __cplusplus
}
#endif

#endif
