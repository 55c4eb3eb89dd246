# pyright: reportMissingImports=false
"""Runs a published CTC acoustic model, which scores every letter in every frame of sound."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open

from stapes.dictation.alphabet import BLANK, FIRST_LETTER, HOP_SAMPLES, Scores
from stapes.dictation.model_files import alphabet_of, settings_of
from stapes.errors import StapesError
from stapes.sound.files import RATE, Samples

# These take the waveform itself, and differ only in their insides.
_FAMILIES = ("wav2vec2", "hubert", "wavlm", "data2vec-audio")
_SHORTEST_SAMPLES = RATE // 10

# Each length of sound has kernels of its own, and by default a thousand sets of them are kept.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


class AcousticModel:
    """The model in a folder that has the layout of the Transformers library.

    No code in the folder is run. Weights in a pickle go through PyTorch's restricted loader, which
    builds nothing but tensors.
    """

    def __init__(self, folder: Path) -> None:
        config = settings_of(folder, "config.json")
        if config.get("model_type") not in _FAMILIES:
            raise StapesError(
                f"{folder} holds a model of the type {config.get('model_type')}: dictation needs "
                f"one for CTC, of the type {', '.join(_FAMILIES)}"
            )
        preprocessor = settings_of(folder, "preprocessor_config.json", needed=False)
        if preprocessor.get("sampling_rate", RATE) != RATE:
            raise StapesError(f"{folder} holds a model that is not for sound at 16 kHz")
        self._normalises = preprocessor.get("do_normalize", True)
        self.alphabet, columns = alphabet_of(folder)
        self.network = _network(folder, config)
        if self.network.config.inputs_to_logits_ratio != HOP_SAMPLES:
            raise StapesError(f"{folder} holds a model whose frames are not 20 ms: use another")
        tokens = range(self.network.config.vocab_size)
        self._columns = torch.tensor([columns.get(token, BLANK) for token in tokens])

    @property
    def identity(self) -> bytes:
        """A digest of some weights, which is the same for any copy of the model on any PC."""
        layers = self.network.lm_head, self.network.base_model.feature_projection.projection
        weights = (layer.weight.bfloat16().float().numpy().tobytes() for layer in layers)
        return hashlib.sha256(b"".join(weights)).digest()

    def scores(self, samples: Samples) -> Scores:
        """Score a stretch of sound in one pass, whose memory grows with its length."""
        with torch.inference_mode():
            return self.merged(self.network(self.waveform(samples)).logits[0]).numpy()

    def waveform(self, samples: Samples) -> torch.Tensor:
        """Return the samples as the network's input."""
        sound = np.pad(samples / 32768, (0, max(0, _SHORTEST_SAMPLES - len(samples))))
        if self._normalises:
            sound = (sound - sound.mean()) / np.sqrt(sound.var() + 1e-7)
        return torch.from_numpy(sound)[None].to(self.network.dtype)

    def merged(self, logits: torch.Tensor) -> torch.Tensor:
        """Turn the logits of the model's own tokens into scores in the alphabet's columns."""
        posteriors = logits.double().softmax(-1)
        empty = posteriors.new_zeros(len(logits), FIRST_LETTER + len(self.alphabet.letters))
        return (empty.index_add(1, self._columns, posteriors) + 1e-300).log().float()


def _network(folder: Path, settings: dict[str, Any]) -> Any:  # noqa: ANN401
    import transformers  # slow to import

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    family = settings["model_type"]
    # Only the settings that give the network its shape are used. Others can name code to run.
    usual = transformers.AutoConfig.for_model(family).to_dict().keys() - {"model_type"}
    shape = {name: settings[name] for name in usual & settings.keys() if name[0] != "_"}
    weights = _weights(folder)
    try:
        config = transformers.AutoConfig.for_model(family, **shape)
        kind: Any = transformers.MODEL_FOR_CTC_MAPPING[type(config)]
        network, report = kind.from_pretrained(
            None, config=config, state_dict=weights, dtype=_precision(), output_loading_info=True
        )
    except Exception as error:  # each check of the settings has an exception of its own
        raise StapesError(
            f"the settings in {folder} are damaged, or do not fit its weights: download or copy "
            "the model again"
        ) from error
    # The library fills missing weights with random ones. Only pretraining uses the mask's.
    if missing := [name for name in report["missing_keys"] if "masked_spec_embed" not in name]:
        raise StapesError(
            f"{folder} lacks the weights {min(missing)}: dictation needs a model that was "
            "fine-tuned for CTC"
        )
    return network.eval().requires_grad_(False)


def _weights(folder: Path) -> dict[str, torch.Tensor]:
    files, pickled = sorted(folder.glob("model*.safetensors")), folder / "pytorch_model.bin"
    if not (files or pickled.is_file()):
        raise StapesError(f"{folder} has no weights, in model.safetensors or {pickled.name}")
    weights = {}
    try:
        if not files:
            return dict(torch.load(pickled, "cpu", weights_only=True))
        for path in files:
            # The file is mapped afresh for each tensor, or it would all stay in memory beside its
            # copy in 16 bits.
            for name in safe_open(path, "pt").keys():  # noqa: SIM118
                weights[name] = safe_open(path, "pt").get_tensor(name).to(_precision(), copy=True)
    except Exception as error:  # a broken pickle can raise anything
        raise StapesError(
            f"the weights in {folder} are damaged, or are a pickle that could run code: download "
            "or copy the model again, or use another"
        ) from error
    return weights


def _precision() -> torch.dtype:
    """16 bits are three times as fast on a processor that has them, and far slower on any other."""
    able = torch.cpu.get_capabilities()
    return torch.bfloat16 if able.get("avx512_bf16") or able.get("amx_bf16") else torch.float32
