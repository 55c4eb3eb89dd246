"""The `stapes` command: it parses, calls the library and prints."""
