"""Stapes: speech recognition in 64 KB of ROM and 384 bytes of RAM."""
