// Just enough of Arduino to run a sketch on a PC. Standard input stands in for the microphone, and
// the program ends when that does. The other headers here are for the three cores' microphones.

#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Every core has these, and they catch out a library that uses the same names.
#define word(...) makeWord(__VA_ARGS__)
#define bit(number) (1UL << (number))
enum PinMode { INPUT, OUTPUT };

struct Print {
    void print(const char *text) { fputs(text, stdout); }
    void print(int number) { printf("%d", number); }
    void println(const char *text = "") { puts(text); }
};

static struct : Print {
    void begin(long) {}
} Serial;

// A sketch waits only when it has failed.
inline void delay(int) { exit(1); }

inline int16_t nextSample() {
    int16_t sample;
    if (fread(&sample, sizeof sample, 1, stdin) != 1) exit(0);
    return sample;
}

// An I2S microphone is 24 dB quieter than the recording, and has a DC offset.
inline int32_t nextSlot() { return nextSample() * 4096 - 100000000; }

static void (*interrupt)() = [] {};
void setup();
void loop();

int main() {
    for (setup();; loop()) interrupt();
}
