"""Reading ARPA files, with their n-grams in any order."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.arpa_in import FAULTS, ROW, Parsing, arrange
from fastembed._core.keys import KeyTable
from fastembed._core.ngram_trie import MOST_ORDER, Level, Trie
from fastembed.counts.ngram.levels import NO_STARTS, NO_VALUES, NO_WORDS
from fastembed.counts.ngram.settings import MARKERS
from fastembed.storage.paths import Path, name_of
from fastembed.text.decoding import read_utf8
from fastembed.text.lines import whole_lines

COUNT = re.compile(rb"ngram\s+([0-9]{1,20})\s*=\s*([0-9]{1,20})")
MISSING_UNKNOWN = -100  # what KenLM gives <unk> if a file lacks it
MOST_NODES = 2**32 - 3  # of one order, since rows are numbered in 32 bits
PIECES_PER_WORKER = 8
CAUSES = {
    "fields": "expected a log10 probability, {n} word(s) and perhaps a backoff",
    "number": "expected a finite number before {n} word(s), and nothing but a number after",
    "positive": "a log10 probability cannot be above 0",
    "word": "it has a word that is not among the 1-grams",
    "context": "its context, all but the last word, is not among the n-grams",
}


class Part(NamedTuple):
    """One heading, which is a line that starts with a backslash; or whole lines that are none."""

    line: int
    text: bytes
    size: int

    @property
    def heading(self) -> bytes | None:
        return self.text.strip() if self.text.startswith(b"\\") else None


def _parts(pieces: Iterator[bytes]) -> Iterator[Part]:
    line = 1
    for piece in pieces:
        start = 0
        while start < len(piece):
            if piece.startswith(b"\\", start):
                end = piece.index(b"\n", start) + 1
            else:  # looking for one byte is many times quicker
                found = piece.find(b"\\", start)
                end = (0 if found < 0 else piece.find(b"\n\\", found - 1) + 1) or len(piece)
            text = piece[start:end]
            size = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            yield Part(line, text, size)
            line, start = line + size, end
    yield Part(line, b"", 0)


def read_arpa(path: Path, encoding: str, errors: str, workers: int) -> Trie:
    text = read_utf8(path, encoding, errors)
    try:
        return _Reading(name_of(path), _parts(whole_lines(text)), workers).read()
    finally:
        text.close()  # type: ignore[attr-defined]


class _Reading:
    def __init__(self, name: str, parts: Iterator[Part], workers: int) -> None:
        self.name, self.parts, self.workers = name, parts, workers
        self.part = next(parts)

    def fault(self, line: int, cause: str, text: bytes = b"") -> ValueError:
        shown = f": {text.decode(errors='replace').strip()[:80]!r}" if text else ""
        return ValueError(f"{self.name}, line {line}: {cause}{shown}")

    def body(self) -> Iterator[Part]:
        """The parts before the next heading or the end."""
        while self.part.text and self.part.heading is None:
            part, self.part = self.part, next(self.parts)
            yield part

    def body_lines(self) -> Iterator[tuple[int, bytes]]:
        for part in self.body():
            lines = enumerate(part.text.split(b"\n"), part.line)
            yield from ((number, text.strip()) for number, text in lines if text.strip())

    def expect(self, heading: str) -> None:
        if self.part.heading != heading.encode():
            ending = "" if self.part.text else ", but the file ends"
            raise self.fault(self.part.line, f"expected {heading}{ending}", self.part.text)
        self.part = next(self.parts)

    def read(self) -> Trie:
        while self.part.heading != b"\\data\\":  # anything may come before
            if not self.part.text:
                raise ValueError(f"{self.name} is not an ARPA file: no line in it is \\data\\")
            self.part = next(self.parts)
        self.expect("\\data\\")
        sizes = self.sizes()
        keys, trie = KeyTable(), None
        for n, size in enumerate(sizes, 1):
            self.expect(f"\\{n}-grams:")
            first, rows = self.part.line, self.rows(keys, trie, n)
            found = np.count_nonzero(rows["word"] >= 0)
            if found != size:
                cause = f"the {n}-grams end after {found:,}, but the header promises {size:,}"
                raise self.fault(self.part.line, cause)
            trie = self.grown(keys, trie, rows, first, n < len(sizes))
            keys = trie.keys
            del rows
        self.expect("\\end\\")
        for number, text in self.body_lines():
            raise self.fault(number, "nothing may follow \\end\\", text)
        if self.part.text:
            raise self.fault(self.part.line, "nothing may follow \\end\\", self.part.text)
        assert trie is not None
        return trie

    def sizes(self) -> list[int]:
        sizes: list[int] = []
        for number, text in self.body_lines():
            match = COUNT.fullmatch(text)
            if not match or int(match[1]) != len(sizes) + 1:
                raise self.fault(number, f"expected 'ngram {len(sizes) + 1}=COUNT'", text)
            if len(sizes) == MOST_ORDER or int(match[2]) > MOST_NODES:
                limits = f"the limits are order {MOST_ORDER}, and {MOST_NODES:,} n-grams of each"
                raise self.fault(number, limits, text)
            sizes.append(int(match[2]))
        if not sizes:
            raise self.fault(self.part.line, "expected 'ngram 1=COUNT'", self.part.text)
        return sizes

    def rows(self, keys: KeyTable, trie: Trie | None, n: int) -> NDArray[np.void]:
        """One for each line of a section. The header's count is not trusted with memory."""
        body, held = self.body(), bytearray()

        def take() -> list[Part]:
            return list(islice(body, PIECES_PER_WORKER * self.workers))

        parts = take()
        while parts:
            texts = [part.text for part in parts]
            job = Parsing(keys, trie, texts, [part.size for part in parts], self.workers)
            following = job.run(meanwhile=take)
            if len(faulty := np.flatnonzero(job.rows["word"] <= max(FAULTS))):
                row = int(faulty[0])
                cause = CAUSES[FAULTS[job.rows["word"][row]]].format(n=n)
                raise self.fault(parts[0].line + row, cause, b"".join(texts).split(b"\n")[row])
            held += job.rows.data
            if len(held) > MOST_NODES * ROW.itemsize:
                raise self.fault(parts[0].line, f"the limit is {MOST_NODES:,} n-grams of an order")
            parts = following
        return np.frombuffer(held, ROW)

    def grown(
        self, keys: KeyTable, trie: Trie | None, rows: NDArray[np.void], first: int, inner: bool
    ) -> Trie:
        """The trie with one more level, whose rows begin at line `first`."""
        if not inner and len(extra := np.flatnonzero(rows["backoff"])):
            cause = "an n-gram of the highest order has no backoff, so this has a field too many"
            raise self.fault(first + int(extra[0]), cause)
        found = arrange(rows, 1 if trie is None else len(trie.levels[-1].probabilities), inner)
        if isinstance(found, int):
            raise self.fault(first + found, "this n-gram was listed before")
        starts, words, probabilities, backoffs = found
        if trie is None:
            return self.markers_first(keys, probabilities, backoffs)
        *lower, last = trie.levels
        top = Level(words, probabilities, backoffs, NO_STARTS)
        return Trie(keys, [*lower, last._replace(starts=starts), top])

    def markers_first(
        self, keys: KeyTable, probabilities: NDArray[np.float32], backoffs: NDArray[np.float32]
    ) -> Trie:
        unknown, *ends = MARKERS
        for marker in ends:
            if keys.find(marker) < 0:
                raise self.fault(self.part.line, f"the 1-grams end without {marker}")
        if (
            keys.find(unknown) < 0 <= keys.find(unknown.upper())
        ):  # as CMU's and Kaldi's files have it
            unknown = unknown.upper()
        probabilities = np.append(probabilities, np.float32(MISSING_UNKNOWN))
        markers = [keys.add(marker) for marker in (unknown, *ends)]
        order = np.concatenate([markers, np.delete(np.arange(len(keys)), markers)])
        backoffs = np.append(backoffs, np.float32(0))[order] if len(backoffs) else NO_VALUES
        return Trie(keys.take(order), [Level(NO_WORDS, probabilities[order], backoffs, NO_STARTS)])
