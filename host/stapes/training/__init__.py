"""From recordings to a calibrated ROM."""
