"""Trains a model as a user would, from words and a folder of chosen recordings."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from stapes.acoustic.checkpoint import Checkpoint
from stapes.sound.dataset import Clip
from stapes.training.sources import choose
from stapes.training.train import Trained, train
from stapes.vocabulary.sets import Vocabulary


def copy_clips(clips: Sequence[Clip], top: Path) -> None:
    """Put each clip into a folder that is named after its word."""
    for clip in clips:
        (top / clip.word).mkdir(parents=True, exist_ok=True)
        shutil.copy(clip.path, top / clip.word)


def of_rule(rule: str, specialise: bool = True) -> Trained:
    """Train a grammar that has one rule."""
    with tempfile.TemporaryDirectory() as top:
        (path := Path(top, "rule.jsgf")).write_text(
            f"#JSGF V1.0;\ngrammar rule;\npublic <rule> = {rule};\n", encoding="utf-8"
        )
        vocabulary = Vocabulary.of_grammar(str(path), "sentence")
        return train(choose(words=vocabulary), specialise=specialise)


def trained(
    words: Sequence[str] | Path,
    clips: Sequence[Clip] = (),
    base: Checkpoint | None = None,
    specialise: bool = True,
) -> Trained:
    with tempfile.TemporaryDirectory() as top:
        copy_clips(clips, Path(top))
        return train(choose([Path(top)] * bool(clips), words), base=base, specialise=specialise)
