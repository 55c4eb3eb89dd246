#include <Arduino.h>

// Blocks of 256 samples arrive by interrupt. If one is left unread, the microphone stops.
static struct Microphone {
    void (*receive)();
    size_t unread;

    void onReceive(void (*function)()) { receive = function; }
    void setGain(int) {}
    int begin(int channels, int rate);
    int read(void *buffer, size_t size) {
        size_t count = 0;
        for (; count < size / 2 && unread; unread--) ((int16_t *)buffer)[count++] = nextSample();
        return 2 * count;
    }
} PDM;

inline int Microphone::begin(int channels, int rate) {
    interrupt = [] {
        PDM.unread = 256;
        PDM.receive();
        if (PDM.unread) exit(2);
    };
    return channels == 1 && rate == 16000;
}
