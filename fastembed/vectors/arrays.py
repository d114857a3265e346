"""Lengths, cosines and checks, for matrices with a vector in each row."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.lookup import NOT_FINITE, Units
from fastembed._core.nearest import Scan, Search
from fastembed.runtime.checks import all_finite
from fastembed.runtime.resources import worker_count

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Checked = TypeVar("Checked", Scan, Search, Units)

SMALL = 1 << 16  # numbers


def run_checked(job: Checked) -> Checked:
    job.run()
    if job.not_finite:
        raise ValueError(NOT_FINITE)
    return job


def threads_for(products: int) -> int:
    """Counting the cores would take longer than the work on a few vectors."""
    return 1 if products < 4 * SMALL else worker_count(None)


def projections(queries: Floats, items: Floats) -> Floats:
    """Each query's dot product with each item at length 1: a cosine, for a query of length 1."""
    return run_checked(Scan(items, queries, True, threads_for(items.size))).result


def scores_of(query: Floats, items: Floats) -> Floats:
    """The cosine of one vector with every item."""
    return projections(unit(query[None]), items).reshape(-1)


def lengths(items: Floats) -> Floats:
    """The length of every row."""
    return run_checked(Scan(items, None, False, threads_for(items.size))).result.reshape(-1)


def unit(vectors: ArrayLike, out: Floats | None = None) -> Floats:
    """A vector, or each row of a matrix, at length 1; a zero vector stays zero."""
    rows = np.asarray(vectors, np.float32, "C")
    out = np.empty(rows.shape, np.float32) if out is None else out
    run_checked(Units(rows, out, threads_for(rows.size)))
    return out


def finite(values: Floats) -> Floats:
    if not (np.isfinite(values).all() if values.size < SMALL else all_finite(values)):
        raise ValueError(NOT_FINITE)
    return values


def check_rows(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(f"{name} must have a vector in each row, not the shape {shape}")


def as_rows(name: str, vectors: ArrayLike) -> Floats:
    """As a float32 matrix whose rows are contiguous, copied only if need be."""
    rows = np.asarray(vectors, np.float32)
    check_rows(name, rows.shape)
    return rows if rows.strides[1] == 4 and rows.flags.aligned else rows.copy()
