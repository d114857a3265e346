import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Scan(Job):
    def __init__(
        self, rows: NDArray[np.float32], query: NDArray[np.float32], workers: int
    ) -> None: ...
    @property
    def result(self) -> NDArray[np.float32]: ...

def keep_best(
    block: NDArray[np.float32], first: int, scores: NDArray[np.float32], indices: NDArray[np.int64]
) -> None: ...
