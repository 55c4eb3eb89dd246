// Prints what the microphone of an Arduino Nano 33 BLE Sense hears. There is nothing to wire.
// It needs the core "Arduino Mbed OS Nano Boards".

#include <PDM.h>
#include <StapesListener.h>

const int GAIN = 80;  // in steps of 0.5 dB, from 0 to 80; lower it for a loud or close voice
const uint32_t RING_SAMPLES = 2048;  // 128 ms, which wait while the recogniser is busy

StapesListener listener;
volatile int16_t ring[RING_SAMPLES];
volatile uint32_t received = 0;
uint32_t taken = 0;

// This runs in an interrupt. The core stops the microphone for good if a block is left unread.
void receive() {
  int16_t block[32];
  int bytes;
  while ((bytes = PDM.read(block, sizeof block)) > 0) {
    for (int at = 0; at < bytes / 2; at++) {
      ring[received % RING_SAMPLES] = block[at];
      received = received + 1;
    }
  }
}

void fail(const char *reason) {
  while (true) {
    Serial.println(reason);
    delay(1000);
  }
}

void setup() {
  Serial.begin(115200);
  if (!listener.begin()) fail("The ROM is damaged: export the library again.");
  PDM.onReceive(receive);
  PDM.setGain(GAIN);
  if (!PDM.begin(1, STAPES_SAMPLE_RATE)) fail("The microphone did not start.");
}

// Do not call delay() here, or sound will be lost.
void loop() {
  uint32_t end = received;
  if (end - taken > RING_SAMPLES) {
    Serial.println("Sound was lost, as loop() was too slow.");
    taken = end;
  }
  while (taken != end) {
    if (listener.hear(ring[taken++ % RING_SAMPLES])) {
      listener.report(Serial);
      // To act on a word: if (listener.heard(STAPES_WORD_STOP)) digitalWrite(...);
    }
  }
}
