from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable

class Roles:
    def __init__(self, stop_words: KeyTable, shortest: int, barrier: int) -> None: ...
    def of_all(self, keys: KeyTable) -> NDArray[np.uint8]: ...

class ColumnFinder(Job):
    columns: NDArray[np.int32]
    def __init__(
        self, terms: KeyTable, units: KeyTable, roles: NDArray[np.uint8], workers: int
    ) -> None: ...

class RowCounter(Job):
    rows: int
    cells: int
    def __init__(
        self,
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        columns: NDArray[np.int32] | None,
        width: int,
        workers: int,
    ) -> None: ...
    def add_grams(
        self,
        units: KeyTable,
        roles: NDArray[np.uint8],
        least: int,
        most: int,
        spaced: bool,
        terms: KeyTable,
    ) -> None: ...
    def measure(self) -> Self: ...
    def fill(
        self, dtype: np.dtype, index: np.dtype
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

class DocumentCounter(Job):
    def __init__(
        self, ids: NDArray[np.int32], offsets: NDArray[np.int64], keys: int, workers: int
    ) -> None: ...
    def count(self) -> NDArray[np.int64]: ...
