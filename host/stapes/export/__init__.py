"""Exports a ROM as a library for C, for Arduino or for a web page."""
