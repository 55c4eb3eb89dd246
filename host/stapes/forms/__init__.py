"""Turns the forms of a web page into grammars, so that they can be filled in by voice."""
