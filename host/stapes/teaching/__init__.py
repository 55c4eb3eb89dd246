"""Teaching words and passwords to a ROM file or a board, and managing what has been taught."""
