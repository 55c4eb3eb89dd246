// Reads an event's text and slots. Nothing is decided here: the engine has left numbers in the
// arena, and these functions look them up in the ROM's tables.

#include "stapes.h"

#include "stapes_engine.h"

// The fields of a slot's record.
#define PLACE_OF(record) (((record) >> SLOT_SHIFT) - 1)
#define KIND_OF(record) (((record) >> VALUE_BITS) & ((1 << KIND_BITS) - 1))
#define IS_JOINED(record) (((record) >> JOINED_BIT) & 1)
#define DOUBT_OF(record) (((record) >> NUMBER_BITS) & WORST_DOUBT)
#define NUMBER_OF(record) ((record) & ((1 << NUMBER_BITS) - 1))

// Text that is being written to the caller's buffer. `length` goes on counting when that is full.
typedef struct {
    char *buffer;
    size_t size, length;
} writer_t;

static OUT_OF_LINE void put(writer_t *writer, int letter) {
    if (++writer->length < writer->size) {
        writer->buffer[writer->length - 1] = (char)letter;
        writer->buffer[writer->length] = '\0';
    }
}

static void start_writing(writer_t *writer, char *buffer, size_t size) {
    writer->buffer = buffer;
    writer->size = size;
    writer->length = 0;
    if (size) {
        *buffer = '\0';
    }
}

// Add a word, after a space unless it is the first.
static OUT_OF_LINE void put_word(writer_t *writer, const char *word) {
    if (writer->length && *word) {
        put(writer, ' ');
    }
    while (*word) {
        put(writer, *word++);
    }
}

// Add a number of up to seven digits. If there is a `mark`, it goes before the last two.
static void put_number(writer_t *writer, int32_t number, char mark) {
    static const int32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000};
    for (int place = 6; place >= 0; place--) {
        int digit = 0;
        for (; number >= powers[place]; number -= powers[place]) {
            digit++;
        }
        if (mark && place == 1) {
            put(writer, mark);
        }
        if (digit || writer->length || place <= (mark ? 2 : 0)) {
            put(writer, '0' + digit);
        }
    }
}

static bool has_answer(const stapes_t *recogniser) {
    return recogniser->rom
            && (recogniser->arena[A_EVENT] == EVENT_WORD
                || recogniser->arena[A_EVENT] == EVENT_NO_MATCH);
}

// Return the latest event's sentence, or null if the event is not about one.
static OUT_OF_LINE const uint8_t *sentence_of(const stapes_t *recogniser) {
    if (!has_answer(recogniser) || !recogniser->rom->is_grammar) {
        return NULL;
    }
    const uint8_t *arena = recogniser->arena, *payload = arena + A_PAYLOAD;
    // Where no path reached a sentence's end, A_BEST is left over from an earlier event.
    bool is_empty = arena[A_EVENT] == EVENT_NO_MATCH && !payload[P_WORDS];
    return is_empty || recogniser->rom->is_grammar[arena[A_BEST]] ? payload : NULL;
}

static uint32_t record_at(const uint8_t *sentence, int at) {
    return (uint32_t)CONST32(sentence + P_SLOTS)[at];
}

size_t stapes_text(const stapes_t *recogniser, char *text, size_t size) {
    const uint8_t *sentence = sentence_of(recogniser);
    writer_t writer;
    start_writing(&writer, text, size);
    if (sentence) {
        for (int at = 1; at <= sentence[P_WORDS]; at++) {
            put_word(&writer, recogniser->rom->symbols[sentence[P_WORDS + at]]);
        }
    } else if (has_answer(recogniser) && recogniser->arena[A_BEST] < recogniser->rom->word_count) {
        put_word(&writer, recogniser->rom->words[recogniser->arena[A_BEST]]);
    }
    return writer.length;
}

