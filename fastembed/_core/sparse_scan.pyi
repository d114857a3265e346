import numpy as np
from numpy.typing import NDArray

from fastembed._core.sweep import Sweep

class SparseScan(Sweep):
    result: NDArray[np.float32]
    def __init__(self, matrix: object, query: NDArray[np.float32], workers: int) -> None: ...
