"""Vocabularies: their words and sets, the files that describe them, and their pronunciations."""
