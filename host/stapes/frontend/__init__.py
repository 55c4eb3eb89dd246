"""The front end, which turns samples into log filterbank energies: its design and its output."""
