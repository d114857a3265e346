import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.sketch import Sketch

class Scan(Job):
    def __init__(
        self,
        rows: NDArray[np.float32],
        queries: NDArray[np.float32] | None,
        cosine: bool,
        workers: int,
    ) -> None: ...
    @property
    def not_finite(self) -> bool: ...
    @property
    def result(self) -> NDArray[np.float32]: ...

class Search(Job):
    def __init__(
        self,
        queries: NDArray[np.float32],
        rows: NDArray[np.float32],
        chosen: NDArray[np.int64] | None,
        cosine: bool,
        topn: int,
        workers: int,
        sketch: Sketch | None,
    ) -> None: ...
    @property
    def not_finite(self) -> bool: ...
    @property
    def heaps(self) -> NDArray[np.uint64]: ...

def read_heaps(
    heaps: NDArray[np.uint64], indices: NDArray[np.int64], scores: NDArray[np.float32]
) -> None: ...
def heap_of(scores: NDArray[np.float32], topn: int) -> NDArray[np.uint64]: ...
