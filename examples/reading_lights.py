"""A reading coach with three LEDs, for a ROM from `stapes train --story`. Save it as main.py.

Wire each LED from its pin to GND, through 330 ohms. The green one on GP13 blinks for each word
that is read. The yellow one on GP14 asks for a word again, and the red one on GP15 shows that the
reader needs to be told a word. The words are printed, for a display to take up. If the board was
flashed with a folder of recordings, as in `--say words`, it also says a word that is needed.
"""

import time

from machine import Pin
from stapes.coach import Coach

import stapes

BLINK_MS = 120

green, yellow, red = (Pin(number, Pin.OUT, value=0) for number in (13, 14, 15))

with stapes.Listener() as listener:
    story = listener.story
    coach = Coach(story)
    lit_at = time.ticks_ms()
    while True:
        if time.ticks_diff(time.ticks_ms(), lit_at) > BLINK_MS:
            green.off()
        event = listener.event()
        if not event:
            time.sleep_ms(10)
            continue
        if event.verdict == "read":
            green.on()
            yellow.off()
            red.off()
            lit_at = time.ticks_ms()
        advice = coach.hear(event.kind, event.index, event.verdict)
        if not advice:
            continue
        yellow.value(advice.kind == "again")
        red.value(advice.kind == "supply")
        if advice.kind == "done":
            break
        print(f"{advice.kind}: {story[advice.index]}")
        word = story[advice.index].strip(".,;:!?\"'").lower()
        if advice.kind == "supply" and word in [name.lower() for name in listener.sounds]:
            listener.play(word)
        listener.read_from(advice.index)

green.on()
print("to practise:", *[story[at] for at in range(len(story)) if coach.needs_practice(at)])
