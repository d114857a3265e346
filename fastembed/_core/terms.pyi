import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable

class Roles:
    def __init__(self, stop_words: KeyTable, shortest: int, barrier: int) -> None: ...
    def of_all(self, keys: KeyTable) -> NDArray[np.uint8]: ...

class RowCounter(Job):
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
    def count(self, dtype: np.dtype) -> tuple[np.ndarray, NDArray[np.int32], NDArray[np.int64]]: ...

class DocumentCounter(Job):
    def __init__(
        self, ids: NDArray[np.int32], offsets: NDArray[np.int64], keys: int, workers: int
    ) -> None: ...
    def count(self) -> NDArray[np.int64]: ...
