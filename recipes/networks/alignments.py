"""What both passes of stage 3 share: aligning each recording, and keeping the alignments."""

import json
import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from recipes.networks.features import Features, Recording
from recipes.stages import Output
from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import SILENCE, STATES, UNKNOWN
from stapes.sound.files import RATE
from stapes.storage import write_whole
from stapes.training.align.forced import Alignment, Sentence
from stapes.training.data.segments import FRAME
from stapes.vocabulary.lexicon import pronunciations

# From a recording to the log-likelihood of each HMM state at each of its frames.
Scorer = Callable[[Recording], NDArray[np.floating]]

_ALIGNMENTS = "alignments.pickle"
# A state's score is its log posterior, less this much of its log prior, plus a bonus.
_PRIOR_WEIGHT, _BONUS_NATS = 0.65, -0.35
_PRIOR_SMOOTHING_FRAMES = 50


def write_alignments(folder: Path, recordings: Sequence[Recording], scorer: Scorer) -> None:
    """Align every recording, and write a summary by which the result can be checked."""
    with threadpool_limits(1):
        alignments = [_aligned(recording, scorer) for recording in recordings]
    write_whole(folder / _ALIGNMENTS, pickle.dumps(alignments))
    by_source = defaultdict(list)
    for recording, alignment in zip(recordings, alignments, strict=True):
        by_source[recording.entry.source].append(alignment)
    summary = {source: _summary(own) for source, own in by_source.items()}
    write_whole(folder / "summary.json", json.dumps(summary, indent=1).encode())


def load_alignments(stage: Output) -> list[Alignment | None]:
    """One for each recording of speech, or None where it could not be aligned."""
    return pickle.loads((stage / _ALIGNMENTS).read_bytes())


def score_offsets(data: Features, alignments: Sequence[Alignment | None]) -> Floats:
    """What turns each state's log posterior into a scaled likelihood, by its prior in reading."""
    counts = np.full(STATES, _PRIOR_SMOOTHING_FRAMES)
    for recording, alignment in zip(data.speech, alignments, strict=True):
        if alignment and recording.entry.group == "reading" and recording.entry.is_trainable:
            counts += np.bincount(alignment.states[alignment.states >= SILENCE], minlength=STATES)
    priors = counts / counts[SILENCE + 1 :].sum()
    return (_BONUS_NATS - _PRIOR_WEIGHT * np.log(priors)).astype(np.float32)


def sentence_hmm(recording: Recording) -> Sentence:
    """The HMM of a transcript. A word that the dictionary lacks may sound like any speech."""
    return Sentence([pronunciations(word) for word in recording.entry.text.split()])


def _aligned(recording: Recording, scorer: Scorer) -> Alignment | None:
    if recording.entry.is_english:
        return sentence_hmm(recording).align(scorer(recording))
    speech = recording.variants[0].speech  # one word, whose phonemes nobody knows
    if not speech.any():
        return None
    first, last = np.flatnonzero(speech)[[0, -1]]
    return Alignment(UNKNOWN * speech.astype(np.int8), np.array([(first, last + 1)], np.int64))


def _summary(alignments: Sequence[Alignment | None]) -> dict[str, float]:
    found = [own.states for own in alignments if own]
    summary: dict[str, float] = {"aligned": len(found), "failed": len(alignments) - len(found)}
    if found:
        states = np.concatenate(found)
        summary["silence_share"] = round(float((states == SILENCE).mean()), 3)
        summary["unknown_share"] = round(float((states == UNKNOWN).mean()), 3)
        # A phoneme begins wherever a first state does, and those have the odd numbers.
        begins = (states > SILENCE) & (states % 2 == 1) & (np.diff(states, prepend=SILENCE) != 0)
        if begins.any():
            frames = (states > SILENCE).sum() / begins.sum()
            summary["mean_phoneme_ms"] = round(float(frames) * 1000 * FRAME / RATE)
    return summary
