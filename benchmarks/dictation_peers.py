"""Runs the recognisers and the language model toolkit that dictation is compared with."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.dictation_scoring import HARD, Sentence, errors
from benchmarks.tables import rows
from stapes.dictation.arpa import arpa_bytes
from stapes.dictation.english import general_english
from stapes.sound.files import RATE

_WHISPER = "openai/whisper-base"
# As Whisper's authors advise, a text that repeats itself is decoded again at a higher temperature.
_DECODING = {
    "language": "en",
    "task": "transcribe",
    "temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
    "compression_ratio_threshold": 1.35,
    "logprob_threshold": -1.0,
}


def by_sphinx(sentences: Sequence[Sentence]) -> list[str]:
    decoder, texts = import_module("pocketsphinx").Decoder(loglevel="FATAL"), []
    for own in sentences:
        decoder.start_utt()
        decoder.process_raw(own.samples.tobytes(), full_utt=True)
        decoder.end_utt()
        texts.append(found.hypstr if (found := decoder.hyp()) else "")
    return texts


def by_whisper(sentences: Sequence[Sentence]) -> list[str]:
    transformers = import_module("transformers")
    transformers.set_seed(0)
    processor = transformers.WhisperProcessor.from_pretrained(_WHISPER)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(_WHISPER)
    texts = []
    for own in sentences:
        long = len(own.samples) > 30 * RATE  # Whisper needs its timestamps to go past one window
        inputs = processor(
            own.samples / 32768, sampling_rate=RATE, return_tensors="pt", truncation=not long
        )
        tokens = model.generate(**inputs, **_DECODING, return_timestamps=long)
        texts.append(processor.decode(tokens[0], skip_special_tokens=True))
    return texts


@cache
def _spellings() -> dict[str, str]:
    path = import_module("huggingface_hub").hf_hub_download(_WHISPER, "normalizer.json")
    return json.loads(Path(path).read_bytes())


def table(sentences: Sequence[Sentence], texts: Mapping[str, Sequence[str]]) -> str:
    """Score each recogniser after Whisper's own normaliser, which undoes its numerals and marks."""
    module = import_module("transformers.models.whisper.english_normalizer")
    normal = module.EnglishTextNormalizer(_spellings())

    def rate(heard: Sequence[str], kinds: tuple[bool, ...]) -> float:
        chosen = [at for at, own in enumerate(sentences) if (own.speaker in HARD) in kinds]
        said = [sentences[at]._replace(text=normal(sentences[at].text)) for at in chosen]
        return errors(said, [normal(heard[at]) for at in chosen]).rate

    groups = (False,), (True,), (False, True)
    return rows({name: [rate(own, kinds) for kinds in groups] for name, own in texts.items()})


def perplexities(sentences: Sequence[Sentence]) -> dict[str, object]:
    """Score the transcripts with the general model, and have KenLM do so from its ARPA file."""
    model = general_english()
    said = [own.text.split() for own in sentences]
    written = [
        " ".join(model.words[model.ids[word]] if word in model.ids else word for word in own)
        for own in said
    ]
    with TemporaryDirectory() as folder:
        (path := Path(folder, "english.arpa")).write_bytes(arpa_bytes(model))
        theirs = import_module("kenlm").Model(str(path))
    tokens = sum(len(own) + 1 for own in said)
    return {
        "grams": [len(order.keys) for order in model.orders],
        "unknown": sum(word not in model.ids for own in said for word in own) / sum(map(len, said)),
        "perplexity": model.perplexity(said),
        "kenlm": 10 ** -(sum(map(theirs.score, written)) / tokens),
    }
