"""Adapts the network for a vocabulary whose words share the base's output units.

A grammar or a long list has too many words to give each its own units. The network learns the
phonemes as that vocabulary says them, from generated sentences and from any recorded ones.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice

import numpy as np

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.endings import PAIRS
from stapes.acoustic.units import SILENCE, UNKNOWN
from stapes.errors import StapesError
from stapes.generator import scripts
from stapes.generator.other_speech import other_speech
from stapes.generator.speech import Generator, Speech
from stapes.grammar import Grammar
from stapes.progress import Progress
from stapes.rom.model import Budget
from stapes.sound.synthetic import number_bank
from stapes.training.align.forced import Sentence
from stapes.training.build.assemble import Draft, grammar_chains
from stapes.training.build.generated_words import HELD_REMARKS, without_words
from stapes.training.build.word_graph import GrammarWords
from stapes.training.data.generated import GeneratedSpeech, segments_of
from stapes.training.data.reader import Others, Reader
from stapes.training.data.segments import SPEEDS, Segment
from stapes.training.data.trials import Trials, trials_of
from stapes.training.finetune.adapt import Labelled, adapt, aligned, batches_for
from stapes.training.sources import Sources
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.numbers import cardinal
from stapes.vocabulary.phonemes import Pronunciation
from stapes.vocabulary.pronounce import Own, Pronounced, Reading, pronounce

_SENTENCES = 2400  # the most different ones that are drawn from a grammar
_UTTERANCES, _HELD_UTTERANCES = 2400, 240  # in all
_OTHER_SENTENCES, _OTHER_REMARKS, _NOISES = 800, 1500, 400
_WRONG_WORDS = 500  # the words that near misses draw on
_NUMBERS_COPIES = 2
_FEW_WORDS, _STRICTER = 30, 7
# Other sound is trained to score lower by this much, for vocabularies of these many words. A large
# one has most of the sounds of English in it, so it would lose its own words too.
_OUTSIDE_NATS = (12, 30), (-3, 0)


def adapt_shared(
    draft: Draft,
    budget: Budget,
    sources: Sources,
    words: Mapping[str, Pronounced],
    generator: Generator | None,
    reader: Reader,
    recorded_others: Others,
    batches: int | None,
    random: np.random.Generator,
    progress: Progress,
    warn: Callable[[str], object],
) -> tuple[Checkpoint, Trials | None]:
    """Adapt to the recorded sentences and, with a `generator`, to the grammars and to `words`.

    The trials are generated speech that the adapted network has not heard.
    """
    # On a loop a word can be made up anywhere, and the sequence loss lowers every word's score to
    # prevent that. A distant speaker's words would then be left out.
    base = draft.base
    known = GrammarWords(own for own in adapted_grammars(sources).values() if own.longest)
    recorded = list(_recorded(base, sources, known, reader, warn))
    if sources.sentences and not recorded:
        raise StapesError("none of the recordings with transcripts can be used")
    noises, generated, trials = reader.noises(sources.noise), [], None
    if generator:
        generated, others, held = _generated(generator, sources, words, known, random, progress)
        generated += [*_numbers(base, known, reader, batches)] * _NUMBERS_COPIES
        trials = trials_of(held, noises, random)
        # Far more real speech outside the vocabulary than in it would teach that real is wrong.
        real = _some(recorded_others.words, len(recorded), random)
        real += _some(recorded_others.talk, len(recorded), random)
        others += map(_unlabelled, real + _some(noises, _NOISES, random) + reader.beeps())
    else:
        others = [_unlabelled(own) for own in reader.any_words()]
    size = len({*words, *(word for own in sources.grammars.values() for word in own.words)})
    outside = float(np.interp(size, *_OUTSIDE_NATS)) * bool(generator)
    count = batches or batches_for(recorded, generated)
    graph = known.graph(grammar_chains(draft, budget), base.thresholds.word_cost)
    with progress("adapting", count) as advance:
        tuned = adapt(
            base, recorded, generated, others, noises, count, random, advance, outside, graph
        )
    return tuned, trials


def adapted_grammars(sources: Sources) -> dict[str, Grammar]:
    """The grammars that the network is adapted to on generated speech, by their sets' names.

    A grammar with a wildcard is not one. Once the network expects its words, it also finds them in
    the free speech around them.
    """
    return {name: own for name, own in sources.grammars.items() if not own.has_wildcard}


def with_stricter_parts(draft: Draft, sources: Sources) -> Draft:
    """Lower the limit on the worst part of each small grammar of phrases that was adapted to.

    The network has learnt to find those phrases in whatever is near them, and a wrong word has few
    rivals to show it up. A grammar with recorded sentences keeps the usual limit.
    """
    small = {
        name
        for name, own in adapted_grammars(sources).items()
        if len(own.words) <= _FEW_WORDS and (own.longest or 0) > 1 and not sources.sentences
    }
    words = [
        replace(w, worst_part=w.worst_part - _STRICTER * (w.name in small)) for w in draft.words
    ]
    return replace(draft, words=words)


def sentences_of(grammar: Grammar, count: int = _SENTENCES) -> list[Reading]:
    """Draw up to `count` different sentences, with the pronunciations of each word."""
    texts = (sentence.words.split() for sentence in grammar.samples(count))
    return [tuple(tuple(grammar.words[word]) for word in text) for text in texts if text]


def _some(
    sounds: Sequence[list[Segment]], most: int, random: np.random.Generator
) -> list[list[Segment]]:
    return [sounds[at] for at in random.permutation(len(sounds))[:most]]


def _unlabelled(variants: Sequence[Segment]) -> Labelled:
    """A sound of which only the voice activity is known."""
    states = np.where(variants[0].speech, UNKNOWN, SILENCE).astype(np.int8)
    return Labelled([*islice(cycle(variants), len(SPEEDS))], states)


def _generated(
    generator: Generator,
    sources: Sources,
    words: Mapping[str, Pronounced],
    known: GrammarWords,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[list[Labelled], list[Labelled], GeneratedSpeech]:
    """Return the vocabulary's utterances, other speech, and more of both to hold out."""
    other, number = other_speech(generator, progress), sources.vocabulary.words.index
    kinds = [
        [(sources.vocabulary.grammar_word(name), sentence) for sentence in sentences_of(grammar)]
        for name, grammar in adapted_grammars(sources).items()
    ]
    kinds += [[(number(w), reading) for w, own in words.items() for reading in own.readings]]
    kinds = [kind for kind in kinds if kind]
    wanted = [one for kind in kinds for one in islice(cycle(kind), _UTTERANCES // len(kinds))]
    labels, readings = zip(*(wanted[at] for at in random.permutation(len(wanted))), strict=True)
    donors = scripts.donors(generator, _WRONG_WORDS, random)
    meant = [scripts.sentence(own, random) for own in readings]
    spoken = [
        scripts.as_people_say(own, random) if sources.grammars and at >= _HELD_UTTERANCES else own
        for at, own in enumerate(meant)
    ]
    spoken += [scripts.wrong_word(own, donors, random) for own in readings[:_HELD_UTTERANCES]]
    with progress("generating the sentences", len(spoken)) as advance:
        said = generator.say(spoken, random, advance)
    said, near_misses = said[: len(readings)], said[len(readings) :]
    ways = {way for g in sources.grammars.values() for own in g.words.values() for way in own}
    unknown = (own for own in other.remarks if ways.isdisjoint(_sounds(own.text)))
    remarks = without_words(unknown, words)

    def varied(spoken: Sequence[Speech], count: int = len(SPEEDS)) -> list[Labelled]:
        return [Labelled(segments_of(generator, s, count, False, random), s.states) for s in spoken]

    def once(spoken: Sequence[Speech]) -> list:
        return [own.variants for own in varied(spoken, 1)]

    held = GeneratedSpeech(
        once(said[:_HELD_UTTERANCES]),
        np.array(labels[:_HELD_UTTERANCES]),
        once(near_misses),
        once(remarks[:HELD_REMARKS]),
        once(without_words(other.held_talk, words)[:_OTHER_SENTENCES]),
    )
    talk = [own.speech for own in other.talk[:_OTHER_SENTENCES]]
    trained = [
        Labelled(variants, known.of_generated(states, [*chain(*script.groups)]))
        for (variants, states), script in zip(
            varied(said[_HELD_UTTERANCES:]), meant[_HELD_UTTERANCES:], strict=True
        )
    ]
    return trained, varied(talk + remarks[HELD_REMARKS:][:_OTHER_REMARKS]), held


def _sounds(text: str) -> list[Pronunciation]:
    return [way for word in text.split() for way in pronunciations(word)]


def _recorded(
    base: Checkpoint,
    sources: Sources,
    known: GrammarWords,
    reader: Reader,
    warn: Callable[[str], object],
) -> Iterator[Labelled]:
    """Align each recorded sentence with its transcript."""
    for path, segments in reader.sentences(list(sources.sentences)):
        words = _words(sources.sentences[path], sources.vocabulary.said)
        if alignment := aligned(base, segments[0], Sentence(words)):
            yield Labelled(segments, known.of_aligned(alignment, words))
        else:
            warn(f"{path} is too short for its transcript. It is left out.")


def _numbers(
    base: Checkpoint, known: GrammarWords, reader: Reader, most: int | None
) -> Iterator[Labelled]:
    """Align the bank's phrases for each -teen and -ty that the grammars must tell apart.

    The generator knows nothing of stress, so it says the two more alike than people do.
    """
    pairs = ([*map(cardinal, pair)] for pair in PAIRS)
    wanted = {w for pair in pairs if all(pronunciations(w)[0] in known for w in pair) for w in pair}
    bank = [own for own in number_bank() if wanted & {*own[0].split()}][:most] if wanted else []
    for (text, _), segments in zip(bank, reader.numbers([own for _, own in bank]), strict=True):
        words = [*map(pronunciations, text.split())]
        if alignment := aligned(base, segments[0], Sentence(words)):
            yield Labelled(segments, known.of_aligned(alignment, words))


def _spoken_words(word: str, own: Own) -> list[Sequence[Pronunciation]]:
    """Return the pronunciations of each spoken word that one written word stands for.

    A letter by itself may be said by its name, or be a word, as "a" is.
    """
    spoken = list(pronounce(word if len(word) > 1 else word.upper(), own).readings[0])
    return [(*spoken[0], *pronunciations(word))] if len(word) == 1 else [*spoken]


def _words(text: str, own: Own) -> list[Sequence[Pronunciation]]:
    """Pronounce a transcript. A word that cannot be read gets an empty list of pronunciations."""
    words = []
    for word in filter(lambda word: any(map(str.isalnum, word)), text.split()):
        try:
            words += _spoken_words(word, own)
        except StapesError:
            words.append(())
    return words
