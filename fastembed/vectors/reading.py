"""Reading word2vec's text and binary formats, GloVe's text, and rows of bare numbers."""

import codecs
import logging
import os
import re
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.parse_vectors import SLACK, Parser
from fastembed.runtime.checks import one_of, optional_whole
from fastembed.runtime.resources import usable_cores, usable_memory
from fastembed.storage.paths import open_input
from fastembed.text.decoding import File, file_name, numbered_lines, read_text
from fastembed.text.tokenizers import to_utf8
from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import Floats
from fastembed.vectors.layout import Layout, flaw_in, layout_of

logger = logging.getLogger(__name__)

BLOCK = 1 << 22  # bytes, which is also the longest row
BUFFERS = 2  # one is parsed while the next is read


@dataclass(frozen=True)
class Spelling:
    """How the bytes of a key become the key."""

    encoding: str = "utf-8"
    errors: str = "strict"
    key_type: type = str

    def __post_init__(self) -> None:
        one_of("key_type", self.key_type, (str, int))
        try:
            "".encode(self.encoding)
            codecs.lookup_error(self.errors)
        except LookupError as error:
            raise ValueError(f"{error}: see encoding= and unicode_errors=") from None

    @property
    def keeps_ascii(self) -> bool:
        return self.key_type is str and codecs.lookup(self.encoding).name == "utf-8"

    def decode(self, text: bytes) -> Key:
        try:
            return self.typed(text.decode(self.encoding, self.errors))
        except UnicodeError:
            raise ValueError(
                f"the key {text[:60]!r} is not valid {self.encoding}: name the file's encoding "
                "with encoding=, or pass unicode_errors='replace' or 'ignore'"
            ) from None

    def typed(self, key: str) -> Key:
        if self.key_type is int and not re.fullmatch("0|-?[1-9][0-9]*", key):
            raise ValueError(f"key_type=int, but the key {key!r:.60} is not a plain integer")
        return int(key) if self.key_type is int else key


