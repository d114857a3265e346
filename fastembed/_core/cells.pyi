import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastembed._core.job import Job

def add_totals(
    first: int,
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float64],
    half: bool,
    totals: NDArray[np.float64],
) -> bool: ...

class Unfold(Job):
    def __init__(
        self,
        starts: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: NDArray[np.float64],
        half: bool,
        scales: NDArray[np.float64] | None,
        workers: int,
    ) -> None: ...
    def arrays(
        self, dtype: DTypeLike
    ) -> tuple[np.ndarray, NDArray[np.int32], NDArray[np.int64]]: ...
