// Prints what an INMP441 I2S microphone hears, on an ESP32.
// It needs version 3 or later of Espressif's core, "esp32".
//
// Wiring: VDD to 3V3, GND and L/R to GND, and SCK, WS and SD to the GPIOs below.

#include <ESP_I2S.h>
#include <StapesListener.h>

#if CONFIG_IDF_TARGET_ESP32
const int SCK_PIN = 26, WS_PIN = 25, SD_PIN = 33;
#else  // the S3, the C3 and others, which use those pins for flash or do not have them
const int SCK_PIN = 4, WS_PIN = 5, SD_PIN = 6;
#endif
const int NO_PIN = -1;
const int CHANNEL = 0;  // the left one; if nothing is heard, try 1

I2SClass microphone;
StapesListener listener;
int32_t slots[STAPES_FRAME_SAMPLES][2];

void fail(const char *reason) {
  while (true) {
    Serial.println(reason);
    delay(1000);
  }
}

void setup() {
  Serial.begin(115200);
  if (!listener.begin()) fail("The ROM is damaged: export the library again.");
  microphone.setPins(SCK_PIN, WS_PIN, NO_PIN, SD_PIN);
  if (!microphone.begin(I2S_MODE_STD, STAPES_SAMPLE_RATE, I2S_DATA_BIT_WIDTH_32BIT,
                        I2S_SLOT_MODE_STEREO)) {
    fail("I2S did not start: check the pin numbers.");
  }
}

// Do not call delay() here, or sound will be lost.
void loop() {
  size_t count = microphone.readBytes((char *)slots, sizeof slots) / sizeof slots[0];
  for (size_t at = 0; at < count; at++) {
    if (listener.hearI2S(slots[at][CHANNEL])) {
      listener.report(Serial);
      // To act on a word: if (listener.heard(STAPES_WORD_STOP)) digitalWrite(...);
    }
  }
}
