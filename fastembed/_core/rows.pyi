import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Uniform(Job):
    def __init__(
        self, values: NDArray[np.float32], bound: float, seed: int, workers: int
    ) -> None: ...

def respace(buffer: NDArray[np.float32], rows: int, size: int, old: int, new: int) -> None: ...
