"""Makes an integer model for a vocabulary that fits the budget, and sets its thresholds."""
