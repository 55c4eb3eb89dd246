"""Every setting of the recipe. No stage imports this module: each is handed its own part."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from recipes.networks.calibrate import Calibration
from recipes.networks.losses import LossWeights
from recipes.networks.sampler import DataMix
from recipes.networks.synthesise import Synthesis
from recipes.networks.train import Training
from recipes.voices import KOKORO_VOICES, TRAINING_VOICES
from stapes.acoustic.tdnn import Shape

_BASE_SHAPE = Shape((2, 2, 2), (336, 352, 344))
_LARGE_SHAPE = Shape((2, 2, 2, 2, 2), (400, 432, 432, 432, 448))  # 76 KB of a budget of 128
_NARROW_SHAPE = Shape((2, 2, 2), (256, 256, 256))  # It leaves 18 KB of ROM for a form's grammars.
_TEACH_SHAPE = Shape((2, 2, 2), (248, 248, 264))  # It is narrower, to leave ROM for templates.

# The shares of the single examples and of the word pairs, first without `commands` and then with.
_SINGLES = {"reading": 53, "volunteers": 25, "learners": 14, "connected": 14}
_SINGLES |= {"others": 2, "bank": 12, "synthetic": 14, "numbers": 20, "arabic": 3, "takes": 5}
_ALL_SINGLES = _SINGLES | {"commands": 27}
# A form has many digits and letters, and is in English.
_NARROW_SINGLES = _ALL_SINGLES | {"connected": 32, "volunteers": 36, "arabic": 1, "takes": 2}
_NARROW_SINGLES |= {"forms": 30, "numbers": 12}
_WORDS = {"arabic": 30, "takes": 30, "reading": 28, "connected": 12}
_ALL_WORDS = _WORDS | {"reading": 18, "commands": 12}
_SPEAKERS = {"arabic": 30, "takes": 25, "commands": 30, "connected": 15}

_ALIGNER_WEIGHTS = LossWeights(voice_activity=0.03, states=0.1, keywords=0, words=0, speakers=0)
_BASE_WEIGHTS = LossWeights(voice_activity=0.03, states=0.1, keywords=2, words=0.5, speakers=0)
_TEACH_WEIGHTS = LossWeights(voice_activity=0.03, states=0.1, keywords=0, words=1.2, speakers=1)
_TEACH_MIX = DataMix(
    28, _ALL_SINGLES | {"arabic": 19, "takes": 56}, 22, _ALL_WORDS | {"tones": 20}, 18, _SPEAKERS
)

# The thresholds that calibration does not fit. They need fine-tuned ROMs or grammars to measure.
_GIVEN_THRESHOLDS = {
    "stray_cost": 8,
    "sentence_stray_cost": 10,
    "word_cost": 20,
    "tuned_word": 0,
    "sentence": 28,
    "template": 64,
    "short_phrase": 52,
    "short_sentence": 50,
    "short_sentence_phonemes": 4,
    "long_sentence_phonemes": 12,
    "word_part": 40,
    "sentence_part": 46,
    "short_phrase_phonemes": 6,
    "long_phrase_phonemes": 8,
    "tuned_hourly": 20,
    "tuned_tail_scale": 4.4,
}


@dataclass(frozen=True)
class Settings:
    """The settings of one run, in the order of the stages."""

    synthesis: Synthesis
    synthetic_noises: int
    flat_start_iterations: int
    flat_start_utterances: int  # in each iteration
    aligner: Training  # the network that makes the final alignments
    unheard: Training  # the base network, before it has heard `commands`
    base: Training  # the same network's further training, on everything
    large: Training  # a larger network, which is grown from that one
    narrow: Training  # a smaller one for forms, which is pruned from it and learns no embedding
    teach: Training
    context_batches: int
    speaker_batches: int
    password_trials: int
    calibration: Calibration
    large_thresholds: Mapping[str, float]  # these replace given ones for the large network


FULL = Settings(
    synthesis=Synthesis(
        TRAINING_VOICES,
        bank_words=None,
        phrases=3000,
        quantities=1000,
        other_numbers=400,
        tone_speakers=40,
        form_voices=(*KOKORO_VOICES, *TRAINING_VOICES),
        form_phrases=1200,
        bank_numbers=None,
    ),
    synthetic_noises=500,
    flat_start_iterations=14,
    flat_start_utterances=400,
    aligner=Training(_BASE_SHAPE, DataMix(64, _SINGLES, 0, {}, 0, {}), _ALIGNER_WEIGHTS, 1200),
    unheard=Training(
        _BASE_SHAPE, DataMix(64, _SINGLES, 8, _WORDS, 0, {}), _BASE_WEIGHTS, 15000, seed=1
    ),
    base=Training(
        _BASE_SHAPE,
        DataMix(64, _ALL_SINGLES, 8, _ALL_WORDS, 0, {}),
        _BASE_WEIGHTS,
        4000,
        peak_rate=0.012,
        seed=2,
    ),
    large=Training(
        _LARGE_SHAPE,
        DataMix(64, _ALL_SINGLES, 6, _ALL_WORDS, 0, {}),
        _BASE_WEIGHTS,
        14000,
        0.015,
        4,
    ),
    narrow=Training(
        _NARROW_SHAPE,
        DataMix(64, _NARROW_SINGLES, 0, {}, 0, {}, noisy=0.9, noise_alone=0.1),
        replace(_BASE_WEIGHTS, voice_activity=0.06, words=0),
        32000,
        0.012,
        5,
    ),
    teach=Training(_TEACH_SHAPE, _TEACH_MIX, _TEACH_WEIGHTS, 10000, seed=3),
    context_batches=1000,
    speaker_batches=500,
    password_trials=300,
    calibration=Calibration(
        vocabularies=80, vocabulary_words=12, rejected=0.05, keywords=54, given=_GIVEN_THRESHOLDS
    ),
    # It scores more sharply, so a right path has deeper dips.
    large_thresholds={"sentence_part": 54},
)
