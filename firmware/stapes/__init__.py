"""Speech recognition for MicroPython on the RP2040.

import stapes

for word in stapes.Listener():
    print(word)
"""

from stapes.errors import Refused, StapesError
from stapes.listener import Event, Listener

__all__ = ("Event", "Listener", "Refused", "StapesError")
