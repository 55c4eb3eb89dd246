"""Gives back the RAM of the firmware's modules that are needed only now and then.

MicroPython copies a module's code into RAM when it is imported. These modules are imported inside
the functions that need them, and `unload` then forgets them, so that their code is collected once
nothing else refers to it.
"""

import sys

from micropython import const

_OCCASIONAL = const(
    "settings commands feed dictation sounds speaker presses "
    "teaching teacher take_cutter store taught table kept flash"
)


def unload() -> None:
    for name in _OCCASIONAL.split():
        if sys.modules.pop("stapes." + name, None):
            delattr(sys.modules["stapes"], name)
