import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.places import Places

class RowSums(Job):
    lengths: NDArray[np.int64]
    def __init__(self, words: int, unit: float, workers: int) -> None: ...
    def prepare(
        self,
        cuts: NDArray[np.int64],
        firsts: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: NDArray[np.float64],
    ) -> NDArray[np.int64]: ...

class WindowSums(RowSums):
    def __init__(
        self,
        index: Places,
        spans: NDArray[np.int64],
        weights: NDArray[np.float64],
        symmetric: bool,
        unit: float,
        workers: int,
    ) -> None: ...
    def use_parts(
        self,
        parts: NDArray[np.int64],
        starts: NDArray[np.int64],
        ends: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: NDArray[np.float64],
    ) -> None: ...

class RunSums(RowSums):
    def hold(
        self,
        first: int,
        starts: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: NDArray[np.float64],
    ) -> None: ...
