import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Likelihood(Job):
    scores: NDArray[np.float64]
    def __init__(
        self,
        settings: object,
        inputs: NDArray[np.float32],
        nodes: NDArray[np.float32],
        tree: object,
        rows: NDArray[np.int32],
        pieces: NDArray[np.int64],
        cuts: NDArray[np.int64],
        workers: int,
    ) -> None: ...
