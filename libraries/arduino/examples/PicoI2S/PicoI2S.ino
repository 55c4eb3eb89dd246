// Prints what an I2S microphone hears, such as an INMP441 or an SPH0645, on a Raspberry Pi Pico.
// It needs Earle Philhower's core, "Raspberry Pi Pico/RP2040/RP2350", and not the Mbed one.
//
// Wiring: VDD to 3V3, GND and L/R to GND, SCK to GP18, WS to GP19, and SD to GP20.

#include <I2S.h>
#include <StapesListener.h>

const int SCK_PIN = 18;  // WS is always the pin after this one
const int SD_PIN = 20;

I2S microphone(INPUT);
StapesListener listener;

void fail(const char *reason) {
  while (true) {
    Serial.println(reason);
    delay(1000);
  }
}

void setup() {
  Serial.begin(115200);
  if (!listener.begin()) fail("The ROM is damaged: export the library again.");
  microphone.setBCLK(SCK_PIN);
  microphone.setDATA(SD_PIN);
  microphone.setBitsPerSample(32);
  microphone.setBuffers(12, 256);  // 8 ms each, which wait while the recogniser is busy
  if (!microphone.begin(STAPES_SAMPLE_RATE)) fail("I2S did not start: check the pin numbers.");
}

// Do not call delay() here, or sound will be lost.
void loop() {
  for (int count = 0; count < STAPES_FRAME_SAMPLES; count++) {
    int32_t left, right;
    if (microphone.read32(&left, &right) && listener.hearI2S(left)) {
      listener.report(Serial);
      // To act on a word: if (listener.heard(STAPES_WORD_STOP)) digitalWrite(...);
    }
  }
  if (microphone.getOverUnderflow()) Serial.println("Sound was lost, as loop() was too slow.");
}
