"""Writing sparse matrices row by row, and adding them up within a limit on memory."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastembed._core.tally import RowSums, RunSums
from fastembed.counts.cells import Cells, Indices, cuts_of
from fastembed.runtime.progress import Report
from fastembed.storage.offsets import running_total
from fastembed.storage.paged import Paged
from fastembed.storage.spool import Spool

CHUNK_WORK = 1 << 17  # additions
BATCH_CELLS = 1 << 20  # for each thread


class Runs(ExitStack):
    """Matrices of one shape, one after another, which move to disk past `limit` bytes."""

    def __init__(self, words: int, limit: int) -> None:
        super().__init__()
        self.words, self.count = words, 0
        self._starts = self.enter_context(Spool(np.int64, limit // 7))
        self._columns = self.enter_context(Spool(np.int32, 2 * limit // 7))
        self._values = self.enter_context(Spool(np.float64, 4 * limit // 7))
        self._lengths = np.zeros(words, np.int64)  # of each row, over all runs

    def append(self, columns: NDArray[np.int32], values: NDArray[np.float64]) -> None:
        self._columns.append(columns)
        self._values.append(values)

    def end_run(self, lengths: Indices) -> None:
        self._starts.append(running_total(lengths) + self._lengths.sum())
        self._lengths += lengths
        self.count += 1

    def add_run(
        self,
        job: RowSums,
        most: Indices,
        work: Indices,
        batch: int,
        report: Report,
        load: Callable[[int, int], None] | None = None,
    ) -> None:
        """The rows that `job` makes, `batch` cells at a time.

        Row i has at most most[i] cells and takes work[i] additions. `load` is told each range of
        rows before it is made. One batch is stored while the next is summed.
        """
        room, effort = running_total(most), running_total(work)
        batches = cuts_of(room, batch)
        size = np.diff(room[batches]).max()
        buffers = [(np.empty(size, np.int32), np.empty(size, np.float64)) for _ in range(2)]
        store = partial(self._store, *buffers[0], room[:0], room[:0], 1)
        for number, (first, end) in enumerate(pairwise(batches.tolist())):
            if load is not None:
                load(first, end)
            cuts = first + cuts_of(effort[first : end + 1], CHUNK_WORK)
            if len(cuts) == 2 and effort[end] - effort[first] > CHUNK_WORK:
                cuts = np.append(cuts, end)  # a job of one chunk cannot be interrupted
            firsts = room[cuts[:-1]] - room[first]
            ends = job.prepare(cuts, firsts, *buffers[number % 2])
            job.run(meanwhile=store)
            store = partial(self._store, *buffers[number % 2], firsts, ends, job.threads)
            report(effort[end] / max(1, effort[-1]))
        store()
        self.end_run(job.lengths)

    def _store(
        self, columns: np.ndarray, values: np.ndarray, starts: Indices, ends: Indices, threads: int
    ) -> None:
        self._columns.append_slices(columns, starts, ends, threads)
        self._values.append_slices(values, starts, ends, threads)

    def only(self, half: bool) -> Cells:
        assert self.count == 1
        starts = running_total(self._lengths)
        return Cells(starts, self._columns.paged(), self._values.paged(), half)

    def total(self, half: bool, unit: float, memory: int, threads: int, report: Report) -> Cells:
        """The sum of the runs, divided by `unit`."""
        job = RunSums(self.words, unit, threads)
        stored = self._starts.paged(), self._columns.paged(), self._values.paged()
        load = partial(_load, job, (self.words + 1) * np.arange(self.count), *stored)
        work = self._lengths + self.count  # a row's start in each run is loaded too
        batch = max(batch_cells(memory, threads), 1024 * self.count)
        with Runs(self.words, memory // 2) as result:
            result.add_run(job, work, work, batch, report, load)
            return result.only(half)


def batch_cells(memory: int, threads: int) -> int:
    return min(BATCH_CELLS * threads, memory // 256)


def _load(
    job: RunSums,
    runs: Indices,
    starts: Paged[np.int64],
    columns: Paged[np.int32],
    values: Paged[np.float64],
    first: int,
    end: int,
) -> None:
    places = starts.gather(runs + first, runs + end + 1).reshape(len(runs), -1)
    lows, highs = places[:, 0], places[:, -1]
    shifts = running_total(highs - lows)[:-1] - lows
    job.hold(
        first, places + shifts[:, None], columns.gather(lows, highs), values.gather(lows, highs)
    )
