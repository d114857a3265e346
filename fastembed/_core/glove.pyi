import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class ByWords(Job):
    def __init__(self, weights: NDArray[np.float32], size: int, workers: int) -> None: ...

class Start(ByWords):
    def draw(self, seed: int) -> None: ...

class Sum(ByWords):
    def vectors(self) -> NDArray[np.float32]: ...

class Deal(Job):
    records: NDArray[np.uint64]
    sizes: NDArray[np.int64]
    def __init__(
        self,
        starts: NDArray[np.int64],
        ends: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: NDArray[np.float64],
        order: NDArray[np.int64],
        groups: int,
        first_group: int,
        mixed: int,
        seed: int,
        workers: int,
    ) -> None: ...

class Train(Job):
    sums: NDArray[np.float64]
    unreadable: bool
    def __init__(
        self,
        weights: NDArray[np.float32],
        size: int,
        groups: int,
        records: NDArray[np.uint64],
        pairs: NDArray[np.int64],
        spans: NDArray[np.int64],
        rate: float,
        x_max: float,
        exponent: float,
        workers: int,
        same_words: bool = True,
        file: int | None = None,
    ) -> None: ...
