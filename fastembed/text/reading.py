"""Driving the compiled splitter over a source, a block at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.split import Splitter, last_break
from fastembed.runtime.progress import Progress
from fastembed.storage.spool import Spool
from fastembed.text.sources import Feed

BLOCK_PER_WORKER = 1 << 20
LARGEST_BLOCK = 1 << 24


class Encoded(NamedTuple):
    """Document d is `ids[offsets[d]:offsets[d + 1]]`. Keys are numbered as they first appear."""

    keys: KeyTable
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]


def encode(feed: Feed, workers: int, progress: Progress, known: KeyTable | None = None) -> Encoded:
    """With `known`, ids are that table's, and all the keys that it lacks share the next id."""
    keys, closed = KeyTable() if known is None else known, known is not None
    ids, offsets = Spool(np.int32), Spool(np.int64)
    offsets.append(np.zeros(1, np.int64))
    if feed.tokenizer is None:
        splitter = Splitter(keys, None, False, workers, closed)
    else:
        splitter = Splitter(
            keys, feed.tokenizer.in_token, feed.tokenizer.lower_ascii, workers, closed
        )

    blocks = _blocks(feed, min(workers * BLOCK_PER_WORKER, LARGEST_BLOCK))
    block = next(blocks, None)
    while block is not None:
        block = splitter.split(block, meanwhile=lambda: next(blocks, None))
        new_ids, ends = splitter.collect(ids.size)
        ids.append(new_ids)
        offsets.append(ends)
        progress.reach(ids.size)
    return Encoded(keys, ids.finish(), offsets.finish())


def _blocks(feed: Feed, size: int) -> Iterator[bytes]:
    """Blocks that end between tokens, though perhaps inside a document."""
    prepare = bytes if feed.tokenizer is None else feed.tokenizer.prepare
    pending: list[bytes] = []
    held = 0
    for piece in feed.pieces:
        held += len(piece)
        if held >= size and (cut := last_break(piece, feed.tokenizer is None)):
            yield prepare(b"".join([*pending, piece[:cut]]))
            pending, held = [piece[cut:]], len(piece) - cut
        else:
            pending.append(piece)
    if held:
        yield prepare(b"".join(pending))
