// An Arduino lights its LED when a Stapes voice module hears "go", and turns it off on "stop".
//
//   Pico GP0 (TX)  ->  Arduino pin 10
//   Pico GND       ->  Arduino GND
//
// THE PICO DOES NOT TOLERATE 5 V on any GPIO. This sketch only listens, so leave pin 11
// unconnected.
// To send commands from a 5 V board, go through a divider: pin 11, 1k, GP1, 2k, GND.

#include <SoftwareSerial.h>
#include <string.h>

SoftwareSerial voice(10, 11);

char line[64];
size_t length = 0;
bool overlong = false;

// "word INDEX CONFIDENCE NAME" gives NAME, which may hold spaces. Any other line gives NULL,
// so the sketch ignores "nomatch", "timeout", and every kind of line that a later release adds.
const char *wordIn(const char *text) {
  if (strncmp(text, "word ", 5) != 0) return NULL;
  for (int field = 0; field < 3; field++) {
    text = strchr(text, ' ');
    if (text == NULL) return NULL;
    text++;
  }
  return text;
}

void obey(const char *name) {
  if (strcmp(name, "go") == 0) digitalWrite(LED_BUILTIN, HIGH);
  if (strcmp(name, "stop") == 0) digitalWrite(LED_BUILTIN, LOW);
}

void setup() {
  pinMode(LED_BUILTIN, OUTPUT);
  voice.begin(9600);
}

void loop() {
  while (voice.available()) {
    char letter = voice.read();
    if (letter == '\r' || letter == '\n') {
      line[length] = '\0';
      const char *name = overlong ? NULL : wordIn(line);
      if (name != NULL) obey(name);
      length = 0;
      overlong = false;
    } else if (length < sizeof line - 1) {
      line[length++] = letter;
    } else {
      overlong = true;
    }
  }
}
