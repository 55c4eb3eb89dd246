"""Learns your words for on and off at the first start, and then switches the LED with them.

Flash the `teach` ROM, and save this file as main.py.
"""

from machine import Pin

import stapes

led = Pin("LED", Pin.OUT)

with stapes.Listener() as listener:
    for name in ("on", "off"):
        takes = 2 if name in listener.words else 0
        while takes < 2:
            print("Say your word for", name, "when the LED lights")
            try:
                takes = listener.teach(name, ready=led.on)
            except stapes.Refused as refusal:
                print(refusal)
            led.off()
    for word in listener:
        led.value(word == "on")
