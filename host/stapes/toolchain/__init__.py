"""Loads the firmware's source, and compiles it for the Cortex-M0+ and for this PC."""
