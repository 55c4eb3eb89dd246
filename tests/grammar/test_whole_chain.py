"""Random grammars, against a plain backtracking reading of them and through the engine."""

import itertools
import random
from dataclasses import replace

import pytest

from stapes.grammar import Grammar, read_sentence
from stapes.grammar.syntax import GrammarError
from stapes.rom.link import link
from stapes.rom.runner import Runner
from stapes.toolchain.source import abi
from sung import sung_rom

WORDS = ["up", "down", "two"]


def random_tree(generator, depth, tags=True):
    kind = generator.choice(
        ["then", "then", "or", "or", "maybe", "more", "set", "keep"][: 6 + 2 * tags]
    )
    if not depth:
        return (
            ("number", generator.choice("xy"))
            if tags and generator.random() < 0.2
            else word(generator)
        )
    if kind == "keep":
        return kind, generator.choice("xy"), random_tree(generator, depth - 1, False)
    first, second = (random_tree(generator, depth - 1, tags) for _ in range(2))
    if kind == "set":
        return kind, (generator.choice("xy"), generator.choice([0, 7, "on", 99999])), first
    return (kind, ("then", word(generator), first)) if kind == "more" else (kind, first, second)


def word(generator):
    return "word", generator.choice(WORDS)


def written(tree):
    match tree:
        case "word", text:
            return text
        case "number", slot:
            return f"<1-2> {{{slot}}}"
        case "keep", slot, inner:
            return f"({written(inner)}) {{{slot}}}"
        case "set", (slot, value), inner:
            return f"({written(inner)}) {{{slot}={value}}}"
        case "more", inner:
            return f"({written(inner)})+"
        case kind, first, second:
            form = {"then": "({} {})", "or": "({} | {})", "maybe": "([{}] {})"}[kind]
            return form.format(written(first), written(second))


def parses(tree, words, at):
    """Where each parse ends and what it gives, with the preferred one first."""
    match tree:
        case "word", text:
            yield from [(at + 1, [])] * (words[at : at + 1] == (text,))
        case "number", slot:
            yield from [(at + 1, [(slot, 2)])] * (words[at : at + 1] == ("two",))
        case "keep", slot, inner:
            yield from ((e, [(slot, " ".join(words[at:e]))]) for e, _ in parses(inner, words, at))
        case "set", pair, inner:
            yield from ((end, [*given, pair]) for end, given in parses(inner, words, at))
        case "or", first, second:
            yield from itertools.chain(parses(first, words, at), parses(second, words, at))
        case "maybe", first, second:
            yield from parses(("or", ("then", first, second), second), words, at)
        case "more", inner:
            yield from parses(("or", ("then", inner, tree), inner), words, at)
        case "then", first, second:
            for middle, given in parses(first, words, at):
                yield from ((end, given + more) for end, more in parses(second, words, middle))


def test_the_automaton_has_the_sentences_of_the_grammar_and_the_slots_of_the_first_parse():
    generator, compared = random.Random(0), 0
    sentences = [words for size in range(1, 6) for words in itertools.product(WORDS, repeat=size)]
    for _ in range(200):
        tree = random_tree(generator, 3)
        try:
            grammar = Grammar(f"public <a> = {written(tree)};")
        except GrammarError as error:
            assert "two meanings" in str(error)
            continue
        for words in sentences:
            whole = [given for end, given in parses(tree, words, 0) if end == len(words)]
            found = grammar.parse(words)
            assert (found is not None) == bool(whole), (written(tree), words)
            if whole:
                wanted = {slot: [v for s, v in whole[0] if s == slot] for slot, _ in whole[0]}
                listed = {s: v if isinstance(v, list) else [v] for s, v in found.items()}
                assert listed == wanted, (written(tree), words)
                compared += bool(wanted)
    assert compared > 500


@pytest.mark.parametrize(
    "bodies",
    [
        ["<0-999999> {n} (up | down) {way}", "<digits>"],
        ["<time> {at} | <yes_no>", "(<1-3> {x} {on=true})+ | (TV | hall light) {what}"],
        ["<date>"],
        ["<amount>", "<spelling>"],
    ],
)
def test_the_engine_gives_each_sentences_words_and_slots(bodies):
    texts = {f"g{n}": f"public <a> = {body};" for n, body in enumerate(bodies)}
    rom, sing = sung_rom(texts)
    linked, symbols = link(replace(rom.model, tokens=80)), rom.symbols
    assert symbols["grammars"] == list(range(len(bodies)))
    for number, (name, text) in enumerate(texts.items()):
        for sentence in Grammar(text).samples(12):
            assert rom.parse([sentence.words.split()])[name] == sentence
            chip = Runner(linked)
            chip.arena[abi.A_ENTER] = number + 1
            samples = sing(f".. {sentence.words} ......")
            while len(samples) and not chip.arena[abi.A_EVENT]:
                samples = samples[chip.enter(samples[:1920]) :]
            assert chip.arena[:2].tolist() == [abi.EVENT_WORD, number]
            assert read_sentence(symbols, chip.arena[abi.A_PAYLOAD :].tobytes())[:2] == sentence
