import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable
from fastembed._core.ngram_trie import Trie

FAULTS: dict[int, str]
ROW: np.dtype[np.void]

class Parsing(Job):
    def __init__(
        self, keys: KeyTable, trie: Trie | None, texts: list[bytes], sizes: list[int], workers: int
    ) -> None: ...
    @property
    def rows(self) -> NDArray[np.void]: ...

def arrange(
    rows: NDArray[np.void], parents: int, inner: bool
) -> (
    int | tuple[NDArray[np.uint32], NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]
): ...
