#include <Arduino.h>

enum { I2S_MODE_STD, I2S_SLOT_MODE_STEREO = 2, I2S_DATA_BIT_WIDTH_32BIT = 32 };

class I2SClass {
    bool input_ = false;

public:
    void setPins(int, int, int out, int in) { input_ = out < 0 && in >= 0; }
    bool begin(int, uint32_t rate, int bits, int slots) {
        return input_ && rate == 16000 && bits == 32 && slots == 2;
    }
    size_t readBytes(char *buffer, size_t size) {
        for (size_t at = 0; at < size / 4; at++) ((int32_t *)buffer)[at] = at % 2 ? 0 : nextSlot();
        return size;
    }
};
