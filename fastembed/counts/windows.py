"""Counting the pairs of words that share a window.

The corpus is taken in slabs that fit in memory. A slab is indexed by word, and then each row of the
matrix is summed whole, in cache, by one thread. So nothing is hashed, sorted or shared.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, singledispatch
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastembed._core.places import Places
from fastembed._core.tally import WindowSums
from fastembed.counts.cells import Cells, Indices
from fastembed.counts.runs import Runs, batch_cells
from fastembed.runtime.progress import Progress, Report
from fastembed.storage.offsets import running_total
from fastembed.text.corpus import Corpus
from fastembed.text.vocabulary import Vocabulary

LONGEST_SLAB = 1 << 28  # tokens
SHORTEST_PART = 1 << 15  # places of one word
SMALL_DISTANCES = 720_720  # the least multiple of 1 to 16


@dataclass(frozen=True)
class Windows:
    window: int
    weighting: str
    symmetric: bool

    def weights(self, commonest: int) -> tuple[NDArray[np.float64], float]:
        """What each distance adds, and the unit in which that is expressed.

        They are whole numbers whose sums stay below 2^53 in any ordinary corpus. Those sums are
        exact, so they do not depend on where the slabs were cut.
        """
        if self.weighting == "uniform":
            return np.ones(self.window + 1), 1.0
        greatest = 2 * max(1, commonest) * (1 + math.log(self.window)) * SMALL_DISTANCES
        doublings = 0 if self.window <= 16 else max(8, int(53 - math.log2(greatest)))
        unit = float(SMALL_DISTANCES << doublings)
        return np.round(unit / np.arange(self.window + 1).clip(1)), unit


@singledispatch  # a corpus that lies on a cluster registers its own
def count_pairs(
    corpus: Corpus,
    words: Vocabulary,
    windows: Windows,
    memory: int,
    threads: int,
    bar: Progress,
    divided: bool = True,
) -> Cells:
    """Unless `divided`, cells stay in the unit of `windows.weights`, so that they add exactly."""
    _, ids, offsets = corpus.encoded
    rows, tokens = corpus.rows_in(words.table), len(ids)
    weights, unit = windows.weights(words.counts.max())
    unit = unit if divided else 1.0
    token_bytes = 8 + 4 * min(1, len(corpus) / tokens)
    slab = min(LONGEST_SLAB, max(len(words), int(memory / 2 / token_bytes)))
    slabs = -(-tokens // slab)
    widths = np.arange(1, len(words) + 1) if windows.symmetric else len(words)

    def add_slab(runs: Runs, first: int, end: int, report: Report) -> None:
        index = Places(ids, offsets, rows, len(words), windows.window, first, end, threads)
        index.index()
        spans = np.stack([np.arange(len(words)), index.starts[:-1], index.starts[1:]], axis=1)
        sums = partial(
            WindowSums, index, weights=weights, symmetric=windows.symmetric, workers=threads
        )
        job = sums(spans, unit=unit if slabs == 1 else 1)
        work = np.diff(index.starts) * windows.window * (1 + windows.symmetric)
        _share_long_rows(job, partial(sums, unit=1), spans, np.minimum(work, widths), threads)
        runs.add_run(job, np.minimum(work, widths), work, batch_cells(memory, threads), report)

    share = 1 if slabs == 1 else 0.75  # of the bar; the rest is for merging
    with Runs(len(words), memory * 3 // 8 if slabs == 1 else memory // 4) as runs:
        for first, end in pairwise(tokens * k // slabs for k in range(slabs + 1)):
            add_slab(runs, first, end, bar.part(share * first, share * (end - first)))
        if slabs == 1:
            return runs.only(windows.symmetric)
        merging = bar.part(share * tokens, (1 - share) * tokens)
        return runs.total(windows.symmetric, unit, memory, threads, merging)


def _share_long_rows(
    job: WindowSums,
    sums: Callable[[Indices], WindowSums],
    spans: Indices,
    most: Indices,
    threads: int,
) -> None:
    """Sum the commonest words' rows in parts: whole, that of "the" would outlast all the others.

    Row i has at most most[i] cells.
    """
    sizes = spans[:, 2] - spans[:, 1]
    longest = max(SHORTEST_PART, sizes.sum() // (2 * threads))
    counts = np.where(sizes > longest, -(-sizes // longest), 0)
    parts = [
        (row, start, min(start + longest, end))
        for row, first, end in spans[counts > 0].tolist()
        for start in range(first, end, longest)
    ]
    if parts:
        room, early = running_total(np.repeat(most, counts)), sums(np.array(parts, np.int64))
        cells = np.empty(room[-1], np.int32), np.empty(room[-1], np.float64)
        ends = early.prepare(np.arange(len(room), dtype=np.int64), room, *cells)
        early.run()
        job.use_parts(running_total(counts), room, ends, *cells)
