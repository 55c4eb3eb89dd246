// Starts a 32-bit RISC-V program under QEMU's user mode, which answers Linux's system calls.

#include "machine.h"

enum { READ = 63, WRITE = 64, EXIT = 93 };

static long ask(long number, long a, const void *b, size_t c) {
    register long a0 __asm__("a0") = a, a7 __asm__("a7") = number;
    register const void *a1 __asm__("a1") = b;
    register size_t a2 __asm__("a2") = c;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

size_t read_sound(void *buffer, size_t bytes) { return (size_t)ask(READ, 0, buffer, bytes); }

void write_text(const char *text, size_t bytes) { ask(WRITE, 1, text, bytes); }

void _start(void) { ask(EXIT, listen(), NULL, 0); }
