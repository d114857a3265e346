"""Co-occurrences as GloVe trains on them: shuffled, in tiles whose weights fit in cache."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.glove import Deal
from fastembed.counts.cells import Cells, Indices, cuts_of, running_total
from fastembed.storage.paged import Paged
from fastembed.storage.spool import Spool

GROUP_BYTES = 1 << 22  # of weights
USUAL_GROUPS = 32  # enough for 16 threads, so the result is the same for up to that many
LEAST_TILE = 1 << 10  # records; smaller tiles cost more to start than they gain
LARGEST_GROUP = 1 << 16  # words, which a record numbers in 16 bits
DEALT_BYTES = 20  # for each cell of a group while it is dealt
MIXED = 512  # records that are shuffled together
LEAST_BATCH, LARGEST_BATCH = 1 << 12, 1 << 21  # records read from disk at once


class Batch(NamedTuple):
    """What `Train` takes."""

    records: NDArray[np.uint64]
    pairs: Indices
    spans: Indices


def group_count(cells: Cells, vector_size: int, memory: int, threads: int) -> int:
    for_cache = 8 * (vector_size + 1) * cells.words // GROUP_BYTES
    for_memory = DEALT_BYTES * cells.stored // max(memory // 4, 1 << 25)
    wanted = max(for_cache, for_memory, USUAL_GROUPS, 2 * threads)
    groups = min(wanted, math.isqrt(cells.stored // LEAST_TILE))
    # An odd number spreads a group's rows over all the sets of a cache.
    return max(groups, -(-cells.words // LARGEST_GROUP)) | 1


class Tiles:
    def __init__(
        self, cells: Cells, groups: int, memory: int, random: np.random.Generator, threads: int
    ) -> None:
        self.groups, self._half = groups, cells.half
        self._batch = max(LEAST_BATCH, min(LARGEST_BATCH, memory // 128))
        height = -(-cells.words // groups)
        rows = np.minimum(np.arange(groups)[:, None] + groups * np.arange(height), cells.words)
        starts, ends = cells.checked().starts[rows], np.append(cells.starts[1:], cells.stored)[rows]
        order, seed = random.permutation(height), int(random.integers(2**63))
        # Where a word's cells are spread over many tiles, those within one may stay close
        # together, and its weights then stay in the nearest cache.
        mixed = MIXED if groups >= USUAL_GROUPS else 1 << 30

        def deal(first: int, end: int) -> Deal:
            held = _rows(cells, starts[first:end], ends[first:end])
            job = Deal(*held, order, groups, first, mixed, seed, threads)
            job.run()
            return job

        fits = 8 * cells.stored <= memory // 3
        if fits and not cells.values.on_disk:
            job = deal(0, groups)
            self._records, sizes = Paged(job.records), [job.sizes]
        else:
            cuts, sizes = cuts_of(running_total((ends - starts).sum(axis=1)), self._batch), []
            with Spool(np.uint64, memory if fits else 0) as spool:
                for first, end in pairwise(cuts.tolist()):
                    job = deal(first, end)
                    spool.append(job.records)
                    sizes.append(job.sizes)
                self._records = spool.paged()
        self._starts = running_total(np.concatenate(sizes).ravel())

    def epoch(self, random: np.random.Generator) -> Iterator[Batch]:
        """Every pair of groups once, in rounds within which no two pairs share a group."""
        rows, columns, shifts = (random.permutation(self.groups) for _ in range(3))
        a = np.tile(rows, self.groups)
        b = columns[(shifts[:, None] + np.arange(self.groups)).ravel() % self.groups]
        tiles = np.stack([a * self.groups + b, b * self.groups + a], axis=1)
        starts, ends = self._starts[tiles], self._starts[tiles + 1]
        if not self._half:
            ends[:, 1] = starts[:, 1]
        pairs = np.stack([a, b], axis=1)
        if not self._records.on_disk:
            yield Batch(self._records.array, pairs, _spans(starts, ends))
            return
        cuts = cuts_of(running_total((ends - starts).sum(axis=1)), self._batch)
        for first, end in pairwise(cuts):
            lows, highs = starts[first:end], ends[first:end]
            records = self._records.gather(lows.ravel(), highs.ravel())
            yield Batch(records, pairs[first:end], _spans(*_packed(lows, highs)))


def _spans(starts: Indices, ends: Indices) -> Indices:
    return np.stack([starts, ends], axis=2).reshape(-1, 4)


def _packed(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Where slices lie once they are gathered."""
    places = running_total((ends - starts).ravel())
    return places[:-1].reshape(starts.shape), places[1:].reshape(starts.shape)


def _rows(
    cells: Cells, starts: Indices, ends: Indices
) -> tuple[Indices, Indices, NDArray[np.int32], NDArray[np.float64]]:
    if not cells.values.on_disk:
        return starts, ends, cells.columns.array, cells.values.array
    slices = starts.ravel(), ends.ravel()
    return *_packed(starts, ends), cells.columns.gather(*slices), cells.values.gather(*slices)
