"""Trains the generator of speech that `stapes train` specialises a ROM on."""
