"""ROMs with grammars whose words are tunes."""

import itertools
from dataclasses import replace

import numpy as np

from stapes.grammar import Grammar, graphs_of
from stapes.rom import Rom
from stapes.vocabulary.sets import Pauses, Set, Vocabulary
from tones import chain, play, tone_rom

LAMP = """public <a> = turn (on | off) {state} [<1-3> {level}]
    | (stop {'<é> "x" *'}) {why} {all=true} | go;"""
BRIEF = Pauses(0.32, 0.32, 0.32)


def sung_rom(grammars, wake=None, pauses=BRIEF):
    """A set for each grammar, and a function from a sentence to its sound.

    Each word is a tune that starts with the one tone that marks it. `wake` is a tune that leads to
    the first grammar.
    """
    grammars = {name: Grammar(text) for name, text in grammars.items()}
    sets = [
        Set(name, {name: "asleep" if wake else name}, grammar=name, pauses=pauses)
        for name in grammars
    ]
    asleep = [Set("asleep", {wake: sets[0].name})] if wake else []
    vocabulary = Vocabulary((*asleep, *sets), "spot" if wake else "word")
    spare = (
        "d" + "".join(notes)
        for notes in itertools.product("abc", repeat=6)
        if all(one != other for one, other in itertools.pairwise(notes))
    )
    words = {word: ways for own in grammars.values() for word, ways in own.words.items()}
    tunes = {way: next(spare) for way in dict.fromkeys(itertools.chain(*words.values()))}
    graphs, symbols = graphs_of(
        vocabulary, grammars, lambda way: chain(tunes[way]) if way else (5,)
    )
    model = tone_rom(["a"]).model
    numbered = vocabulary.numbered([[((chain(wake or "a"),),)]], 5, graphs)
    model = replace(
        model,
        words=tuple(
            replace(model.words[0], name=n, longest_steps=255, worst_part=48)
            for n in vocabulary.words
        ),
        sets=tuple(replace(own, stray_cost=8 * own.sentences) for own in numbered),
        mode=vocabulary.mode,
        symbols=symbols,
        links=20,
        tokens=12,
        # A last unit always scores 0, for wildcards.
        unit_weights=np.pad(model.unit_weights, ((0, 1), (0, 0))),
        unit_bias=np.pad(model.unit_bias, (0, 1)),
    )

    def sing(text):
        """Anything that is no word of a grammar is played as the tune that it spells."""
        return play("".join(tunes[words[w][0]] if w in words else w for w in text.split()))

    return Rom("sung", model), sing
