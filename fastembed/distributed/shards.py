"""Sharing files out among workers, in order, so that each document is read by exactly one."""

import codecs
import errno
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from fastembed.runtime.progress import Report
from fastembed.storage.paths import is_plain, is_url, open_input

# In these, the byte of a line end is never part of another character.
DIVISIBLE = ("utf-8", "ascii", "iso8859", "cp125")
# A reader would drop a U+FEFF at the start of its piece, though it is not at the start of the file.
LINE_END = re.compile(rb"(?:\n|\r(?!\n))(?!\xef\xbb\xbf)")
BLOCK = 1 << 18
COMPRESSION_RATIO = 3


class Piece(NamedTuple):
    name: str
    size: int | None
    """That of the whole file; None for a URL."""
    start: int = 0
    end: int | None = None


def share_out(files: list[str], shards: int, encoding: str) -> list[list[Piece]]:
    """Shards of about equal size, which end to end are the files. Some may be empty."""
    wholes = [Piece(name, None if is_url(name) else os.path.getsize(name)) for name in files]
    sizes = [(p.size or 0) * (1 if is_plain(p.name) else COMPRESSION_RATIO) for p in wholes]
    usual = max(1, sum(sizes) // max(1, sum(p.size is not None for p in wholes)))
    sizes = [usual if p.size is None else size for p, size in zip(wholes, sizes, strict=True)]
    total, before = max(1, sum(sizes)), 0
    marks = [total * k // shards for k in range(1, shards)]
    divisible = codecs.lookup(encoding).name.startswith(DIVISIBLE)
    result: list[list[Piece]] = [[] for _ in range(shards)]
    for whole, size in zip(wholes, sizes, strict=True):
        inside = [mark - before for mark in marks if before < mark < before + size]
        cuts = _cuts(whole.name, size, inside) if divisible and is_plain(whole.name) else []
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            middle = before + (start + (end or size)) / 2
            shard = min(shards - 1, int(middle * shards / total))
            result[shard].append(whole._replace(start=start, end=end))
        before += size
    return result


def _cuts(name: str, size: int, marks: list[int]) -> list[int]:
    """The start of a line at or after each mark, without repeats."""
    cuts = [0]
    for mark in marks:
        if mark > cuts[-1]:
            cuts.append(_line_start(name, mark, size))
    return [cut for cut in cuts[1:] if cut < size]


def _line_start(name: str, mark: int, size: int) -> int:
    with open(name, "rb") as file:
        for start in range(mark - 1, size, BLOCK):
            file.seek(start)
            found = LINE_END.search(file.read(BLOCK + 3))
            if found and found.end() <= BLOCK:
                return start + found.end()
    return size


class PieceStream:
    """A piece as a binary stream, which is open only while it is being read."""

    def __init__(self, piece: Piece, report: Report) -> None:
        self.name = piece.name + (f", counting from byte {piece.start}" if piece.start else "")
        self._blocks = _blocks(piece, report)

    def read(self, size: int = BLOCK) -> bytes:
        """The next block, of any size."""
        return next(self._blocks, b"") if size else b""


def _blocks(piece: Piece, report: Report) -> Iterator[bytes]:
    name, size, start, end = piece
    if size is not None and os.path.getsize(name) != size:
        cause = "The file is changing, or is not the same on every worker"
        raise OSError(errno.ESTALE, cause, name)
    with open_input(name) as stream:
        if start:
            stream.seek(start)
        at = start
        while block := stream.read(BLOCK if end is None else min(BLOCK, end - at)):
            at += len(block)
            report(min(1, (at - start) / ((end or size or 2**63) - start)))
            yield block
