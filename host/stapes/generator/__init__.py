"""Generates log filterbank energies of speech from text, in many voices, with NumPy alone."""
