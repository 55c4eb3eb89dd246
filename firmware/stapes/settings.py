"""Loads and saves the settings that `stapes flash` stored for the wiring and the voice module.

Enrolling on the board changes two settings, and only flashing changes them back. `locks` are the
pins that only a password may drive. `verifies` makes the board listen for its passwords even when
it knows words too, unless it is told to use another mode.
"""

import json
import os

from micropython import const

from stapes.errors import StapesError

FOLDER = const("/lib/stapes")
# Flashing removes this file first and writes it last, so if it exists, flashing finished.
SETTINGS_FILE = const("/lib/stapes/settings.json")


def load() -> dict:
    try:
        with open(SETTINGS_FILE) as file:
            return json.load(file)
    except (OSError, ValueError):
        pass
    raise StapesError("flashing did not finish: run stapes flash again")


def save(settings: dict) -> None:
    with open(FOLDER + "/partial", "wb") as file:
        file.write(json.dumps(settings).encode())
    os.rename(FOLDER + "/partial", SETTINGS_FILE)
