"""Trains the generator in a work folder, and replaces the shipped file if it is asked to."""

from collections import Counter
from pathlib import Path

from recipes.command import Options, run_recipe
from recipes.corpus import SOURCES, Corpus
from recipes.generator.aligned import align
from recipes.generator.export import export
from recipes.networks.build import UNHEARD_BASE
from recipes.stages import Stages, Unkeyed
from stapes.frontend.identity import identity
from stapes.generator.speech import GENERATOR

BATCHES = 12000
# The other sources' sentences are spelt words, numbers or a language course's exercises.
_ORDINARY_ENGLISH = ("reading", "books", "volunteers")


def run(
    stages: Stages, corpus: Corpus, batches: int = BATCHES, device: str = "cpu", jobs: int = 1
) -> Path:
    """Run every stage that is not up to date, and return the generator's file.

    It learns from transcribed sentences alone, so it never hears `commands`. Nor has the network
    that aligns them, which lets the benchmarks measure typed words on that part of the corpus.
    """
    from recipes.generator.train import WEIGHTS, train  # which needs PyTorch

    listed = corpus.utterances()
    utterances = [u for u in listed if SOURCES[u.source].kind == "sentences" and u.text]
    utterances = [utterance for utterance in utterances if not utterance.held_out]
    aligned = stages.run(
        "1-align",
        align,
        utterances=utterances,
        aligner=UNHEARD_BASE,
        workers=Unkeyed(jobs),
        depends_on={"filterbank": identity().filterbank},
    )
    speakers = [utterance.speaker for utterance in utterances]
    trained = stages.run(
        "2-train",
        train,
        aligned=aligned,
        speakers=speakers,
        batches=batches,
        device=Unkeyed(device),
    )
    exported = stages.run(
        "3-export",
        export,
        aligned=aligned,
        weights=trained / WEIGHTS,
        texts=[u.text for u in utterances if u.source in _ORDINARY_ENGLISH],
        provenance={"utterances": Counter(u.source for u in utterances), "batches": batches},
    )
    return exported / GENERATOR.name


def _build(options: Options) -> dict[Path, Path]:
    made = run(options.stages, options.corpus, BATCHES, options.device, options.jobs)
    return {made: GENERATOR}


if __name__ == "__main__":
    run_recipe("generator", _build)
