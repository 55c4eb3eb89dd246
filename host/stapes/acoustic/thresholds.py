"""The decoder's costs and thresholds that were fitted to one pretrained network.

They belong to its checkpoint, because a network that is trained again scores speech differently.
All are in the engine's units of score, which are quarters of a nat. A *margin* is how far the best
word's score lies above both its rival's and that of the filler, which stands for all other sound.
"""

import math
from dataclasses import dataclass

import numpy as np

from stapes.rom.model import MARGINS, Integers


@dataclass(frozen=True)
class Thresholds:
    # What a path pays for each step of speech that it leaves out, under a word and under a grammar.
    stray_cost: int
    sentence_stray_cost: int
    # The insertion penalty for a word that can repeat, which keeps short ones from being made up.
    word_cost: int
    # The limit on the worst part of a word or phrase, and on that of a sentence.
    word_part: int
    sentence_part: int

    # The least margin that is accepted between pauses: for a typed word, for a word that was
    # fine-tuned on too few recordings to measure on, and for a sentence.
    word: int
    tuned_word: int
    sentence: int
    template: int  # the same for a sentence of a grammar that has a wildcard
    # With its pauses and skips, a phrase of few phonemes is easily found in a short remark. So one
    # of up to `short_phrase_phonemes` needs this margin, which falls to `word` for one of
    # `long_phrase_phonemes` or more.
    short_phrase: int
    short_phrase_phonemes: int
    long_phrase_phonemes: int
    # The same is true of a grammar whose shortest sentence is short.
    short_sentence: int
    short_sentence_phonemes: int
    long_sentence_phonemes: int

    # The margin that other talk gives a keyword about once an hour: a constant for a typed word,
    # what each of its phonemes adds, what being a phrase adds, and that for a fine-tuned word.
    hourly: float
    hourly_per_phoneme: float
    hourly_for_phrase: float
    tuned_hourly: float
    # The rise in margin that makes a keyword's false alarms e times rarer, typed and fine-tuned.
    tail_scale: float
    tuned_tail_scale: float

    # A logistic curve from margin to confidence: a typed word's margin of even odds, and the rise
    # in margin that multiplies the odds by e.
    even_margin: float
    confidence_scale: float

    def between_pauses(self, phonemes: int, is_phrase: bool) -> int:
        """The least margin that a typed word or phrase needs in word mode."""
        lengths = self.short_phrase_phonemes, self.long_phrase_phonemes
        phrase = round(np.interp(phonemes, lengths, (self.short_phrase, self.word)))
        return phrase if is_phrase else self.word

    def of_grammar(self, fewest_phonemes: int) -> int:
        """The least margin that a sentence needs, by the length of its grammar's shortest."""
        lengths = self.short_sentence_phonemes, self.long_sentence_phonemes
        return round(np.interp(fewest_phonemes, lengths, (self.short_sentence, self.sentence)))

    def spotting(self, phonemes: int, is_phrase: bool, alarms_per_hour: float) -> float:
        """The margin that other talk gives a typed keyword this often."""
        hourly = (
            self.hourly + self.hourly_per_phoneme * phonemes + self.hourly_for_phrase * is_phrase
        )
        return hourly - self.tail_scale * math.log(alarms_per_hour)

    def tuned_spotting(self, alarms_per_hour: float) -> float:
        """The margin that other talk gives a fine-tuned keyword this often."""
        return self.tuned_hourly - self.tuned_tail_scale * math.log(alarms_per_hour)

    def confidences(self, threshold: float) -> Integers:
        """A ROM's table of the probability, in 255ths, that an answer with each margin is right.

        The curve is moved to suit words whose `threshold` is not that of a typed word.
        """
        even = self.even_margin + threshold - self.word
        odds_against = np.exp((even - MARGINS) / self.confidence_scale)
        return np.round(255 / (1 + odds_against)).astype(np.int64)
