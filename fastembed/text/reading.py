"""Driving the compiled splitter over a source, a block at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.merge import Merger
from fastembed._core.split import Splitter, last_break
from fastembed.runtime.progress import Progress
from fastembed.runtime.resources import require_memory
from fastembed.storage.spool import Spool
from fastembed.text.sources import Feed

SLICE = 1 << 17  # bytes, at least; a thread splits a slice at a time
LARGE_TABLE = 1 << 20  # keys
TOO_MANY_KEYS = "replace ids, URLs and numbers by a placeholder, or try tokenize='words'"


class Encoded(NamedTuple):
    """Document d is `ids[offsets[d]:offsets[d + 1]]`. Keys are numbered as they first appear."""

    keys: KeyTable
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]


def encode(feed: Feed, workers: int, progress: Progress, known: KeyTable | None = None) -> Encoded:
    """With `known`, ids are that table's, and all the keys that it lacks share the next id."""
    keys, closed = KeyTable() if known is None else known, known is not None
    if feed.tokenizer is None:
        splitter = Splitter(keys, None, False, workers, closed)
    else:
        splitter = Splitter(
            keys, feed.tokenizer.in_token, feed.tokenizer.lower_ascii, workers, closed
        )

    merger, blocks = Merger(splitter), _blocks(_slices(feed), splitter.capacity)
    with Spool(np.int32) as ids, Spool(np.int64) as offsets:
        offsets.append(np.zeros(1, np.int64))
        block = next(blocks)
        while block:
            block = splitter.split(block, meanwhile=blocks.__next__)
            n_ids, n_ends, growth = merger.survey()
            require_memory(growth, f"going beyond {len(keys):,} distinct tokens", TOO_MANY_KEYS)
            with ids.appending(n_ids) as new_ids, offsets.appending(n_ends) as ends:
                merger.merge(new_ids, ends)
            progress.reach(ids.size)
        if not closed and len(keys) > LARGE_TABLE:
            keys.drop_index()  # most of its memory, and training does not use it
        return Encoded(keys, ids.finish(), offsets.finish())


def _blocks(slices: Iterator[bytes], most: int) -> Iterator[tuple[bytes, ...]]:
    """Small at first, or every thread would meet the common words as new. Empty at the end."""
    size = 2
    while True:
        yield tuple(islice(slices, size))
        size = min(2 * size, most)


def _slices(feed: Feed) -> Iterator[bytes]:
    """Slices that end between tokens, though perhaps inside a document."""
    prepare = bytes if feed.tokenizer is None else feed.tokenizer.prepare
    pending: list[bytes | memoryview] = []
    held, longest = 0, 4 * SLICE
    for piece in (p[i : i + longest] for p in feed.pieces for i in range(0, len(p), longest)):
        held += len(piece)
        if held >= SLICE and (cut := last_break(piece, feed.tokenizer is None)):
            yield prepare(b"".join([*pending, memoryview(piece)[:cut]]))
            pending, held = [piece[cut:]], len(piece) - cut
        else:
            pending.append(piece)
    if held:
        yield prepare(b"".join(pending))
