"""Teaching words and passwords to a ROM file or a board, and looking after them."""
