"""Reads the settings and the letters in an acoustic model's folder."""

import json
from pathlib import Path
from typing import Any

from stapes.dictation.alphabet import SPACE, Alphabet
from stapes.errors import StapesError


def settings_of(folder: Path, name: str, needed: bool = True) -> dict[str, Any]:
    try:
        settings = json.loads((folder / name).read_bytes())
    except FileNotFoundError as error:
        if not needed:
            return {}
        raise StapesError(
            f"{folder} has no {name}: dictation needs a model that was fine-tuned for CTC"
        ) from error
    except ValueError:
        settings = None
    if not isinstance(settings, dict):
        raise StapesError(f"{folder / name} is damaged: download or copy the model again")
    return settings


def alphabet_of(folder: Path) -> tuple[Alphabet, dict[int, int]]:
    """Return the model's letters, and the column of each token that does not count as a blank."""
    tokens = settings_of(folder, "vocab.json")
    tokenizer = settings_of(folder, "tokenizer_config.json", needed=False)
    spaces = ("|", " ", tokenizer.get("word_delimiter_token"))
    # Tokens such as <pad> and [UNK] are never written. Publishers differ on which is the blank.
    written = {name: at for name, at in tokens.items() if name[:1] + name[-1:] not in ("<>", "[]")}
    spelling = {name: name.lower()[:1] for name in written if name not in spaces}
    if not spelling or any(len(name) != 1 or type(written[name]) is not int for name in spelling):
        raise StapesError(f"{folder} holds a model that does not write single letters: use another")
    alphabet = Alphabet("".join(sorted(set(spelling.values()))))
    return alphabet, {
        at: alphabet.columns(spelling[name])[0] if name in spelling else SPACE
        for name, at in written.items()
    }
