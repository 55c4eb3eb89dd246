"""Trains the grapheme-to-phoneme (G2P) model on the CMU Pronouncing Dictionary.

Each pronunciation is first aligned with its spelling, so that every grapheme has one label. The
network, which `stapes.vocabulary.g2p` describes, learns those labels and is stored with 8-bit
weights. Two sets of words are kept out of training: the benchmark's, and a validation set. Choose
settings by the validation error, which this recipe prints, and never by the benchmark.
"""

import io
import random
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import torch  # pyright: ignore[reportMissingImports]
from torch import Tensor, nn  # pyright: ignore[reportMissingImports]

from benchmarks.guessing import held_out_words
from stapes.storage import write_whole
from stapes.vocabulary.g2p import ENCODER_LAYERS, G2P, GRAPHEMES, WEIGHTS, grapheme_numbers
from stapes.vocabulary.lexicon import entries, marked, pronunciations
from stapes.vocabulary.phonemes import VOWELS, unstressed

VALIDATION_WORDS = 2000
EPOCHS = 11
BATCH_WORDS = 512
LEARNING_RATE = 0.008
WEIGHT_DECAY = 0.1
DROPOUT = 0.1
EMBEDDING_SIZE = 48
HIDDEN_SIZE = 128

# These are the phonemes that each letter may stand for. Any grapheme may also be silent.
_ANY_VOWEL = ",".join(VOWELS)
_WRITTEN = {
    "a": f"{_ANY_VOWEL},Y AX,W AA",
    "b": "B",
    "c": "K,S,CH,SH,T S",
    "d": "D,T,JH",
    "e": f"{_ANY_VOWEL},Y,Y UW",
    "f": "F,V",
    "g": "G,JH,ZH,F,K",
    "h": "HH",
    "i": f"{_ANY_VOWEL},Y,AY AX",
    "j": "JH,Y,HH,ZH",
    "k": "K",
    "l": "L,AX L,Y",
    "m": "M,AX M,M AX",
    "n": "N,NG,AX N,N Y",
    "o": f"{_ANY_VOWEL},W,W AH",
    "p": "P,F",
    "q": "K",
    "r": "R,ER",
    "s": "S,Z,SH,ZH,IH Z",
    "t": "T,TH,DH,SH,CH,D",
    "u": f"{_ANY_VOWEL},W,Y UW,Y AX,Y UH,Y ER,AX W",
    "v": "V,F",
    "w": "W,V,F",
    "x": "K S,G Z,K SH,Z",
    "y": f"{_ANY_VOWEL},Y",
    "z": "Z,S,ZH,T S",
}
_ALLOWED = {
    letter: {tuple(way.split()) for way in ways.split(",")} for letter, ways in _WRITTEN.items()
}

Example = tuple[str, list[str]]  # a word, and the label of each of its graphemes


def align(graphemes: str, phonemes: list[str]) -> list[str] | None:
    """Give each phoneme, with its stress, to the first grapheme that can stand for it.

    An abbreviation has no such alignment, and so it is not learnt.
    """
    if not graphemes or len(phonemes) > 2 * len(graphemes):
        return None if phonemes else []
    for size in (1, 2, 0):
        if not size or unstressed(phonemes[:size]) in _ALLOWED.get(graphemes[0], ()):
            rest = align(graphemes[1:], phonemes[size:])
            if rest is not None:
                return [" ".join(phonemes[:size]), *rest]
    return None


def examples(held_out: Collection[str]) -> list[Example]:
    """Align every pronunciation of every word that is not held out."""
    found = []
    for key, entry in entries().items():
        word = key.partition("(")[0]  # A second pronunciation is listed as "word(2)".
        usable = word not in held_out and set(word) <= set(GRAPHEMES)
        if usable and (labels := align(word, marked(entry))):
            found.append((word, labels))
    return found


