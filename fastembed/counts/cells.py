"""The cells of a square matrix of counts, by rows, in memory or on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastembed._core.cells import Unfold, add_totals
from fastembed.runtime.checks import flag
from fastembed.runtime.resources import require_memory
from fastembed.storage.model_file import State
from fastembed.storage.paged import Paged
from fastembed.storage.saved import stored_array

Indices = NDArray[np.int64]
Block = tuple[int, Indices, NDArray[np.int32], NDArray[np.float64]]

BLOCK_CELLS = 1 << 19


def cuts_of(totals: Indices, step: int) -> Indices:
    """Cuts through a running total, into ranges that exceed `step` by less than their last item."""
    inner = np.searchsorted(totals, np.arange(totals[0] + step, totals[-1], step))
    return np.unique(np.concatenate([[0], inner, [len(totals) - 1]])).astype(np.int64)


@dataclass
class Cells:
    starts: Indices
    columns: Paged[np.int32]
    values: Paged[np.float64]
    half: bool
    """The matrix is symmetric, and nothing above the diagonal is stored."""
    trusted: bool = True

    @property
    def words(self) -> int:
        return len(self.starts) - 1

    @property
    def stored(self) -> int:
        return int(self.starts[-1])

    def blocks(self) -> Iterator[Block]:
        """Some rows at a time: the first, and their starts, columns and values."""
        for first, end in pairwise(cuts_of(self.starts, BLOCK_CELLS).tolist()):
            low, high = self.starts[first], self.starts[end]
            cells = self.columns.between(low, high), self.values.between(low, high)
            yield first, self.starts[first : end + 1] - low, *cells

    @cached_property
    def totals(self) -> NDArray[np.float64]:
        """The sum of each row, and of each column."""
        totals = np.zeros((2, self.words))
        valid = all(add_totals(*block, self.half, totals) for block in self.blocks())
        if not (valid and totals.max() < 1e150 and totals[totals > 0].min() > 1e-150):
            raise ValueError("the co-occurrences are damaged: restore their file from a copy")
        if self.half:
            totals[:] = totals.sum(axis=0)
        self.trusted = True
        return totals

    def checked(self) -> Self:
        """Safe to give to a kernel."""
        if not self.trusted:
            _ = self.totals
        return self

    def value(self, row: int, column: int) -> float:
        if self.half and column > row:
            row, column = column, row
        start, end = self.checked().starts[row : row + 2]
        at = start + np.searchsorted(self.columns.between(start, end), column)
        found = at < end and self.columns.between(at, at + 1)[0] == column
        return float(self.values.between(at, at + 1)[0]) if found else 0.0

    def unfold(self, scales: NDArray[np.float64] | None, dtype: DTypeLike, threads: int) -> Any:
        """A SciPy matrix of every cell; or with `scales`, of their positive logarithms."""
        from scipy import sparse

        needed = (1 + self.half) * self.stored * (4 + np.dtype(dtype).itemsize)
        require_memory(needed, "the whole matrix", "raise min_count or narrow the window")
        stored = self.checked().starts, self.columns.array, self.values.array
        values, columns, starts = Unfold(*stored, self.half, scales, threads).arrays(dtype)
        narrow = starts.astype(np.int32) if starts[-1] < 2**31 else starts
        return sparse.csr_matrix((values, columns, narrow), (self.words, self.words))

    def state(self) -> State:
        arrays = {"columns": self.columns.array, "values": self.values.array}
        return {"starts": self.starts, **arrays, "half": self.half}

    @classmethod
    def from_state(cls, state: State, words: int) -> Self:
        starts, columns, values = stored_rows(state, words, np.float64)
        if not len(columns):
            raise ValueError("it has no cells")
        return cls(starts, Paged(columns), Paged(values), flag("half", state["half"]), False)


def stored_rows(state: State, words: int, dtype: DTypeLike) -> tuple[Indices, Any, Any]:
    """The starts, columns and values of a matrix. The columns themselves are not checked."""
    starts = stored_array(state, "starts", np.int64, words + 1)
    if starts[0] != 0 or (starts[1:] < starts[:-1]).any():
        raise ValueError("the rows of its matrix are out of order")
    columns = stored_array(state, "columns", np.int32, starts[-1])
    return starts, columns, stored_array(state, "values", dtype, starts[-1])
