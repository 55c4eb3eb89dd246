"""Forced alignment: finds where each phoneme of a transcript lies in its recording."""
