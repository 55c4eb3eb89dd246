"""Words, and how they are said."""
