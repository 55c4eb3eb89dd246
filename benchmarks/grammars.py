"""Measures connected speech under grammars, and compares it with PocketSphinx."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import peers
from benchmarks.sounds import sounds
from benchmarks.tables import rows, verdict
from recipes.speech import write_utterances
from recipes.voices import UNHEARD_VOICES
from stapes.acoustic.endings import PAIRS
from stapes.chip.pc import PcChip
from stapes.grammar import Grammar, read_grammar
from stapes.paths import cache_folder
from stapes.report.metrics import Share
from stapes.report.word_errors import Rate, word_errors
from stapes.rom import Rom, load
from stapes.rom.model import RSC164, Budget, Model
from stapes.sound.dataset import transcripts
from stapes.sound.files import Samples, read
from stapes.training.sources import choose
from stapes.training.train import train
from stapes.vocabulary.numbers import cardinal
from stapes.vocabulary.sets import Vocabulary

CONNECTED = Path(__file__).with_name("connected.jsgf")
TIMER = Path(__file__).parent.parent / "examples" / "timer" / "timer.jsgf"

_TIMER_SENTENCES = 200
_LARGER_RAM = 1024
_FLITE_VOICES, _ENDING_TAKES = ("slt", "rms", "kal16"), 3
_OLDEST_CHILD = 12

Hearing = Callable[[Samples], str]


def made(
    grammar: Path | str,
    folders: Sequence[Path] = (),
    budget: Budget = RSC164,
    specialise: bool = False,
) -> Model:
    """Build a grammar's model, adapted to the transcribed recordings in `folders` if any."""
    sources = choose(folders, Vocabulary.of_grammar(str(grammar), "sentence"))
    return train(sources, budget, specialise=specialise).model


def hearing(model: Model) -> Hearing:
    """Return a function that transcribes a clip with this model."""
    chip = PcChip(Rom("grammar", model))
    return lambda clip: " ".join(event.word for event in chip.listen([clip]) if event.word)


def systems(grammar: Path | str, adapted: Model | None = None) -> dict[str, Hearing]:
    """Return the recognisers to compare under a grammar, by name.

    The last two are the best of our models with more RAM, and PocketSphinx.
    """
    models = {"typed, `--quick`": made(grammar), "typed": made(grammar, specialise=True)}
    models |= {"adapted": adapted} if adapted else {}
    larger = made(grammar, budget=Budget(RSC164.rom_bytes, _LARGER_RAM))
    larger = replace(
        adapted or models["typed"], tokens=larger.tokens, links=larger.links, budget=larger.budget
    )
    models[f"{list(models)[-1]}, `--ram {_LARGER_RAM}`"] = larger
    found = {name: hearing(model) for name, model in models.items()}
    return found | {"PocketSphinx": peers.SphinxGrammar(read_grammar(grammar)).hear}


def _shown(rate: Rate) -> str:
    return f"{rate.value:.1%} ({100 * rate.low:.1f} to {100 * rate.high:.1f})"


def timer_sentences(
    grammar: Grammar, voices: Sequence[str], count: int
) -> list[tuple[Samples, dict]]:
    """Synthesise random sentences of the grammar, and return each with its slots."""
    found = []
    for number, sentence in enumerate(grammar.samples(count, seed=1)):
        voice = voices[number % len(voices)]
        (clip,) = write_utterances(cache_folder() / "timer", [sentence.words.lower()], [voice], 1)
        found.append((read(clip.path), sentence.slots))
    return found


def connected(corpus: Path) -> dict[str, object]:
    """Measure word error rates on the digit strings of connected/dev, and on all of it."""
    folder = corpus / "connected" / "dev"
    clips, said, digits = sounds(folder), transcripts(folder), read_grammar("digits")
    strings = [path for path in clips if digits.parse(said[path]) is not None]
    adapted = made(CONNECTED, [corpus / "connected" / "train"], specialise=True)
    tasks = (strings, "digits", load("digits").model), (list(clips), CONNECTED, adapted)
    columns = [
        {
            name: word_errors([said[p] for p in paths], [hear(clips[p]) for p in paths])
            for name, hear in systems(grammar, model).items()
        }
        for paths, grammar, model in tasks
    ]
    leads = [
        own["PocketSphinx"].word_error.value - own["adapted"].word_error.value for own in columns
    ]
    return {
        "errors": rows({n: [_shown(own[n].word_error) for own in columns] for n in columns[0]}),
        "tasks": [own["typed"] for own in columns],
        "against_sphinx": [verdict(lead, "PocketSphinx") for lead in leads],
    }


def _endings(timers: Mapping[str, Hearing]) -> str:
    """The share of tens and teens that are right before the word "minutes"."""
    timer, table = read_grammar(TIMER), {}
    texts = {f"set a timer for {cardinal(n)} minutes": n for pair in PAIRS for n in pair}
    for voice in *UNHEARD_VOICES, *_FLITE_VOICES:
        clips = write_utterances(cache_folder() / "timer", [*texts], [voice], _ENDING_TAKES)
        said = [({"minutes": texts[clip.word]}, read(clip.path)) for clip in clips]
        row = table[f"`{voice}`" + ", never heard" * (voice in UNHEARD_VOICES)] = []
        for hear in timers["typed"], timers["PocketSphinx"]:
            given = [(timer.parse(hear(clip) or "?"), slots) for slots, clip in said]
            row.append(Share.of(own == slots for own, slots in given))
            row.append(Share.of(own not in (None, slots) for own, slots in given))
    return rows(table)


def childrens_digits(corpus: Path) -> dict[Path, str]:
    """The digit strings that children of 12 or under say in learners/dev."""
    folder, digits = corpus / "learners" / "dev", read_grammar("digits")
    labels = json.loads((folder / "labels.json").read_bytes())
    return {
        path: text
        for path, text in transcripts(folder).items()
        if labels[path.relative_to(folder).as_posix()]["age"] <= _OLDEST_CHILD
        and digits.parse(text.lower()) is not None
    }


def _children(corpus: Path) -> dict[str, object]:
    said = childrens_digits(corpus)
    hearings = hearing(load("digits").model), peers.SphinxGrammar(read_grammar("digits")).hear
    errors = [word_errors([*said.values()], [hear(read(p)) for p in said]) for hear in hearings]
    return {"children": errors[0], "children_errors": [_shown(own.word_error) for own in errors]}


def figures(corpus: Path) -> dict[str, object]:
    timer = read_grammar(TIMER)
    sentences = timer_sentences(timer, UNHEARD_VOICES, _TIMER_SENTENCES)
    reading = list(sounds(corpus / "reading" / "dev").values())
    table, rates = {}, {}
    for name, hear in (timers := systems(TIMER)).items():
        right = Share.of(timer.parse(hear(clip) or "?") == slots for clip, slots in sentences)
        # The others are slower, and a quarter of the sentences shows them well enough.
        ignored = Share.of(not hear(c) for c in (reading if name == "typed" else reading[::4]))
        table[name] = [_shown(Rate(right.rate, *right.interval)), str(ignored)]
        rates[name] = right.rate
    return {
        **connected(corpus),
        "timer": rows(table),
        "timer_against_sphinx": verdict(rates["typed"] - rates["PocketSphinx"], "PocketSphinx"),
        "endings": _endings(timers),
        **_children(corpus),
    }
