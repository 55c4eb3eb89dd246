"""Refuses a grammar that has more unknown words than a ROM can hold.

The check comes before the grapheme-to-phoneme (G2P) model spends time on each of those words.
"""

from stapes.grammar.rules import Rules
from stapes.grammar.symbol_table import MAX_GRAMMAR_WORDS
from stapes.grammar.syntax import GrammarError, Token
from stapes.names import spelling
from stapes.vocabulary.pronounce import Own, unknown_words


def limit_unknown_words(rules: Rules, own: Own) -> None:
    """Raise a `GrammarError` if too many words are neither in the dictionary nor in `own`."""
    given = set(map(spelling, own))
    tokens = (part for part in rules.reachable() if isinstance(part, Token))
    texts = {token.text for token in tokens if spelling(token.text) not in given}
    unknown = {word for text in texts for word in unknown_words(text)} - given
    if len(unknown) > MAX_GRAMMAR_WORDS:
        raise GrammarError(
            None,
            f'{len(unknown):,} of its words, such as "{min(unknown)}", are in no dictionary, and '
            f"a ROM holds {MAX_GRAMMAR_WORDS} different words: use fewer",
        )
