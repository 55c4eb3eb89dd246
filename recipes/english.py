"""Builds dictation's general English model: `python -m recipes.english CORPUS BOOKS ADDRESSES`.

BOOKS is a clone of https://github.com/mahlberg-lab/corpora, and ADDRESSES is one of
https://github.com/stdlib-js/datasets-sotu. The text of both is in the public domain.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from stapes.dictation.english import ENGLISH_FILE, encoded
from stapes.dictation.kneser_ney import estimate
from stapes.dictation.mixing import interpolated
from stapes.dictation.text import Text, tokenised
from stapes.dictation.trigram import WORD_BITS, Trigram, suffixes, trigram_keys
from stapes.storage import write_whole

_SHELVES = ("19C", "AAW", "ArTs", "ChiLit", "DNov")
# LibriSpeech's readers read these.
_READ_ALOUD = ("mary", "NorthS", "vanity", "huckleberry", "northanger", "tenant", "alice")
# Any other text is left out if it shares this many runs of words with the corpus's `reading`.
_SHARED_RUNS, _RUN_WORDS = 10, 8
_MODERN_FROM = "1934"
_MODERN_WEIGHT = 0.1
# An n-gram is kept if it adds this many nats to the log likelihood of the text.
_LEAST_GAIN = 4.0


def unread(paths: list[Path], corpus: Path) -> Iterator[str]:
    """Yield the text of each file that nothing in the corpus's `reading` was read from."""
    tables = sorted(corpus.glob("reading/*/transcripts.tsv"))
    spoken = {run for table in tables for run in _runs(table.read_text("utf-8"))}
    for path in paths:
        text = path.read_text("utf-8")
        if path.stem in _READ_ALOUD or len(spoken.intersection(_runs(text))) >= _SHARED_RUNS:
            print(f"left out {path}")
        else:
            yield text


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = re.findall("[a-z']+", text.lower().replace("\u2019", "'"))
    return zip(*(words[at:] for at in range(_RUN_WORDS)), strict=False)


def pruned(text: Text, least_gain: float = _LEAST_GAIN) -> Trigram:
    """Return the text's model without the n-grams that backing off predicts nearly as well."""
    model = estimate(text.words, text.tokens)
    seen = trigram_keys(text.tokens)
    kept = [np.ones(len(text.words), np.bool_)]
    for length in (2, 3):
        order, shorter = model.orders[length - 1], model.orders[length - 2]
        keys, counts = np.unique(suffixes(seen, length), return_counts=True)
        counts = counts[np.searchsorted(keys, order.keys)]
        backed_off = model.scores(suffixes(order.keys, length - 1), length - 1)
        backed_off += shorter.backoffs[shorter.find(order.keys >> WORD_BITS)[0]]
        # One sighting is mostly chance, so it is discounted as it is in the smoothing.
        kept.append((counts - 0.5) * (order.scores - backed_off) >= least_gain)
    trigrams = model.orders[2].keys[kept[2]]
    for pairs in (trigrams >> WORD_BITS, suffixes(trigrams, 2)):
        kept[1][model.orders[1].find(pairs)[0]] = True
    return model.only(kept, text.words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "books", "addresses"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    books = [path for shelf in _SHELVES for path in sorted(args.books.glob(f"{shelf}/*.txt"))]
    addresses = sorted(args.addresses.glob("data/*.txt"))
    if not books or not addresses:
        parser.error("BOOKS or ADDRESSES holds no text: see --help for what they should be")
    recent = [path for path in addresses if path.name >= _MODERN_FROM]
    older = tokenised(unread(books + addresses[: -len(recent)], args.corpus))
    modern = tokenised(unread(recent, args.corpus))
    model = interpolated(pruned(older), pruned(modern), _MODERN_WEIGHT)
    write_whole(ENGLISH_FILE, encoded(model))
    sizes = ", ".join(f"{len(order.keys):,}" for order in model.orders)
    print(f"{older.length:,} older and {modern.length:,} modern words gave {sizes} n-grams")


if __name__ == "__main__":
    main()
