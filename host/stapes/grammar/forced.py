"""Finds the words that a path need not record, since nothing else could have been said there.

Each word that is recorded takes a link in the chip's RAM and a place in the event. So in "a little
bit of", only "little" is recorded, under a symbol that brings the other two words with it.
"""

from stapes.grammar.automaton import Automaton
from stapes.grammar.symbol_table import MAX_GRAMMAR_WORDS
from stapes.rom.symbols import JOINER, WILDCARD


def forced_words(places: Automaton) -> dict[int, str]:
    """Map each place that only one word can leave to that word and the forced words after it.

    Each of the words has a JOINER before it.
    """
    after_wildcard = {place.moves[WILDCARD].to for place in places if WILDCARD in place.moves}
    only = {
        at: (word, move.to)
        for at, (moves, ending) in enumerate(places)
        if at and at not in after_wildcard and ending is None and len(moves) == 1
        for word, move in moves.items()
        if word != WILDCARD and not move.steps
    }

    def run(at: int) -> str:
        words = ""
        while at in only:
            word, at = only[at]
            words += JOINER + word
        return words

    forced = {at: run(at) for at in only}
    symbols = {
        symbol
        for moves, _ in places
        for word, move in moves.items()
        for symbol in (word, word + forced.get(move.to, ""))
    }
    return forced if len(symbols) <= MAX_GRAMMAR_WORDS else {}
