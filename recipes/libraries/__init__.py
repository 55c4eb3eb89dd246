"""Generates the parts of libraries/ that come from the firmware's source."""
