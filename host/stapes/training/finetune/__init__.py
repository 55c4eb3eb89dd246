"""Fine-tunes the pretrained TDNN with NumPy alone: the losses, the optimiser and the loop."""
