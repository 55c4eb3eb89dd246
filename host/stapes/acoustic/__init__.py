"""The acoustic model in floating point: the TDNN, its quantization and its checkpoints."""
