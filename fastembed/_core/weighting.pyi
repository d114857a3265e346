import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Weigher(Job):
    def __init__(
        self,
        data: NDArray[np.uint8],
        indices: NDArray[np.int32],
        indptr: NDArray[np.int64],
        idf: NDArray[np.uint8] | None,
        wide: bool,
        sublinear: bool,
        relative: bool,
        norm: int,
        workers: int,
    ) -> None: ...
