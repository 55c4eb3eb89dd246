"""Measurements of a ROM, and the pages that show them."""
