"""A whole board: its wiring, flashing it, emulating it, recording with it and diagnosing it."""
