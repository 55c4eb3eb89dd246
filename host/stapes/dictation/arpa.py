"""Reads and writes language models in the ARPA text format."""

import gzip
import re
import zlib
from array import array
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path

import numpy as np

from stapes.dictation.trigram import MARKS, NEVER, NO_WORD, WORD_BITS, Order, Trigram, word_ids
from stapes.errors import StapesError
from stapes.storage import FileKind

ARPA = FileKind("an ARPA file", "words.arpa", b"\\data\\\n")
ARPA_GZIP = FileKind("a compressed ARPA file", "words.arpa.gz", b"\x1f\x8b")

_NATS = np.log(10)
_MOST_NGRAMS = 30_000_000
_MOST_LINE_BYTES = 10_000
_MOST_COMMENT_LINES = 1000
_LINES_AT_ONCE = 100_000


def arpa_bytes(model: Trigram, compressed: bool = False) -> bytes:
    content, words = BytesIO(), np.array(model.words, object)
    content.write(ARPA.magic)
    for length, order in enumerate(model.orders, 1):
        content.write(f"ngram {length}={len(order.keys)}\n".encode())
    for length, order in enumerate(model.orders, 1):
        content.write(f"\n\\{length}-grams:\n".encode())
        line = "{:.6f}\t" + " ".join(["{}"] * length) + ("\t{:.6f}\n" if length < 3 else "\n")
        for at in range(0, len(order.keys), _LINES_AT_ONCE):
            part = slice(at, at + _LINES_AT_ONCE)
            scores = np.clip(order.scores[part], NEVER, 0) / _NATS
            grams = (words[ids] for ids in word_ids(order.keys[part], length))
            fields = scores.tolist(), *grams, (order.backoffs[part] / _NATS).tolist()
            content.write("".join(map(line.format, *fields)).encode())
    content.write(b"\n\\end\\\n")
    return gzip.compress(content.getvalue(), 6, mtime=0) if compressed else content.getvalue()


def read_arpa(path: Path, warn: Callable[[str], object] = print) -> Trigram:
    """Read a model, which may be compressed with gzip. Only its first three orders are used."""
    reader = _Reader(path)
    try:
        return reader.model(warn)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise StapesError(f"{path} is damaged or cut short: copy it again") from error
    except OSError as error:
        raise StapesError(f"cannot read {path}: {error.strerror}") from error


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._number = 0
        self._lines = self._read_lines()
        self._line = b""
        self._ids = {mark.encode(): at for at, mark in enumerate(MARKS)}
        self._ids |= {mark.upper(): at for mark, at in self._ids.items()}
        self._words = list(MARKS)

    def model(self, warn: Callable[[str], object]) -> Trigram:
        counts = self._header()
        if len(counts) > 3:
            warn(f"{self._path} has {len(counts)}-grams, and dictation uses it only up to trigrams")
        orders = [self._order(length, count) for length, count in enumerate(counts[:3], 1)]
        self._expect(b"\\4-grams:" if len(counts) > 3 else b"\\end\\")
        none = np.zeros(0, np.float32)
        orders += [Order(np.zeros(0, np.int64), none, none)] * (3 - len(orders))
        if not orders[1].find(orders[2].keys >> WORD_BITS)[1].all():
            raise StapesError(f"{self._path} has a trigram whose first two words are not a bigram")
        scores = np.full(len(self._words), NEVER, np.float32)  # a model may lack any of MARKS
        backoffs = np.zeros_like(scores)
        scores[orders[0].keys], backoffs[orders[0].keys] = orders[0].scores, orders[0].backoffs
        words = self._words
        if "".join(words[len(MARKS) :]).isupper():
            words = [word.lower() for word in words]
        return Trigram(words, (Order(np.arange(len(words)), scores, backoffs), *orders[1:]))

    def _read_lines(self) -> Iterator[bytes]:
        """Yield the lines that are not blank."""
        with self._path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(ARPA_GZIP.magic) else raw
            while line := file.readline(_MOST_LINE_BYTES):
                self._number += 1
                if line := line.strip():
                    yield line

    def _header(self) -> list[int]:
        for _, line in zip(range(_MOST_COMMENT_LINES), self._lines, strict=False):
            if line.removeprefix(b"\xef\xbb\xbf") == b"\\data\\":
                break
        else:
            raise StapesError(
                f"{self._path} is not an ARPA file in UTF-8, since it has no line \\data\\. Give "
                "documents to --text"
            )
        counts: list[int] = []
        while found := re.fullmatch(rb"ngram\s+(\d)\s*=\s*(\d{1,15})", self._next()):
            if int(found[1]) != len(counts) + 1:
                raise self._fault(f"expected the count of {len(counts) + 1}-grams")
            counts.append(int(found[2]))
        if not counts or not counts[0]:
            raise self._fault("expected a count of words, such as ngram 1=5000")
        if sum(counts[:3]) > _MOST_NGRAMS or counts[0] >= NO_WORD // 2:
            raise StapesError(
                f"{self._path} is too large: prune it to {_MOST_NGRAMS:,} n-grams, and to a "
                "million words"
            )
        return counts

    def _order(self, length: int, count: int) -> Order:
        self._expect(b"\\%d-grams:" % length)
        keys, scores, backoffs = array("q"), array("f"), array("f")
        while self._next()[:1] not in (b"\\", b"") and len(keys) <= count:
            score, *fields = self._line.split()
            try:
                backoffs.append(float(fields.pop()) if len(fields) == length + 1 else 0)
                scores.append(float(score))
                if len(fields) != length or not (scores[-1] <= 0 and backoffs[-1] < 99):
                    raise ValueError
                keys.append(self._key(fields))
            except UnicodeDecodeError:
                raise self._fault("not UTF-8 text. Save it again as UTF-8") from None
            except ValueError:
                raise self._fault(
                    f"expected a log probability, {length} word(s), and perhaps a back-off weight"
                ) from None
        if len(keys) != count:
            found = "more" if len(keys) > count else f"only {len(keys):,}"
            raise self._fault(f"the header counts {count:,} {length}-grams, and there are {found}")
        by_key = np.argsort(keys)
        logs = (np.maximum(np.array(own)[by_key] * _NATS, NEVER) for own in (scores, backoffs))
        order = Order(np.array(keys)[by_key], *(own.astype(np.float32) for own in logs))
        if not np.diff(order.keys).all():
            raise StapesError(f"{self._path} lists the same {length}-gram twice")
        return order

    def _key(self, words: list[bytes]) -> int:
        if len(words) == 1 and words[0] not in self._ids:
            self._ids[words[0]] = len(self._words)
            self._words.append(words[0].decode())
        key = 0
        for word in words:
            if word not in self._ids:
                raise self._fault(f'"{word.decode()}" is not among the 1-grams')
            key = key << WORD_BITS | self._ids[word]
        return key

    def _next(self) -> bytes:
        self._line = next(self._lines, b"")
        return self._line

    def _expect(self, line: bytes) -> None:
        if self._line != line:
            raise self._fault(f"expected {line.decode()}")

    def _fault(self, cause: str) -> StapesError:
        where = f"line {self._number}" if self._line else "at its end"
        return StapesError(f"{self._path}, {where}: {cause}")
