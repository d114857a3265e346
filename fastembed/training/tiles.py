"""Co-occurrences as GloVe trains on them: shuffled, in tiles whose weights fit in cache."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastembed._core.glove import Deal
from fastembed.counts.cells import Cells, Indices
from fastembed.storage.offsets import running_total
from fastembed.storage.paged import Paged
from fastembed.storage.spool import Spool

GROUP_BYTES = 1 << 22  # of weights
USUAL_GROUPS = 32  # enough for 16 threads, so the result is the same for up to that many
LEAST_TILE = 1 << 10  # records; smaller tiles cost more to start than they gain
LARGEST_GROUP = 1 << 16  # words, which a record numbers in 16 bits
DEALT_BYTES = 40  # for each cell of a group while it is dealt, and the next one read
MIXED = 512  # records that are shuffled together


def group_count(cells: Cells, vector_size: int, memory: int, threads: int, blocks: int = 1) -> int:
    """The groups in each of so many blocks of words."""
    for_cache = 8 * (vector_size + 1) * cells.words // GROUP_BYTES
    for_memory = DEALT_BYTES * cells.stored // max(memory // 2, 1 << 26)
    wanted = max(for_cache, for_memory, USUAL_GROUPS, 2 * threads * blocks)
    groups = min(wanted, math.isqrt(cells.stored // LEAST_TILE))
    # An odd number spreads a group's rows over all the sets of a cache.
    return -(-max(groups, -(-cells.words // LARGEST_GROUP)) // blocks) | 1


def groups_at_once(cells: Cells, groups: int, memory: int, threads: int) -> int:
    """How many to deal in one batch: one for each thread, if memory allows."""
    return max(1, min(threads, memory // 2 * groups // (DEALT_BYTES * cells.stored)))


def dealt(
    cells: Cells,
    groups: int,
    chosen: range,
    at_once: int,
    random: np.random.Generator,
    threads: int,
) -> Iterator[Deal]:
    """The tiles of the chosen groups of rows, in batches."""
    height = -(-cells.words // groups)
    rows = np.minimum(np.array(chosen)[:, None] + groups * np.arange(height), cells.words)
    starts, ends = cells.checked().starts[rows], np.append(cells.starts[1:], cells.stored)[rows]
    order, seed = random.permutation(height), int(random.integers(2**63))
    # Where a word's cells are spread over many tiles, those within one may stay close
    # together, and its weights then stay in the nearest cache.
    mixed = MIXED if groups >= USUAL_GROUPS else 1 << 30

    def read(first: int) -> tuple[Indices, Indices, NDArray[np.int32], NDArray[np.float64]]:
        lows, highs = starts[first : first + at_once], ends[first : first + at_once]
        if not (cells.values.on_disk and len(lows)):
            return lows, highs, cells.columns.array, cells.values.array
        places, slices = spans_of(highs - lows), (lows.ravel(), highs.ravel())
        held = cells.columns.gather(*slices), cells.values.gather(*slices)
        return places[..., 0].copy(), places[..., 1].copy(), *held

    held = read(0)
    for first in range(0, len(chosen), at_once):
        job = Deal(*held, order, groups, first, mixed, seed, threads)
        held = job.run(meanwhile=partial(read, first + at_once))
        yield job


def spans_of(sizes: Indices, start: int = 0) -> Indices:
    """The start and end of each of some slices that lie end to end, along a new last axis."""
    ends = start + running_total(sizes.ravel())[1:].reshape(sizes.shape)
    return np.stack([ends - sizes, ends], axis=-1)


class Tiles(NamedTuple):
    records: Paged[np.uint64]
    spans: Indices
    """For word group a and context group b: where tile (a, b) lies, and the one to be mirrored."""

    @classmethod
    def of(
        cls, cells: Cells, groups: int, memory: int, random: np.random.Generator, threads: int
    ) -> Self:
        fits = 8 * cells.stored <= memory // 3
        if fits and not cells.values.on_disk:
            (job,) = dealt(cells, groups, range(groups), groups, random, threads)
            records, sizes = Paged(job.records), [job.sizes]
        else:
            at_once, sizes = groups_at_once(cells, groups, memory, threads), []
            with Spool(np.uint64, memory if fits else 0) as spool:
                for job in dealt(cells, groups, range(groups), at_once, random, threads):
                    spool.append(job.records)
                    sizes.append(job.sizes)
                records = spool.paged()
        spans = spans_of(np.concatenate(sizes))
        return cls(records, np.concatenate([spans, spans.swapaxes(0, 1) * cells.half], axis=2))

    def order(self, random: np.random.Generator) -> tuple[Indices, Indices]:
        """Every pair of groups once, in rounds within which no two share a group; their spans."""
        groups = len(self.spans)
        rows, columns, shifts = (random.permutation(groups) for _ in range(3))
        a = np.tile(rows, groups)
        b = columns[(shifts[:, None] + np.arange(groups)).ravel() % groups]
        return np.stack([a, b], axis=1), self.spans[a, b]
