"""Checks on single arguments. Each returns the value as a plain Python type."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def whole(name: str, value: object, least: int, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least:,}, not {value}")
    if int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value}")
    return int(value)


def optional_whole(name: str, value: object, least: int) -> int | None:
    return None if value is None else whole(name, value, least)


def real(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    if float(value) < least:
        raise ValueError(f"{name} must be at least {least:g}, not {value}")
    if float(value) > most:
        raise ValueError(f"{name} must be at most {most:g}, not {value}")
    return float(value)


def positive(name: str, value: object) -> float:
    number = real(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise ValueError(f"{name} must be 0 or 1 (False or True), not {value!r}")
    return bool(value)


def one_of(name: str, value: T, choices: Collection[T]) -> T:
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def check_sparse(rows: Any) -> None:
    """Of a CSR matrix, whose indices a kernel will trust. SciPy's own check lets some through."""
    (height, width), starts = rows.shape, rows.indptr
    columns = rows.indices[: starts[-1]]
    if (
        (len(starts), starts[0]) != (height + 1, 0)
        or (starts[1:] < starts[:-1]).any()
        or starts[-1] > min(len(columns), len(rows.data))
        or (len(columns) and not 0 <= columns.min() <= columns.max() < width)
    ):
        raise ValueError("the sparse matrix is damaged: its indices do not fit its shape")


def all_finite(array: np.ndarray) -> bool:
    """Without a temporary as large as the array."""
    return array.size == 0 or bool(np.isfinite(array.min()) and np.isfinite(array.max()))
