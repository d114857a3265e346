import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable

def holds_byte(keys: KeyTable, byte: int) -> bool: ...
def in_byte_order(keys: KeyTable, ids: ArrayLike, workers: int) -> NDArray[np.int64]: ...

class Census(Job):
    def __init__(
        self,
        units: KeyTable,
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        roles: NDArray[np.uint8],
        least: int,
        most: int,
        spaced: bool,
        fewest: int,
        most_documents: int,
    ) -> None: ...
    def deal(self, kept: NDArray[np.int64], are_terms: bool, shards: int, workers: int) -> None: ...
    def collect(self) -> tuple[KeyTable, NDArray[np.int64], int]: ...
