"""Turns typed words, grammars and recordings into a calibrated model for a ROM."""
