"""Stage 6, calibrate: fits the decoder's thresholds, and writes the finished checkpoint.

Typed vocabularies are built as `stapes train` builds them, and the integer engine listens to
speakers whom the network never trained on. `Thresholds` says what each fitted number means.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from recipes.corpus import SOURCES, Corpus
from recipes.networks.alignments import load_alignments
from recipes.networks.export import load_exported
from recipes.networks.features import load_features
from recipes.networks.margins import fit_confidence, fit_false_alarms, least_margin
from recipes.networks.train import load_history
from recipes.stages import Output
from stapes.acoustic.checkpoint import Checkpoint, save_checkpoint
from stapes.acoustic.thresholds import Thresholds
from stapes.errors import StapesError
from stapes.frontend.features import LogEnergies
from stapes.rom.model import PICO, RSC164, Model
from stapes.sound.files import RATE, Samples, read
from stapes.training.build.probe import PROBE_THRESHOLD, Probe, any_part, ended
from stapes.training.data.segments import FRAME
from stapes.training.data.splicing import spliced
from stapes.training.sources import choose
from stapes.training.train import train
from stapes.vocabulary.alike import alike
from stapes.vocabulary.lexicon import phonemes, pronunciations, times_said
from stapes.vocabulary.pronounce import pronounce

Random = np.random.Generator
Change = Callable[[Model], Model]

CHECKPOINT = "checkpoint.npz"
FITTED = (
    *("word", "even_margin", "confidence_scale"),
    *("hourly", "hourly_per_phoneme", "hourly_for_phrase", "tail_scale"),
)

# A word is cut out of a sentence only if it lasts about as long as a command does.
_SHORTEST_WORD_FRAMES = 18
_MOST_CLIPS_PER_WORD = 20
_KEYWORD_PHONEMES = range(4, 13)


@dataclass(frozen=True)
class Calibration:
    vocabularies: int  # how many are tried between pauses
    vocabulary_words: int
    rejected: float  # the share of right answers that the threshold between pauses may reject
    keywords: int  # how many are spotted in running speech. Half of them are phrases.
    given: Mapping[str, float]  # each field of `Thresholds` that is not in FITTED


@dataclass(frozen=True)
class _HeldOut:
    words: dict[str, list[Samples]]  # utterances of single words
    talk: list[tuple[str, LogEnergies]]  # sentences, with their transcripts
    speakers: int
    other_texts: list[str]  # the transcripts of the speakers who are not held out


def calibrate(
    folder: Path,
    corpus: Corpus,
    features: Output,
    aligned: Output,
    trained: Output,
    exported: Output,
    settings: Calibration,
    provenance: Mapping[str, object],
) -> None:
    """Calibrate on the sources that the network trained on, so the others stay unheard."""
    history, parts = load_history(trained), load_exported(exported)
    sources = {source for training in history for source in training["hours"]}
    held, random = _held_out(corpus, features, aligned, sources), np.random.default_rng(0)
    unfitted: dict[str, Any] = dict.fromkeys(FITTED, 1)
    thresholds = Thresholds(**unfitted, **settings.given)  # pyright: ignore[reportArgumentType]
    base = Checkpoint(parts.network, parts.model, parts.offsets, parts.contexts, thresholds, {})

    right, wrong = _word_margins(base, held.words, settings, random, any_part)
    keywords = _keywords(held.other_texts, settings.keywords, random)
    margins, hours = zip(*(_false_alarms(base, own, held.talk) for own in keywords), strict=True)
    lengths = [len(phonemes(keyword)) for keyword in keywords]
    phrases = [" " in keyword for keyword in keywords]
    alarms, residual = fit_false_alarms(margins, hours, lengths, phrases, PROBE_THRESHOLD)
    word = least_margin(right, settings.rejected)
    # What the worst part allows depends on the threshold, so the margins are measured again.
    base = replace(base, thresholds=replace(thresholds, word=word, **alarms))
    right, wrong = _word_margins(base, held.words, settings, random, replace)
    thresholds = replace(base.thresholds, **fit_confidence(right, wrong))

    record = {
        **provenance,
        "key": folder.name,
        "datasets": {name: own.dataset for name, own in SOURCES.items() if name in sources},
        "training": [{**own, "losses": own["losses"][-1]} for own in history],
        "thresholds": {
            "fitted": list(FITTED),
            "given": [name for name in asdict(thresholds) if name not in FITTED],
            "held_out_speakers": held.speakers,
            "right_answers": len(right),
            "wrong_answers": len(wrong),
            "right_answers_rejected": round(float(np.mean(np.less(right, word))), 3),
            "wrong_answers_accepted": round(float(np.mean(np.greater_equal(wrong, word))), 3),
            "keywords": len(keywords),
            "talk_hours": round(max(hours), 3),
            "hourly_residual": residual,
        },
    }
    save_checkpoint(replace(base, thresholds=thresholds, provenance=record), folder / CHECKPOINT)


def _held_out(corpus: Corpus, features: Output, aligned: Output, sources: set[str]) -> _HeldOut:
    words, talk, speakers, other_texts = defaultdict(list), [], set(), []
    pairs = zip(load_features(features).speech, load_alignments(aligned), strict=True)
    for recording, alignment in pairs:
        entry = recording.entry
        if not (alignment and entry.source in sources and entry.is_english and entry.text):
            continue
        if not entry.held_out:
            other_texts += [entry.text] * entry.is_running_speech
            continue
        samples = read(corpus.train_folder(entry.source) / entry.file)
        speakers.add(entry.speaker)
        if not entry.is_running_speech:
            words[entry.text].append(samples)
            continue
        talk.append((entry.text, ended(samples)))
        for word, (start, stop) in zip(entry.text.split(), alignment.words, strict=True):
            if stop - start >= _SHORTEST_WORD_FRAMES and len(word) > 1:
                words[word].append(np.pad(samples[start * FRAME : stop * FRAME], RATE // 4))
    if not talk:
        raise StapesError("no held-out speaker has a transcribed sentence: use a larger corpus")
    known = {word: clips for word, clips in words.items() if pronunciations(word)}
    return _HeldOut(known, talk, len(speakers), other_texts)


def _probe(base: Checkpoint, words: Sequence[str], mode: str, change: Change = replace) -> Probe:
    """The integer engine with a draft of some typed words, in a budget that suits the network."""
    budget = PICO if base.is_large else RSC164
    model = change(train(choose(words=words), budget, base=base, specialise=False).model)
    return Probe(model, model.sets[0], range(len(words)), mode)


def _word_margins(
    base: Checkpoint,
    clips: Mapping[str, Sequence[Samples]],
    settings: Calibration,
    random: Random,
    change: Change,
) -> tuple[list[int], list[int]]:
    """The margins of right and of wrong answers, with as many words outside a vocabulary as in.

    Each clip of a word in the vocabulary is also spliced with one outside, to make a near miss.
    """
    right, wrong = [], []
    for _ in range(settings.vocabularies):
        said = _distinct(clips, 2 * settings.vocabulary_words, random)
        words, probe = dict(enumerate(said[::2])), _probe(base, said[::2], "word", change)
        for word, outside in zip(said[::2], said[1::2], strict=True):
            own, others = (random.permutation(len(clips[w])) for w in (word, outside))
            sounds = [(word, clips[word][at]) for at in own[:_MOST_CLIPS_PER_WORD]]
            other = clips[outside][others[0]]
            sounds += [("", spliced(clip, other, random)) for _, clip in sounds]
            sounds += [("", clips[outside][at]) for at in others[:_MOST_CLIPS_PER_WORD]]
            for text, clip in sounds:
                if answers := [one for one in probe.hear(ended(clip)) if one.best in words]:
                    margin, best = max(answers)
                    (right if words[best] == text else wrong).append(margin)
    return right, wrong


def _distinct(words: Collection[str], count: int, random: Random) -> list[str]:
    """Some of the words, of which no two sound the same."""
    chosen = {}
    for word in random.permutation(sorted(words)).tolist():
        sounds = pronounce(word)
        if all(alike(sounds, other) != "same" for other in chosen.values()):
            chosen[word] = sounds
        if len(chosen) == count:
            return list(chosen)
    raise StapesError(
        f"the held-out speakers say {len(chosen)} different words, and calibration needs {count}: "
        "use a larger corpus"
    )


def _keywords(texts: Sequence[str], count: int, random: Random) -> list[str]:
    """Words and two-word phrases from the transcripts, spread evenly over the lengths."""
    candidates = defaultdict(set)
    for words in map(str.split, texts):
        sizes = [len(ways[0]) if (ways := pronunciations(word)) else 0 for word in words]
        for span in 1, 2:
            for at in range(len(words) - span + 1):
                own, length = words[at : at + span], sum(sizes[at : at + span])
                plain = all(sizes[at : at + span]) and all(w.isalpha() and len(w) > 1 for w in own)
                if plain and length in _KEYWORD_PHONEMES:
                    candidates[length, span].add(" ".join(own))
    piles = [random.permutation(sorted(candidates[kind])).tolist() for kind in sorted(candidates)]
    ranked = [(rank, own) for pile in piles for rank, own in enumerate(pile[:count])]
    return [keyword for _, keyword in sorted(ranked, key=lambda pair: pair[0])[:count]]


def _false_alarms(
    base: Checkpoint, keyword: str, talk: Sequence[tuple[str, LogEnergies]]
) -> tuple[list[int], float]:
    """The margins of a keyword's events in the talk that lacks it, and the hours of that talk."""
    probe = _probe(base, [keyword], "spot")
    # `ended` has added a second of silence to each.
    others = [energies for text, energies in talk if not times_said(text, keyword)]
    margins = [margin for energies in others for margin, _ in probe.hear(energies)]
    return margins, (sum(map(len, others)) * FRAME / RATE - len(others)) / 3600
