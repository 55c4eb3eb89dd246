"""The design and the output of the front end, which turns samples into log filterbank energies."""
