import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Weigher(Job):
    def __init__(
        self,
        data: np.ndarray,
        indices: np.ndarray,
        indptr: NDArray[np.int64],
        idf: np.ndarray | None,
        sublinear: bool,
        relative: bool,
        norm: int,
        workers: int,
    ) -> None: ...
