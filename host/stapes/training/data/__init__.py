"""Turns recordings into features, and draws augmented batches of training examples from them."""
