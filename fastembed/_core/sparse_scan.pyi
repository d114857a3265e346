import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class SparseScan(Job):
    result: NDArray[np.float32]
    def __init__(self, matrix: object, query: NDArray[np.float32], workers: int) -> None: ...

class Lists:
    def __init__(self, matrix: object) -> None: ...

class SparseSearch(Job):
    def __init__(
        self, queries: Lists, postings: Lists, scales: NDArray[np.float32], topn: int, workers: int
    ) -> None: ...
    @property
    def heaps(self) -> NDArray[np.uint64]: ...
