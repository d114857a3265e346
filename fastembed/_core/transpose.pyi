import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Transpose(Job):
    def __init__(
        self,
        starts: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: np.ndarray,
        width: int,
        workers: int,
    ) -> None: ...
    def arrays(self) -> tuple[np.ndarray, NDArray[np.int32], NDArray[np.int64]]: ...
