"""A board behind a serial port: its REPL, its voice module, and its recogniser as a `Chip`."""
