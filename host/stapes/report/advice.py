"""What a user should know of a new ROM's words before it is flashed."""

from collections.abc import Iterator, Mapping

from stapes.names import spelling
from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.training.build.forecast import Forecast
from stapes.training.sources import Sources
from stapes.training.train import Trained
from stapes.vocabulary.alike import alike, is_inside
from stapes.vocabulary.foreign import foreign_words
from stapes.vocabulary.phonemes import Pronunciation, spelt
from stapes.vocabulary.pronounce import Pronounced
from stapes.vocabulary.sets import Vocabulary

_SHORT_S = 0.4
_CONFUSED_SHARE = 0.1


def how_heard(sources: Sources, trained: Trained) -> Iterator[str]:
    """Wherever that is not plain from a word's name."""
    for word, own in trained.spelt.items():
        if spelling(own.text) != spelling(word) and not foreign_words(word):
            yield f'"{word}" is read as "{own.text}".'
    for own in (*trained.spelt.values(), *sources.grammars.values()):
        yield from guessed(own.guesses)
    recorded = dict.fromkeys(clip.word for clip in sources.clips)
    if unspelt := [word for word in recorded if word not in trained.spelt]:
        yield f"Learnt from their sound alone, which is not their names': {', '.join(unspelt)}"
    for grammar in sources.grammars.values():
        yield f"The grammar {grammar.name}: {grammar.lengths(trained.model.links)}"


def guessed(guesses: Mapping[str, Pronunciation]) -> Iterator[str]:
    for word, way in guesses.items():
        yield f'"{word}" is in no dictionary. The guess is {spelt(way)}.'


def expectation(mode: str, expected: Forecast) -> str:
    """State a forecast no more exactly than it is known."""
    missed = f"about {max(5 * round(20 * expected.missed), 5)}%"
    if mode == "spot":
        errors = (
            f"Spotting in talk and noise, expect {missed} of keywords to be missed, and about "
            f"{expected.false:.2g} false alarms in an hour of talk."
        )
    else:
        errors = (
            f"Between pauses, expect {missed} of words to be missed, and about "
            f"{max(expected.false, 0.01):.0%} of other short remarks to be taken for a word."
        )
    return f"{errors} That is a forecast from generated speech: stapes eval measures your own."


def warnings(
    vocabulary: Vocabulary, trained: Trained, held_out: Evaluation | None
) -> Iterator[str]:
    seconds, pronounced = trained.seconds, trained.spelt
    short = [word for word in vocabulary.keywords if seconds.get(word, _SHORT_S) < _SHORT_S]
    if short and vocabulary.mode == "spot":
        listed = ", ".join(f'"{word}" ({seconds[word]:.2f} s)' for word in short)
        yield (
            f"too short to spot well in running speech: {listed}. "
            "Choose three syllables or more, or put a wake word in front"
        )

    confused = {
        frozenset((pair.said, pair.taken_for))
        for pair in metrics.confusions(held_out.clips if held_out else [])
        if held_out and pair.clips >= max(2, _CONFUSED_SHARE * len(held_out.by_word[pair.said]))
    }
    close = [
        _alike_pair(one, other, pronounced)
        for one, other in vocabulary.pairs(seconds)
        if frozenset((one, other)) in confused
        or ({one, other} <= pronounced.keys() and alike(pronounced[one], pronounced[other]))
    ]
    if close:
        yield f"these sound alike: {'; '.join(close)}. Change one, or part them with sets"


def _alike_pair(one: str, other: str, pronounced: Mapping[str, Pronounced]) -> str:
    """Name two words that sound alike, with the reason if their spelling may hide it."""
    if {one, other} <= pronounced.keys():
        for part, whole in ((one, other), (other, one)):
            if part not in whole and is_inside(pronounced[part], pronounced[whole]):
                return f'"{part}", which can be heard inside "{whole}"'
    return f'"{one}" and "{other}"'