class _Blocks:
    """A stream, in buffers that start with what the last one left unused."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.ended = stream, False
        self._buffers = [np.empty(BLOCK + 1 + SLACK, np.uint8) for _ in range(BUFFERS)]

    def next(self, unused: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], int]:
        self._buffers.reverse()
        block, filled = self._buffers[0], len(unused)
        block[:filled] = unused
        while filled < BLOCK and not self.ended:
            got = self._stream.readinto(block[filled:BLOCK].data)
            filled, self.ended = filled + got, not got
        block[filled] = ord("\n")  # for a last line that lacks its own
        return block, filled


class _Recoded:
    """Any text, as a stream of UTF-8 whose lines end in LF."""

    def __init__(self, stream: IO[Any], spelling: Spelling) -> None:
        self._pieces, self._held = read_text(stream, spelling.encoding, spelling.errors), b""

    def readinto(self, room: memoryview) -> int:
        held = self._held or to_utf8(next(self._pieces, ""))
        count = min(len(room), len(held))
        room[:count], self._held = held[:count], held[count:]
        return count


def _needs_recoding(stream: IO[Any], encoding: str) -> bool:
    """A text stream, an encoding such as UTF-16, or lines that end in CR alone."""
    start = stream.peek(1) if hasattr(stream, "peek") else stream.read(0)
    if isinstance(start, str) or "0\n".encode(encoding) != b"0\n":
        return True
    return bool(re.match(rb"[^\r\n\x00]*\r[^\r\n]", start))


def read_vectors(
    file: File,
    spelling: Spelling,
    binary: bool | None = None,
    no_header: bool = False,
    limit: int | None = None,
    keyed: bool = True,
) -> tuple[KeyTable, Floats]:
    """The keys and vectors of the first `limit` rows. A key that repeats keeps its first vector."""
    limit = optional_whole("limit", limit, 0) or 2**62
    with open_input(file) if isinstance(file, str | os.PathLike) else nullcontext(file) as stream:
        if not binary and _needs_recoding(stream, spelling.encoding):
            blocks = _Blocks(_Recoded(stream, spelling))
            spelling = replace(spelling, encoding="utf-8")
        elif isinstance(stream.read(0), str):
            raise ValueError("a binary file must be opened with the mode 'rb'")
        else:
            blocks = _Blocks(stream)
        block, filled = blocks.next(np.empty(0, np.uint8))
        head = block[: filled + blocks.ended].tobytes()
        layout = layout_of(file_name(file), head, binary, no_header, keyed)
        rows = _Rows(file_name(file), layout, spelling, limit)
        rows.line = 1 if layout.binary else 1 + head.count(b"\n", 0, layout.start)
        rows.read(blocks, block[layout.start :], max(0, filled - layout.start))
    return rows.finish()


class _Rows:
    def __init__(self, name: str, layout: Layout, spelling: Spelling, limit: int) -> None:
        self.name, self.layout, self.spelling, self.limit = name, layout, spelling, limit
        # Room that is never written costs nothing, but a header can promise anything.
        room = min(layout.promised or 0, limit, usable_memory() // (16 * layout.size))
        self.keys, self.vectors = KeyTable(), np.empty((room, layout.size), np.float32)
        self.seen = self.kept = 0
        self.line = 1

    def read(self, blocks: _Blocks, block: NDArray[np.uint8], filled: int) -> None:
        size, _, binary, keyed, _ = self.layout
        while filled and self.seen < self.limit:
            is_last = blocks.ended
            most, end = self.limit - self.seen, filled + (is_last and not binary)
            parser = Parser(block, end, size, binary, keyed, most, usable_cores())
            if not parser.used and (is_last or filled == BLOCK):
                raise self._error(0, self._unfinished() if is_last else "it never ends")
            block, filled = self._take(
                parser, block, partial(blocks.next, block[parser.used : filled])
            )

    def _take(
        self, parser: Parser, block: NDArray[np.uint8], read_on: partial[tuple[np.ndarray, int]]
    ) -> tuple[np.ndarray, int]:
        end = self.kept + parser.count
        if end > len(self.vectors):
            self.vectors.resize((end + end // 8, self.layout.size), refcheck=False)
        vectors = self.vectors[self.kept : end]
        flawed, following = parser.parse(vectors, read_on)
        if len(flawed):
            start, _, stop, line = parser.spans[flawed[0]]
            raise self._error(line, flaw_in(block[start:stop].tobytes(), self.layout))
        if self.layout.keyed:
            try:
                is_new = parser.add_keys(self.keys, self.spelling.decode, self.spelling.keeps_ascii)
            except ValueError as error:
                raise self._error(parser.spans[parser.latest_key, 3], str(error)) from None
            if not is_new.all():
                end = len(self.keys)
                vectors[: end - self.kept] = vectors[is_new]
                if self.seen == self.kept:
                    first = self._error(parser.spans[is_new.argmin(), 3], "a key repeats")
                    logger.warning("%s. Each key keeps its first vector", first)
        self.kept, self.seen, self.line = end, self.seen + parser.count, self.line + parser.lines
        return following

    def _error(self, line: int, flaw: str) -> ValueError:
        unit = "entry" if self.layout.binary else "line"
        return ValueError(f"{self.name}, {unit} {self.line + line}: {flaw}")

    def _unfinished(self) -> str:
        return (
            f"the file ends inside it, after {self.seen:,} whole vectors; the header promises "
            f"{self.layout.promised:,} of {self.layout.size} values"
        )

    def finish(self) -> tuple[KeyTable, Floats]:
        promised = self.layout.promised
        if promised is not None and self.seen != min(promised, self.limit):
            count = f"{'at least ' * (self.seen == self.limit)}{self.seen:,}"
            raise ValueError(
                f"{self.name}, line 1: the header promises {promised:,} vectors, but {count} follow"
            )
        self.vectors.resize((self.kept, self.layout.size), refcheck=False)
        return self.keys, self.vectors


def read_counts(file: File, keys: KeyTable, spelling: Spelling) -> NDArray[np.int64]:
    """The count of each key, from lines of a key and a count."""
    counts = np.full(len(keys), -1, np.int64)
    for number, line in numbered_lines(file, spelling.encoding, spelling.errors):
        try:
            key, _, count = line.rstrip(" \t").replace("\t", " ").rpartition(" ")
            if not re.fullmatch("[0-9]{1,18}", count):
                raise ValueError(f"expected a key and a count, not {line!r:.60}")
            row = keys.find(spelling.typed(key.strip(" ")))
        except ValueError as error:
            raise ValueError(f"{file_name(file)}, line {number}: {error}") from None
        if row >= 0:
            counts[row] = int(count)
    if (counts < 0).any():
        raise ValueError(f"{file_name(file)} has no count for {keys[int(counts.argmin())]!r}")
    return counts
