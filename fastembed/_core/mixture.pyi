import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Infer(Job):
    mixtures: NDArray[np.float64]
    scores: NDArray[np.float64]
    def __init__(
        self,
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        counts: NDArray[np.float32],
        word_topics: NDArray[np.float32],
        alpha: NDArray[np.float32],
        topics: int,
        workers: int,
        unseen: NDArray[np.float32] | None = None,
    ) -> None: ...
