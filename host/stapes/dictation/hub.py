# pyright: reportMissingImports=false
"""Finds an acoustic model in a folder or in the model hub's cache, and downloads it once."""

from collections.abc import Callable
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id  # pyright: ignore[reportPrivateImportUsage]

from stapes.dictation.alphabet import ENGLISH
from stapes.dictation.model_files import alphabet_of
from stapes.errors import StapesError

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_NEEDED = ("config.json", "vocab.json")
_CARD = "README.md"
_SMALL_FILES = (*_NEEDED, "preprocessor_config.json", "tokenizer_config.json", _CARD)


def model_folder(name: str, tell: Callable[[str], object] = print) -> Path:
    """Return the folder of a model. Only a model that is not yet on this PC needs the network."""
    if Path(name).is_dir():
        return Path(name)
    if Path(name).exists():
        raise StapesError(f"{name} is a file: name the folder that holds the whole model")
    try:
        validate_repo_id(name)
    except ValueError as error:
        raise StapesError(f"there is no folder {name}, and no model can have that name") from error
    for weights in _WEIGHTS:
        found = [hub.try_to_load_from_cache(name, file) for file in (*_NEEDED, weights)]
        if all(isinstance(path, str) for path in found):
            return Path(str(found[0])).parent
    try:
        return _download(name, tell)
    except RepositoryNotFoundError as error:
        raise StapesError(
            f"there is no folder {name}, and the model hub has no public model of that name"
        ) from error
    except StapesError:
        raise
    except Exception as error:  # the hub's client passes on the errors of several HTTP libraries
        raise StapesError(
            f"cannot download {name} ({str(error).strip().partition(chr(10))[0]}): check the name "
            "and the connection, or copy the model's folder from another PC and give it to --model"
        ) from error


def _download(name: str, tell: Callable[[str], object]) -> Path:
    listed = {file.rfilename for file in hub.model_info(name, timeout=30).siblings or []}
    weights = next((file for file in _WEIGHTS if file in listed), None)
    if not weights or not listed >= set(_NEEDED):
        raise StapesError(
            f"{name} is not a model for dictation, which has {', '.join(_NEEDED)} and "
            f"{' or '.join(_WEIGHTS)}"
        )
    size = hub.get_hf_file_metadata(hub.hf_hub_url(name, weights)).size or 0
    tell(
        f"Downloading the acoustic model {name} ({size / 1e6:,.0f} MB) from "
        f"{hub.constants.ENDPOINT} into {hub.constants.HF_HUB_CACHE}. This is needed only once."
    )
    with hub.utils.disable_progress_bars():  # pyright: ignore[reportAttributeAccessIssue]
        for file in listed.intersection(_SMALL_FILES):
            hub.hf_hub_download(name, file)
    # The weights come last, so a download that has them is whole.
    return Path(hub.hf_hub_download(name, weights)).parent


def is_english(folder: Path) -> bool:
    """Go by the language on the model's card or, if it gives none, by the model's letters."""
    try:
        languages = (hub.metadata_load(folder / _CARD) or {}).get("language")
    except Exception:  # the card is missing, or its header is not YAML
        languages = None
    if not languages:
        return set(alphabet_of(folder)[0].letters) - {"-", "'"} == set(ENGLISH) - {"'"}
    listed = languages if isinstance(languages, list) else [languages]
    return all(str(own).lower().partition("-")[0] in ("en", "eng", "english") for own in listed)
