import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class SparseScan(Job):
    result: NDArray[np.float32]
    def __init__(self, matrix: object, query: NDArray[np.float32], workers: int) -> None: ...
