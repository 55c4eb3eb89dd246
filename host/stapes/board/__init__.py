"""Works with a whole board: its wiring, flashing, emulation, recording and diagnosis."""
