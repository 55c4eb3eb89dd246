"""Marks a reading of a story, and connects the page of the reading coach to a board."""
