"""Talks to a board over a serial port: to its REPL, its voice module and its recogniser."""
