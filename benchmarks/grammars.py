"""Connected speech under grammars, beside PocketSphinx: `python -m benchmarks.grammars CORPUS`."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import peers
from benchmarks.sounds import sounds
from recipes.speech import write_sayings
from recipes.voices import UNHEARD_VOICES
from stapes.chip.pc import PcChip
from stapes.engine.model import RSC164, Budget, Model
from stapes.grammar import Grammar, read_grammar
from stapes.paths import cache_folder
from stapes.report.budget import measure
from stapes.report.metrics import Share
from stapes.report.word_errors import word_errors
from stapes.rom import Rom, load
from stapes.sound.dataset import transcripts
from stapes.sound.files import Samples, read
from stapes.training.sources import choose
from stapes.training.train import train
from stapes.vocabulary.sets import Vocabulary

CONNECTED = Path(__file__).with_name("connected.jsgf")
TIMER = Path(__file__).parent.parent / "examples" / "timer" / "timer.jsgf"

_TIMER_SENTENCES = 200
_LARGER_RAM = (1024, 4096)

Hearing = Callable[[Samples], str]


def made(grammar: Path | str, folders: Sequence[Path] = (), ram: int = RSC164.ram_bytes) -> Model:
    sources = choose(folders, Vocabulary.of_grammar(str(grammar), "sentence"))
    return train(sources, Budget(RSC164.rom_bytes, ram)).model


def hearing(model: Model) -> Hearing:
    chip = PcChip(Rom("grammar", model))
    return lambda clip: " ".join(event.word for event in chip.listen([clip]) if event.word)


def systems(grammar: Path | str, adapted: Model | None = None) -> dict[str, Hearing]:
    """The best model at each size of RAM, and the others at the budget's."""
    models = {"typed": made(grammar)} | ({"adapted": adapted} if adapted else {})
    for ram in _LARGER_RAM:
        wide = made(grammar, ram=ram)
        wide = replace(adapted or wide, tokens=wide.tokens, links=wide.links, budget=wide.budget)
        used = measure(Rom("wide", wide))
        models[f"{used.ram_bytes} of {ram} bytes, load {used.worst_frame_load:.2f}"] = wide
    found = {f"{name}, {model.tokens} paths": hearing(model) for name, model in models.items()}
    return found | {"PocketSphinx": peers.SphinxGrammar(read_grammar(grammar)).hear}


def error_rates(hear: Hearing, clips: Mapping[Path, Samples], said: Mapping[Path, str]) -> str:
    errors = word_errors([said[path] for path in clips], list(map(hear, clips.values())))
    rates = (
        "{:.1%} ({:.1%} to {:.1%})".format(*r) for r in (errors.word_error, errors.sentence_error)
    )
    return "words {}, sentences {}".format(*rates) + f"; {errors.edits} of {errors.words}"


def timer_sentences(
    grammar: Grammar, voices: Sequence[str], count: int
) -> list[tuple[Samples, dict]]:
    found = []
    for number, sentence in enumerate(grammar.samples(count, seed=1)):
        voice = voices[number % len(voices)]
        (clip,) = write_sayings(cache_folder() / "timer", [sentence.words.lower()], [voice], 1)
        found.append((read(clip.path), sentence.slots))
    return found


def main(corpus: Path) -> None:
    folder = corpus / "connected" / "dev"
    clips, said, digits = sounds(folder), transcripts(folder), read_grammar("digits")
    strings = {path: clip for path, clip in clips.items() if digits.parse(said[path]) is not None}
    print(f"{len(strings)} digit strings")
    for name, hear in systems("digits", load("digits").model).items():
        print(f"  {name}: {error_rates(hear, strings, said)}", flush=True)
    print(f"all {len(clips)} sentences")
    for name, hear in systems(CONNECTED, made(CONNECTED, [corpus / "connected" / "train"])).items():
        print(f"  {name}: {error_rates(hear, clips, said)}", flush=True)

    timer = read_grammar(TIMER)
    sentences = timer_sentences(timer, UNHEARD_VOICES, _TIMER_SENTENCES)
    reading = list(sounds(corpus / "reading" / "dev").values())
    print("the timer")
    for name, hear in systems(TIMER).items():
        right = Share.of(timer.parse(hear(clip) or "?") == slots for clip, slots in sentences)
        # The others are slower, and a quarter of the sentences shows them well enough.
        talk = reading if name.startswith("typed") else reading[::4]
        print(
            f"  {name}: slots {right}, no match {Share.of(not hear(c) for c in talk)}", flush=True
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
