"""Blinks the LED with asyncio: "go" speeds it up and "stop" slows it. Save it as main.py."""

import asyncio

from machine import Pin

import stapes

led = Pin("LED", Pin.OUT)
pause_ms = 200


async def blink() -> None:
    while True:
        led.toggle()
        await asyncio.sleep_ms(pause_ms)


async def obey() -> None:
    global pause_ms
    with stapes.Listener() as listener:
        async for word in listener:
            if word == "go":
                pause_ms = max(pause_ms // 2, 25)
            elif word == "stop":
                pause_ms = min(pause_ms * 2, 1600)
            print(word, pause_ms)


async def main() -> None:
    await asyncio.gather(blink(), obey())


asyncio.run(main())
