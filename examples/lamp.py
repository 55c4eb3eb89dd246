"""A lamp: "go" turns the Pico's LED on, and "stop" turns it off. Save it as main.py."""

import time

from machine import Pin

import stapes

lamp = Pin("LED", Pin.OUT)

with stapes.Listener() as listener:
    while True:
        word = listener.poll()
        if word == "go":
            lamp.on()
        elif word == "stop":
            lamp.off()
        # Your own work goes here. The listener hears in the background, however long it takes.
        time.sleep(0.05)
