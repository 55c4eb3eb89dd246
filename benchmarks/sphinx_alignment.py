"""Scores each word of a page by PocketSphinx's forced alignment, to compare with the coach."""

import math
from collections.abc import Sequence

from stapes.sound.files import Samples


class Aligner:
    def __init__(self) -> None:
        from pocketsphinx import Decoder  # pyright: ignore[reportMissingImports]

        # The beams are wide, so that a page with a wrong word on it can still be aligned.
        beams = dict.fromkeys(("beam", "pbeam", "wbeam"), 1e-120)
        self._decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL", **beams)

    def knows(self, words: Sequence[str]) -> bool:
        return all(map(self._decoder.lookup_word, words))

    def scores(self, words: Sequence[str], samples: Samples) -> list[float]:
        """Return each word's mean log likelihood for a frame, relative to that frame's best state.

        A word that the alignment did not reach scores minus infinity.
        """
        decoder = self._decoder
        decoder.set_align_text(" ".join(words))
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        found = [
            math.log(max(own.ascore, 1e-300)) / (1 + own.end_frame - own.start_frame)
            for own in decoder.seg() or ()
            if own.word[0] not in "<[("
        ]
        return found + [-math.inf] * (len(words) - len(found))
