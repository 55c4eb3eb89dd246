#include <Arduino.h>

class I2S {
    bool input_, running_ = false;
    int bits_ = 16;

public:
    I2S(PinMode direction) : input_(direction == INPUT) {}
    bool setBCLK(uint8_t) { return true; }
    bool setDATA(uint8_t) { return true; }
    bool setBitsPerSample(int bits) { return (bits_ = bits); }
    bool setBuffers(size_t, size_t) { return true; }
    bool begin(long rate) { return running_ = input_ && rate == 16000 && bits_ == 32; }
    bool getOverUnderflow() { return false; }
    bool read32(int32_t *left, int32_t *right) {
        *left = nextSlot();
        *right = 0;
        return running_;
    }
};