static void read_value(const stapes_rom_t *rom, uint32_t record, stapes_value_t *value) {
    uint32_t kind = KIND_OF(record), number = NUMBER_OF(record);
    value->type = kind == KIND_GROUP ? STAPES_TYPE_GROUP : STAPES_TYPE_TEXT;
    value->number = value->hour = value->minute = 0;
    if (kind == KIND_NUMBER || kind == KIND_HUNDREDTHS) {
        value->type = kind == KIND_NUMBER ? STAPES_TYPE_NUMBER : STAPES_TYPE_DECIMAL;
        value->number = (int32_t)number;
    } else if (kind == KIND_TIME) {
        value->type = STAPES_TYPE_TIME;
        value->hour = (uint8_t)(number >> 8);
        value->minute = (uint8_t)number;
    } else if (kind == KIND_CONSTANT) {
        value->type = rom->constants[number].type;
        value->number = rom->constants[number].number;
    }
}

// Find a slot among the records from `first` up to `end`. A group's record follows those of its
// parts, and a text of several pieces has a record for each.
static bool find(const stapes_t *recogniser, int first, int end, int depth, int slot, int index,
                 stapes_value_t *value) {
    static const uint8_t percentages[] = {DOUBT_PERCENTAGES};
    const uint8_t *sentence = sentence_of(recogniser);
    uint32_t filled = 0;  // a bit for each depth that has values which no group has gathered yet
    int confidence = 100;
    bool found = false, is_wanted = false;
    for (int at = first; sentence && at < end && at < sentence[P_SLOT_COUNT]; at++) {
        uint32_t record = record_at(sentence, at);
        const stapes_place_t *place = &recogniser->rom->places[PLACE_OF(record)];
        if (KIND_OF(record) == KIND_GROUP) {
            uint32_t parts = filled & (2u << place->depth);
            if (!parts) {
                continue;
            }
            filled ^= parts;
        }
        filled |= 1u << place->depth;
        confidence = min32(confidence, percentages[DOUBT_OF(record)]);
        if (place->depth != depth) {
            continue;
        }
        if (!IS_JOINED(record)) {
            // A slot that is not a list keeps the last value that it is given.
            is_wanted = place->slot == slot && (place->is_list ? index-- : index) == 0;
            if (is_wanted) {
                read_value(recogniser->rom, record, value);
                value->first = (uint8_t)(KIND_OF(record) == KIND_GROUP ? first : at);
                value->depth = (uint8_t)depth;
                value->confidence = 100;
                found = true;
            }
        }
        if (is_wanted) {
            value->end = (uint8_t)(at + 1);
            value->confidence = (uint8_t)min32(value->confidence, confidence);
        }
        first = at + 1;
        confidence = 100;
    }
    return found;
}

bool stapes_slot(const stapes_t *recogniser, int slot, int index, stapes_value_t *value) {
    return find(recogniser, 0, MAX_SLOTS, 0, slot, index, value);
}

bool stapes_part(const stapes_t *recogniser, const stapes_value_t *group, int slot, int index,
                 stapes_value_t *value) {
    return find(recogniser, group->first, group->end - 1, group->depth + 1, slot, index, value);
}

size_t stapes_value_text(const stapes_t *recogniser, const stapes_value_t *value, char *text,
                         size_t size) {
    const uint8_t *sentence = value->type == STAPES_TYPE_GROUP ? NULL : sentence_of(recogniser);
    writer_t writer;
    start_writing(&writer, text, size);
    for (int at = value->first; sentence && at < value->end && at < sentence[P_SLOT_COUNT]; at++) {
        uint32_t record = record_at(sentence, at), kind = KIND_OF(record);
        int32_t number = (int32_t)NUMBER_OF(record);
        if (kind == KIND_CHARACTER) {
            put(&writer, number);  // a digit or a letter from A to Z
        } else if (kind == KIND_WORD) {
            put_word(&writer, recogniser->rom->symbols[number]);
        } else if (kind == KIND_CONSTANT || kind == KIND_TEXT) {
            put_word(&writer, recogniser->rom->constants[number].text);
        } else if (kind == KIND_TIME) {
            put_number(&writer, 100 * value->hour + value->minute, ':');
        } else {
            put_number(&writer, number, kind == KIND_HUNDREDTHS ? '.' : '\0');
        }
    }
    return writer.length;
}
