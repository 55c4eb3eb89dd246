"""A kitchen timer for timer.jsgf: "set the timer to twenty five minutes". Save it as main.py.

The LED is lit while it counts, and blinks while it is paused. An active buzzer between GP15 and
GND beeps when the time is up, for half a minute or until "stop the timer".
"""

import time

from machine import Pin

import stapes

MS_IN = {"hours": 3_600_000, "minutes": 60_000, "seconds": 1000}
RING_MS = 30_000

led = Pin("LED", Pin.OUT, value=0)
buzzer = Pin(15, Pin.OUT, value=0)


class Countdown:
    def __init__(self) -> None:
        self.state = "off"  # or "counting", "paused" or "ringing"
        self.left_ms = 0
        self.since_ms = 0  # since the last command, or since the time was up

    def obey(self, slots: dict) -> None:
        action = slots.get("action")
        self.since_ms = 0
        if action is None:
            self.state = "counting"
            self.left_ms = sum(MS_IN[unit] * count for unit, count in slots.items())
        elif action == "cancel":
            self.state, self.left_ms = "off", 0
        elif action == "pause" and self.state == "counting":
            self.state = "paused"
        elif action == "resume" and self.state == "paused":
            self.state = "counting"
        # Every command prints the time left, which also answers "how long is left".
        minutes, seconds = divmod(self.left_ms // 1000, 60)
        print(f"{self.state}, {minutes}:{seconds:02} left")

    def pass_time(self, ms: int) -> None:
        self.since_ms += ms
        if self.state == "counting":
            self.left_ms = max(self.left_ms - ms, 0)
            if not self.left_ms:
                self.state, self.since_ms = "ringing", 0
        elif self.state == "ringing" and self.since_ms > RING_MS:
            self.state = "off"


countdown = Countdown()
before = time.ticks_ms()

with stapes.Listener() as listener:
    while True:
        now = time.ticks_ms()
        countdown.pass_time(time.ticks_diff(now, before))
        before = now
        event = listener.event()
        if event and event.word and event.slots:
            countdown.obey(event.slots)
        # The beeps are short, so that the microphone hears you between them.
        beat = countdown.since_ms % 2000 < 150
        led.value(countdown.state == "counting" or (countdown.state != "off" and beat))
        buzzer.value(countdown.state == "ringing" and beat)
        time.sleep_ms(20)