class Network(nn.Module):
    """The form of the model that is trained, in which the decoder is given the true labels."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.start = labels
        self.graphemes = nn.Embedding(len(GRAPHEMES), EMBEDDING_SIZE)
        self.previous = nn.Embedding(labels + 1, EMBEDDING_SIZE)
        self.encoder = nn.LSTM(EMBEDDING_SIZE, HIDDEN_SIZE, ENCODER_LAYERS, bidirectional=True)
        self.decoder = nn.LSTM(2 * HIDDEN_SIZE + EMBEDDING_SIZE, HIDDEN_SIZE)
        self.output = nn.Linear(3 * HIDDEN_SIZE, labels)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, graphemes: Tensor, labels: Tensor) -> Tensor:
        """Return the logits. Both arguments have a column for each word."""
        previous = torch.cat([torch.full_like(labels[:1], self.start), labels[:-1]])
        encoded = self.dropout(self.encoder(self.graphemes(graphemes).bfloat16())[0])
        decoded, _ = self.decoder(torch.cat([encoded, self.previous(previous).bfloat16()], -1))
        return self.output(torch.cat([encoded, decoded], -1))


def batches(aligned: list[Example], labels: list[str]) -> list[Tensor]:
    """Return the batches of all the epochs, each as its graphemes stacked on its labels.

    The words of a batch have the same length, so that none needs padding.
    """
    numbers = {label: number for number, label in enumerate(labels)}
    by_length = defaultdict(list)
    for word, own in aligned:
        by_length[len(word)].append([grapheme_numbers(word), [numbers[x] for x in reversed(own)]])
    groups = [torch.tensor(group).permute(1, 2, 0) for group in by_length.values()]
    found = []
    for _ in range(EPOCHS):
        epoch = []
        for group in groups:
            count = group.shape[2]
            # A length that few words have would make a noisy batch, and is left out.
            if count >= BATCH_WORDS // 8:
                epoch += group[..., torch.randperm(count)].chunk(-(-count // BATCH_WORDS), dim=2)
        found += [epoch[at] for at in torch.randperm(len(epoch))]
    return found


def train(network: Network, steps: list[Tensor]) -> None:
    """Train the LSTMs' matrices with Muon, which needs few epochs, and the rest with AdamW."""
    matrices = [p for name, p in network.named_parameters() if ".weight_" in name]
    others = [p for name, p in network.named_parameters() if ".weight_" not in name]
    optimisers = [
        torch.optim.Muon(
            matrices, LEARNING_RATE, WEIGHT_DECAY, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=WEIGHT_DECAY),
    ]
    losses = []
    for step, (graphemes, labels) in enumerate(steps, 1):
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(graphemes, labels)
        loss = nn.functional.cross_entropy(logits.float().flatten(0, 1), labels.flatten())
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        # The learning rate warms up for 50 steps, and then falls to zero in a straight line.
        rate = LEARNING_RATE * min(step / 50, 1 - step / len(steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        losses.append(loss.item())
        if step % 250 == 0:
            print(f"step {step} of {len(steps)}: loss {np.mean(losses[-250:]):.4f}", flush=True)


def quantize(network: Network) -> dict[str, np.ndarray]:
    """Return each parameter as 8-bit integers, with a scale for each row."""
    stored = {}
    for name, parameter in network.state_dict().items():
        values = parameter.numpy()
        scale = np.abs(values).max(axis=-1, keepdims=True) / 127
        stored[name], stored[f"{name}.scale"] = np.round(values / scale).astype(np.int8), scale
    return stored


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    benchmark = set(held_out_words())
    words = [word for word in entries() if word.isalpha() and word not in benchmark]
    validation = random.Random(1).sample(words, VALIDATION_WORDS)
    aligned = examples(benchmark | set(validation))
    labels = sorted({label for _, own in aligned for label in own})
    network = Network(len(labels))
    train(network, batches(aligned, labels))

    # The file names the benchmark's words, so that a test can tell if the benchmark has drifted.
    stored = quantize(network) | {
        "labels": np.array(labels),
        "held_out": np.array(sorted(benchmark)),
    }
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **stored)
    write_whole(WEIGHTS, file.getvalue())
    model = G2P(stored)
    error = np.mean([model.guess(word) not in pronunciations(word) for word in validation])
    print(f"{error:.1%} of the validation words have a wrong phoneme.")


if __name__ == "__main__":
    main()
