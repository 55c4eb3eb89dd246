// Generated from the firmware's source by `invoke libraries`. Do not edit it.
//
// The constants that stapes.h explains.

#ifndef STAPES_ABI_H
#define STAPES_ABI_H

#define STAPES_SAMPLE_RATE 16000
#define STAPES_FRAME_SAMPLES 320
#define STAPES_BANDS 16
#define STAPES_MAX_SENSITIVITY 10
#define STAPES_NO_WORD 255
#define STAPES_MAX_GAIN_STEPS 6
#define STAPES_SETTLE_SAMPLES 5120

typedef enum {
    STAPES_EVENT_NONE = 0,
    STAPES_EVENT_WORD = 1,
    STAPES_EVENT_NO_MATCH = 2,
    STAPES_EVENT_ENERGIES = 3,
    STAPES_EVENT_TAKE = 4,
    STAPES_EVENT_TIMEOUT = 5,
    STAPES_EVENT_PLACE = 6,
    STAPES_EVENT_VERDICT = 7,
    STAPES_EVENT_FINISHED = 8,
    STAPES_EVENT_STUCK = 9,
} stapes_event_kind_t;

typedef enum {
    STAPES_MODE_WORD = 1,
    STAPES_MODE_SPOT = 2,
    STAPES_MODE_VERIFY = 3,
} stapes_mode_t;

typedef enum {
    STAPES_LENIENT = 6,
    STAPES_NORMAL = 3,
    STAPES_STRICT = 0,
    STAPES_STRICTEST = -3,
} stapes_strictness_t;

typedef enum {
    STAPES_UNREACHED = 0,
    STAPES_SKIPPED = 1,
    STAPES_MISREAD = 2,
    STAPES_READ = 3,
} stapes_verdict_t;

#endif
