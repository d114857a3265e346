from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.ngram_trie import Level

def counts_of_counts(counts: NDArray[np.uint32]) -> tuple[int, int, int, int]: ...

class Smoothing(Job):
    @property
    def backoffs(self) -> NDArray[np.float32]: ...

class KneserNey(Smoothing):
    def __init__(self, discounts: tuple[float, ...], *arguments: Any) -> None: ...

class Additive(Smoothing):
    def __init__(self, k: float, words: float, *arguments: Any) -> None: ...

def compact(level: Level, parents: NDArray[np.uint32], numbers: NDArray[np.int32]) -> int: ...
