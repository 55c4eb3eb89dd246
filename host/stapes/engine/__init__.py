"""Compiles the firmware's recogniser, for the chip and for the PC."""
