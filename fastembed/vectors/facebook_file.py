"""The parts of Facebook's `.bin`: settings, dictionary, input matrix and output matrix."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from fastembed._core.facebook_words import read_entries
from fastembed.runtime.checks import all_finite, one_of, real, whole
from fastembed.runtime.resources import require_memory
from fastembed.vectors.arrays import Floats, Indices
from fastembed.vectors.contents import LARGEST_VECTOR
from fastembed.vectors.layout import FASTTEXT_FILE

MAGIC, VERSION = 793712314, 12
SIGNATURE, SETTINGS, SIZES, PRUNED, QUANTIZED, SHAPE = "<2i", "<12id", "<3iq", "<q", "<?", "<2q"
LOSSES = {1: "hs", 2: "ns", 3: "softmax", 4: "ova"}
CBOW, SKIP_GRAM, SUPERVISED = 1, 2, 3
PIECE = 1 << 20  # bytes, which are checked while they are in cache; also the longest word


class Header(NamedTuple):
    """In the order of the file, and under fastText's names."""

    dim: int
    ws: int
    epoch: int
    min_count: int
    neg: int
    word_ngrams: int
    loss: int
    model: int
    bucket: int
    minn: int
    maxn: int
    lr_update_rate: int
    t: float

    def check(self) -> None:
        whole("dim", self.dim, 1, LARGEST_VECTOR)
        for name, value in zip(self._fields[:-1], self, strict=False):
            whole(name, value, 0, 2**31 - 1)
        one_of("loss", self.loss, LOSSES)
        one_of("model", self.model, (CBOW, SKIP_GRAM))
        real("t", self.t, 0)


class Reader:
    """Each error is a `ValueError` whose words follow the file's name."""

    def __init__(self, stream: IO[bytes], is_plain: bool) -> None:
        self._stream: Any = stream
        self._length = os.fstat(stream.fileno()).st_size if is_plain and stream.seekable() else None
        start = stream.read(12)
        if not FASTTEXT_FILE.match(start):
            raise ValueError(
                "is not a fastText .bin model. A .vec file, or word2vec's .bin, opens with "
                "KeyedVectors.load_word2vec_format(); the name of a compressed file must say so"
            )
        self._held = io.BytesIO(start)  # what has been read ahead
        self._is_signed = start.startswith(struct.pack("<i", MAGIC))  # not so before April 2017

    def _fill(self, room: memoryview, part: str) -> None:
        filled = self._held.readinto(room)
        while filled < len(room):
            if not (got := self._stream.readinto(room[filled:])):
                raise _cut_short(part)
            filled += got

    def _unpack(self, layout: str, part: str) -> tuple[Any, ...]:
        self._fill(room := memoryview(bytearray(struct.calcsize(layout))), part)
        return struct.unpack(layout, room)

    def header(self) -> Header:
        if self._is_signed and (version := self._unpack(SIGNATURE, "settings")[1]) not in (11, 12):
            raise ValueError(f"has fastText's format version {version}; only 11 and 12 are known")
        header = Header(*self._unpack(SETTINGS, "settings"))
        if header.model == SUPERVISED:
            raise ValueError(
                "is a supervised fastText model (a classifier, perhaps quantized), and only "
                "skip-gram and CBOW models can be read. The .vec file beside it has its words"
            )
        with unreadable():
            header.check()
        return header

    def dictionary(self) -> tuple[bytes, Indices, int]:
        """The words, each followed by a zero byte; their counts; and the tokens of the text."""
        entries, words, labels, n_tokens = self._unpack(SIZES, "dictionary")
        if self._is_signed and self._unpack(PRUNED, "dictionary")[0] >= 0:
            raise ValueError("is a pruned fastText model, which cannot be read: use the full .bin")
        if min(words - 1, labels, n_tokens) < 0 or entries != words + labels:
            raise _damaged(
                f"{entries:,} entries, {words:,} words, {labels:,} labels, {n_tokens:,} tokens"
            )
        if labels:
            raise ValueError(
                f"has {labels:,} labels, as a supervised model does, and cannot be read: train it "
                "on text without __label__ tokens, or read the .vec file beside it"
            )
        text, counts, left = bytearray(), [], words
        while left:
            block = self._held.read() + self._stream.read(PIECE)
            some, their_counts, used = read_entries(block, left)
            if not used:
                raise (
                    _cut_short("dictionary")
                    if len(block) < PIECE
                    else _damaged("a word never ends")
                )
            if their_counts.min() < 0:
                raise _damaged(f"entry {words - left + their_counts.argmin() + 1:,} is not a word")
            text += some
            counts.append(their_counts)
            self._held, left = io.BytesIO(block[used:]), left - len(their_counts)
        return bytes(text), np.concatenate(counts), n_tokens

    def begin_matrix(self, part: str, shape: tuple[int, int]) -> None:
        if self._is_signed and self._unpack(QUANTIZED, part)[0] and part == "input matrix":
            raise ValueError(
                "is a quantized fastText model, which cannot be read: use the full .bin"
            )
        if (found := self._unpack(SHAPE, part)) != shape:
            raise _damaged(f"its {part} has shape {found}, and its settings and words give {shape}")
        self._part, self._size = part, shape[1]
        if self._length is not None:
            self._stream.seek(-len(self._held.read()), os.SEEK_CUR)
            if self._stream.tell() + 4 * shape[0] * shape[1] > self._length:
                raise _cut_short(part)

    def rows(self, count: int) -> Floats:
        """The next rows of the matrix that was begun."""
        require_memory(4 * count * self._size, f"the {self._part}", "read the .vec file instead")
        rows = np.empty((count, self._size), np.float32)
        for start in range(0, rows.size, PIECE // 4):
            piece = rows.reshape(-1)[start : start + PIECE // 4]
            self._fill(piece.view(np.uint8).data, self._part)
            if not all_finite(piece):
                raise _damaged(f"its {self._part} holds NaN or infinity")
        return rows

    def skip_rows(self, count: int) -> None:
        size = 4 * count * self._size
        if self._length is not None:
            self._stream.seek(size, os.SEEK_CUR)
            return
        room = memoryview(bytearray(PIECE))
        for start in range(0, size, PIECE):
            self._fill(room[: size - start], self._part)

    def end(self) -> None:
        if self._held.read(1) or self._stream.read(1):
            raise _damaged("more follows its output matrix")


@contextmanager
def unreadable() -> Iterator[None]:
    """Words an error from elsewhere as the reader's own are."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"cannot be read: {error}") from None


def _damaged(flaw: str) -> ValueError:
    return ValueError(f"is damaged: {flaw}")


def _cut_short(part: str) -> ValueError:
    return ValueError(f"is cut short: it ends inside its {part}. Copy or download it again")


def write_matrix(stream: IO[bytes], *tables: Floats) -> None:
    """Tables of one width, as one matrix."""
    shape = sum(map(len, tables)), tables[0].shape[1]
    stream.write(struct.pack(QUANTIZED, False) + struct.pack(SHAPE, *shape))
    step = 1 + PIECE // (4 * shape[1])
    for table in tables:
        for start in range(0, len(table), step):
            piece = np.ascontiguousarray(table[start : start + step], "<f4")
            if not all_finite(piece):
                raise ValueError("the weights hold NaN or infinity, and were not written")
            stream.write(piece.reshape(-1).view(np.uint8).data)
