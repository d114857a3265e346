import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Means(Job):
    def __init__(
        self,
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        rows: NDArray[np.int32] | None,
        vectors: NDArray[np.float32],
        weights: NDArray[np.float32] | None,
        workers: int,
        own: NDArray[np.float32] | None = None,
    ) -> None: ...
    @property
    def result(self) -> NDArray[np.float32]: ...
