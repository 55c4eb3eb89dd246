// Starts QEMU's micro:bit, and reaches the PC's files by Arm's semihosting calls.

#include <stdint.h>

#include "machine.h"

enum { OPEN = 0x01, WRITE = 0x05, READ = 0x06, EXIT = 0x18 };
enum { FOR_READING = 1, FOR_WRITING = 5, SUCCESS = 0x20026, FAILURE = 0x20023 };

#define PAINT 0xA5A5A5A5u

extern uint32_t ram_start[], stack_top[], ram_end[];  // from microbit.ld

static uintptr_t sound, heard;

static uintptr_t ask(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static uintptr_t ask_with(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
    volatile uintptr_t arguments[] = {a, b, c};
    return ask(operation, (uintptr_t)arguments);
}

size_t read_sound(void *buffer, size_t bytes) {
    return bytes - ask_with(READ, sound, (uintptr_t)buffer, bytes);
}

void write_text(const char *text, size_t bytes) { ask_with(WRITE, heard, (uintptr_t)text, bytes); }

static void fault(void) { ask(EXIT, FAILURE); }

// Paint the stack, listen, and then write how many bytes of the RAM were used.
void reset(void) {
    volatile uint32_t *at, *stack;
    __asm__("mov %0, sp" : "=r"(stack));
    for (at = ram_start; at < stack; at++) *at = PAINT;
    for (at = stack_top; at < ram_end; at++) *at = 0;
    sound = ask_with(OPEN, (uintptr_t) "sound", FOR_READING, sizeof "sound" - 1);
    heard = ask_with(OPEN, (uintptr_t) "heard", FOR_WRITING, sizeof "heard" - 1);
    int status = listen();
    for (at = ram_start; *at == PAINT;) at++;
    uint32_t used = (uintptr_t)ram_end - (uintptr_t)at;
    write_text((const char *)&used, sizeof used);
    ask(EXIT, status ? FAILURE : SUCCESS);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
