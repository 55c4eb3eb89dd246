// Stapes for Arduino. A listener owns the recogniser's memory, and takes one sample at a time.
// stapes_rom.h names this ROM's words, sets and slots, and stapes.h has the rest of the library.

#ifndef STAPES_LISTENER_H
#define STAPES_LISTENER_H

#include <Arduino.h>

#include "stapes_rom.h"

class StapesListener {
public:
    stapes_t recogniser = {};  // for the functions of stapes.h, such as stapes_set_sensitivity
    stapes_event_t event = {};  // what the latest sample caused

    StapesListener() = default;
    StapesListener(const StapesListener &) = delete;
    StapesListener &operator=(const StapesListener &) = delete;

    // Check the ROM and start listening. Return false if the ROM is damaged.
    bool begin() {
        mean_ = 0;
        settling_ = STAPES_SETTLE_SAMPLES;
        return stapes_init(&recogniser, &stapes_rom, arena_, sizeof arena_) == STAPES_OK;
    }

    // Listen to one sample of a 16 kHz microphone, and return true if it causes an event.
    // The first 320 ms after `begin` are dropped, while the microphone wakes up.
    bool hear(int16_t sample) {
        if (settling_) {
            settling_--;
            return false;
        }
        while (!stapes_feed(&recogniser, &sample, 1, &event)) {
        }
        return event.kind != STAPES_EVENT_NONE;
    }

    // Do the same for a 32-bit slot from an I2S microphone. Each step of gain is 6 dB, and four
    // steps suit an INMP441 or an SPH0645 at about a metre.
    bool hearI2S(int32_t slot, int gainSteps = 4) {
        return hear(stapes_from_i2s(&mean_, slot, gainSteps));
    }

    // The following describe the event, until the next sample.

    // Return whether a word such as STAPES_WORD_STOP was accepted.
    bool heard(int which) const { return event.kind == STAPES_EVENT_WORD && event.word == which; }

    // Return the word or sentence, or the nearest one if there was no match.
    // The text lasts until the next call of `text` or `slotText`.
    const char *text() {
        stapes_text(&recogniser, text_, sizeof text_);
        return text_;
    }

    // Return a slot's whole number, or `otherwise` if the sentence gave it none.
    int32_t slotNumber(int slot, int32_t otherwise = 0) const {
        stapes_value_t value;
        bool found = stapes_slot(&recogniser, slot, 0, &value);
        return found && value.type == STAPES_TYPE_NUMBER ? value.number : otherwise;
    }

    // Return a slot's value as text, which is empty if the sentence did not fill the slot.
    const char *slotText(int slot) {
        stapes_value_t value;
        return stapes_slot(&recogniser, slot, 0, &value) ? textOf(value) : "";
    }

    // Print the event on a line, as in: set the timer to five minutes (97%) minutes=5
    void report(Print &out) {
        if (event.kind == STAPES_EVENT_WORD) {
            out.print(text());
            out.print(" (");
            out.print(int(event.confidence));
            out.print("%)");
            printSlots(out, nullptr);
            out.println();
        } else if (event.kind == STAPES_EVENT_NO_MATCH) {
            out.println("no match");
        } else if (event.kind == STAPES_EVENT_TIMEOUT) {
            out.print("time-out, now in the set ");
            out.println(stapes_rom.sets[event.set]);
        }
#ifdef STAPES_STORY_WORDS
        stapes_story_word_t word;
        if (event.kind == STAPES_EVENT_VERDICT && stapes_story_event(&recogniser, &word)) {
            out.print(word.verdict == STAPES_READ ? "read: " : "missed: ");
            out.println(word.text);
        }
#endif
    }

private:
    uint32_t arena_[STAPES_ARENA_BYTES / 4];
    char text_[STAPES_TEXT_BYTES];
    int32_t mean_ = 0;
    int settling_ = 0;

    const char *textOf(const stapes_value_t &value) {
        stapes_value_text(&recogniser, &value, text_, sizeof text_);
        return text_;
    }

    void printSlots(Print &out, const stapes_value_t *group) {
        stapes_value_t value;
        for (int slot = 0; slot < stapes_rom.slot_count; slot++) {
            for (int index = 0; group ? stapes_part(&recogniser, group, slot, index, &value)
                                      : stapes_slot(&recogniser, slot, index, &value); index++) {
                out.print(" ");
                out.print(stapes_rom.slots[slot]);
                out.print("=");
                if (value.type == STAPES_TYPE_GROUP) {
                    out.print("{");
                    printSlots(out, &value);
                    out.print(" }");
                } else {
                    out.print(textOf(value));
                }
            }
        }
    }
};

#endif
