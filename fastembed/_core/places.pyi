import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Places(Job):
    text: NDArray[np.int32]
    places: NDArray[np.uint32]
    starts: NDArray[np.int64]
    def __init__(
        self,
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        rows: NDArray[np.int32],
        words: int,
        window: int,
        first: int,
        end: int,
        workers: int,
    ) -> None: ...
    def index(self) -> None: ...
