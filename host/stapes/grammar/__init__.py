"""Compiles JSGF grammars to the graphs that a chip searches, and turns its answers into slots."""

from stapes.grammar.grammar import Grammar, graphs_of, read_grammar, read_grammars
from stapes.grammar.symbol_table import SymbolTable
from stapes.rom.symbols import Sentence, read_sentence

__all__ = [
    "Grammar",
    "Sentence",
    "SymbolTable",
    "graphs_of",
    "read_grammar",
    "read_grammars",
    "read_sentence",
]
