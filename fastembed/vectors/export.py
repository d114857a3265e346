"""Writing word2vec's text and binary formats, GloVe's text, and rows of bare numbers."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO

import numpy as np

from fastembed._core.format_vectors import Formatter
from fastembed._core.keys import INTEGER_MARK, KeyTable
from fastembed.runtime.resources import usable_cores
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import is_url, name_of, open_input
from fastembed.text.decoding import File
from fastembed.text.tokenizers import to_utf8
from fastembed.vectors.arrays import Floats, Indices
from fastembed.vectors.contents import Contents

BATCH = 1 << 20  # numbers
WHITE_SPACE = b" \t\n\r\v\f"


def write_rows(
    stream: IO[bytes],
    vectors: Floats,
    order: Indices | None = None,
    keys: KeyTable | None = None,
    prefix: bytes = b"",
    binary: bool = False,
) -> None:
    """Parted by spaces, or without keys by tabs. A batch is written while the next is formatted."""
    order = np.arange(len(vectors), dtype=np.int64) if order is None else order
    separator = b"\t" if keys is None else b" "
    jobs = [Formatter(vectors, keys, prefix, separator, binary) for _ in range(2)]
    step, pieces = 1 + BATCH // vectors.shape[1], list[memoryview]()
    for start in range(0, len(order), step):
        jobs.reverse()
        jobs[0].load(order[start : start + step], usable_cores())
        jobs[0].run(meanwhile=partial(_write, stream, pieces))
        if jobs[0].not_finite:
            raise ValueError("vectors hold NaN or infinity, and were not written")
        pieces = jobs[0].pieces()
    _write(stream, pieces)


def _write(stream: IO[bytes], pieces: list[memoryview]) -> None:
    for piece in pieces:
        stream.write(piece)


def check_keys(
    keys: KeyTable, forbidden: bytes, format_name: str, what: str = "white space"
) -> None:
    """Refuse a key that would not be read back as itself."""
    text, offsets = keys.arrays()
    flawed = np.flatnonzero(offsets[1:] == offsets[:-1]).tolist()
    is_flawed = np.isin(text, list(forbidden))
    is_flawed[:-1] |= (text[:-1] == 0xED) & (text[1:] >= 0xA0)  # a lone surrogate
    flawed += (np.searchsorted(offsets, np.flatnonzero(is_flawed)[:1], "right") - 1).tolist()
    if flawed:
        raise ValueError(
            f"{format_name} cannot hold the key {keys[flawed[0]]!r}, which is empty, or has {what} "
            "or half a character: rename it, or use save()"
        )
    if 0 < np.count_nonzero(text == INTEGER_MARK) < len(keys):
        for key in keys.tolist():
            if isinstance(key, int) and keys.find(str(key)) >= 0:
                raise ValueError(f"{format_name} cannot hold the key {key} beside '{key}'")


@contextmanager
def _output(file: File, append: bool) -> Iterator[IO[bytes]]:
    """Appending copies the old file, so that a failure leaves it whole."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    with open_output(file) as stream:
        if append and _exists(file):
            with open_input(file) as old:
                shutil.copyfileobj(old, stream)
        yield stream


def _exists(file: File) -> bool:
    if not isinstance(file, str | os.PathLike):
        return False
    name = name_of(file)
    return is_url(name) or (os.path.isfile(name) and os.path.getsize(name) > 0)


def write_word2vec(
    contents: Contents,
    file: File,
    *,
    counts_file: File | None,
    binary: bool,
    header: int | None,
    prefix: str,
    append: bool,
    counts: np.ndarray | None,
) -> None:
    """`header` is the number of rows to promise, or None for no header. `counts` sort the rows."""
    vectors, keys = contents.matrix(), contents.index.table()
    check_keys(keys, WHITE_SPACE, "the word2vec formats")
    if re.search(rb"\s", to_utf8(prefix)):
        raise ValueError(f"prefix must have no white space, not {prefix!r}")
    if append and header is not None and _exists(file):
        raise ValueError("a second header would spoil the file: append with write_header=False")
    order = None if counts is None else np.argsort(-counts.astype(np.float64), kind="stable")
    with ExitStack() as files:
        if counts_file is not None and counts is not None:
            pairs = zip(keys.tolist(order), counts[order].tolist(), strict=True)
            lines = "".join(f"{prefix}{key} {count}\n" for key, count in pairs)
            files.enter_context(_output(counts_file, append)).write(lines.encode())
        stream = files.enter_context(_output(file, append))
        if header is not None:
            stream.write(b"%d %d\n" % (header, vectors.shape[1]))
        write_rows(stream, vectors, order, keys, prefix.encode(), binary)
