from typing import IO

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.ngram_trie import Trie

INTEGER: int
SPARE: int

class Formatting(Job):
    def __init__(
        self, trie: Trie, names: bytes, offsets: NDArray[np.int64], workers: int
    ) -> None: ...
    def load(self, level: int, start: int) -> int: ...
    def write(self, stream: IO[bytes]) -> None: ...
