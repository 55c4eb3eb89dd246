"""Takes down free text on a PC, with a published acoustic model and a trigram language model."""

DEFAULT_MODEL = "facebook/wav2vec2-base-960h"
