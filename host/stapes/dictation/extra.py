"""Checks that the packages of the extra `dictate` are installed."""

from importlib.util import find_spec

from stapes.errors import StapesError

PACKAGES = ("torch", "transformers", "safetensors", "huggingface_hub")


def require_extra() -> None:
    if not all(map(find_spec, PACKAGES)):
        raise StapesError(
            "dictation is an extra, stapes[dictate], because it needs PyTorch. In a copy of the "
            'repository, run `uv tool install ".[dictate]"` or `pip install ".[dictate]"`'
        )
