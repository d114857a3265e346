import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

def lengthen(memory: bytearray, more: int) -> None: ...

class Copier(Job):
    def __init__(
        self,
        source: NDArray[np.uint8],
        starts: NDArray[np.int64],
        target: memoryview,
        places: NDArray[np.int64],
        workers: int,
    ) -> None: ...
