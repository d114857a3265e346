from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.ngram_shards import Shards
from fastembed._core.ngram_trie import Starts

class Weaving(Job):
    def __init__(
        self,
        shards: Shards,
        length: int,
        parents: NDArray[np.uint32],
        starts: Starts,
        children: tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.uint32]],
        childless: float,
        cuts: NDArray[np.int64],
        workers: int,
    ) -> None: ...
    def weave(self, progress: Callable[[float], object]) -> None: ...
