"""What both passes of stage 3 share: aligning each recording, and keeping the alignments."""

import json
import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from threadpoolctl import threadpool_limits

from recipes.networks.features import Recording
from recipes.stages import Output
from stapes.acoustic.units import SILENCE, UNKNOWN
from stapes.sound.files import RATE
from stapes.storage import write_whole
from stapes.training.align.forced import Alignment, Sentence
from stapes.training.data.segments import FRAME
from stapes.vocabulary.lexicon import pronunciations

# From a recording to the log-likelihood of each HMM state at each of its frames.
Scorer = Callable[[Recording], NDArray[np.floating]]

_ALIGNMENTS = "alignments.pickle"
_SHORTEST_PAUSE_FRAMES = 9  # A shorter gap is taken for a stop's closure.
_PSEUDO_WORD_FRAMES = 16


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


def sentence_hmm(recording: Recording) -> Sentence:
    """The HMM of a transcript. A word that the dictionary lacks may sound like any speech."""
    return Sentence([pronunciations(word) for word in recording.entry.text.split()])


def _aligned(recording: Recording, scorer: Scorer) -> Alignment | None:
    if recording.entry.kind == "untranscribed":
        return _unknown_speech(_voice_activity(scorer(recording)), _PSEUDO_WORD_FRAMES)
    if not recording.entry.is_english:
        speech = recording.variants[0].speech
        return _unknown_speech(speech, len(speech))
    return sentence_hmm(recording).align(scorer(recording))


def _voice_activity(scores: NDArray[np.floating]) -> NDArray[np.bool_]:
    silent = scores.argmax(1) == SILENCE
    return np.logical_not(ndimage.binary_opening(silent, np.ones(_SHORTEST_PAUSE_FRAMES, bool)))


def _unknown_speech(speech: NDArray[np.bool_], word_frames: int) -> Alignment | None:
    """Label speech whose phonemes nobody knows. Runs of `word_frames` stand in for its words."""
    frames = np.flatnonzero(speech)
    runs = [frames[at : at + word_frames] for at in range(0, len(frames), word_frames)]
    spans = np.array([(run[0], run[-1] + 1) for run in runs], np.int64)
    return Alignment(UNKNOWN * speech.astype(np.int8), spans) if runs else None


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
