"""Warns of keywords that will not spot well."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from stapes.engine.source import abi
from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.vocabulary.lexicon import sound_alike
from stapes.vocabulary.sets import Vocabulary

_SHORT_S = 0.4
_CONFUSED_SHARE = 0.1


def spotting_warnings(
    vocabulary: Vocabulary, typical_frames: Sequence[float], held_out: Evaluation
) -> Iterator[str]:
    seconds = {
        word: frames * abi.FRAME_SAMPLES / abi.SAMPLE_RATE
        for word, frames in zip(vocabulary.words, typical_frames, strict=True)
    }
    if short := [word for word in vocabulary.keywords if seconds[word] < _SHORT_S]:
        listed = ", ".join(f'"{word}" ({seconds[word]:.2f} s)' for word in short)
        yield (
            f"too short to spot well in running speech: {listed}. "
            "Choose three syllables or more, or put a wake word in front"
        )

    clips = held_out.by_word
    confused = {
        frozenset((pair.said, pair.taken_for))
        for pair in metrics.confusions(held_out.clips)
        if pair.clips >= max(2, _CONFUSED_SHARE * len(clips[pair.said]))
    }
    pairs = dict.fromkeys(
        pair for s in vocabulary.sets for pair in combinations(sorted(s.leads), 2)
    )
    if alike := [pair for pair in pairs if frozenset(pair) in confused or sound_alike(*pair)]:
        listed = "; ".join(f'"{one}" and "{other}"' for one, other in alike)
        yield f"too like one another to spot well: {listed}. Change one, or part them with sets"
