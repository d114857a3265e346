import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Product(Job):
    def __init__(
        self,
        starts: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: np.ndarray,
        dense: np.ndarray,
        out: np.ndarray,
        workers: int,
    ) -> None: ...
