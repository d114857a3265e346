from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

STRANDS: int

def topic_stride(topics: int) -> int: ...

class Deal(Job):
    def __init__(
        self,
        starts: NDArray[np.int64],
        documents: NDArray[np.int32],
        counts: NDArray[np.int32],
        block_of: NDArray[np.int32],
        group_of: NDArray[np.int32],
        ends: NDArray[np.int64],
        tokens: NDArray[np.int32] | None = None,
        by_word: NDArray[np.int32] | None = None,
        topics: int = 0,
        seed: int = 0,
    ) -> None: ...

class CountDocuments(Job):
    def __init__(
        self, tokens: NDArray[np.int32], buckets: NDArray[np.int64], by_document: NDArray[np.int32]
    ) -> None: ...

class Sweeps(Job):
    def __init__(
        self,
        tokens: NDArray[np.int32],
        buckets: NDArray[np.int64],
        by_document: NDArray[np.int32],
        by_word: NDArray[np.int32],
        totals: NDArray[np.int64],
        own: NDArray[np.int32],
        strands: int,
    ) -> None: ...
    def draw(
        self,
        sweeps: int,
        alpha: NDArray[np.float32],
        beta: float,
        seed: int,
        report: Callable[[float], None] | None = None,
    ) -> NDArray[np.float64]: ...

class Tally(Job):
    def __init__(
        self, rows: NDArray[np.int32], lengths: NDArray[np.int64], workers: int
    ) -> None: ...
    def result(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]: ...
