// What the generated engine needs from C. Only the library's own files include this.

#ifndef STAPES_ENGINE_H
#define STAPES_ENGINE_H

#include <stddef.h>
#include <stdint.h>

#include "stapes_layout.h"
#include "stapes_options.h"

// A Cortex-M runs the Thumb code that is in the ROM, and every other processor runs the portable C.
// Define STAPES_PORTABLE as 1 if your Cortex-M keeps constants where it cannot execute them, as a
// Teensy 4 does.
#ifndef STAPES_PORTABLE
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && !defined(__IMXRT1062__)
#define STAPES_PORTABLE 0
#else
#define STAPES_PORTABLE 1
#endif
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Stapes needs a little-endian processor."
#endif
#if defined(__SIZEOF_INT__) && __SIZEOF_INT__ < 4
#error "Stapes needs a 32-bit processor. An 8-bit board such as an Uno is too small and too slow."
#endif
// These fail to compile unless an int has 32 bits and a right shift keeps the sign.
typedef char stapes_needs_32_bits[sizeof(int) >= 4 ? 1 : -1];
typedef char stapes_needs_arithmetic_shifts[(-2 >> 1) == -1 ? 1 : -1];

// The engine uses the same bytes as 8, 16 and 32 bits, so the compiler must expect them to overlap.
#if defined(__GNUC__) || defined(__clang__)
typedef uint16_t __attribute__((may_alias)) any16_t;
typedef int32_t __attribute__((may_alias)) any32_t;
#define OUT_OF_LINE __attribute__((noinline))
#define IN_LINE inline __attribute__((always_inline))
#else
typedef volatile uint16_t any16_t;
typedef volatile int32_t any32_t;
#define OUT_OF_LINE
#define IN_LINE inline
#endif

// Keeping each stage a function of its own gives its inner loops the most registers.
#define STAGE static OUT_OF_LINE
#define HELPER static IN_LINE

// Unrolling further than this makes a Cortex-M0 keep its variables on the stack.
#if defined(__clang__)
#define UNROLL _Pragma("unroll 4")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define UNROLL _Pragma("GCC unroll 4")
#else
#define UNROLL
#endif

#define PTR16(address) ((any16_t *)(void *)(address))
#define PTR32(address) ((any32_t *)(void *)(address))
#define CONST16(address) ((const any16_t *)(const void *)(address))
#define CONST32(address) ((const any32_t *)(const void *)(address))

// A left shift that is also defined for a negative value, and for bits that reach the sign.
#define SHL(value, bits) ((int32_t)((uint32_t)(value) << (bits)))
// What a stage returns: the number of the next stage, and a value for it.
#define THEN(stage, value) ((stage) + SHL(value, STAGE_BITS))

HELPER int32_t min32(int32_t a, int32_t b) { return a < b ? a : b; }
HELPER int32_t max32(int32_t a, int32_t b) { return a > b ? a : b; }
HELPER int32_t abs32(int32_t a) { return a < 0 ? -a : a; }

// The portable C's entry point, which is called as the ROM's own is.
size_t stapes_engine(uint8_t *arena, const uint8_t *rom, const int16_t *samples, size_t count);

#endif
