import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

class Counter(Job):
    def __init__(self, ids: NDArray[np.int32], keys: int, workers: int) -> None: ...
    def count(self) -> NDArray[np.int64]: ...
    @property
    def counts(self) -> NDArray[np.int64]: ...

def deal_places(counts: np.ndarray) -> NDArray[np.int64]: ...
def renumber(
    ids: NDArray[np.int32],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    numbers: NDArray[np.int32],
    next_number: int,
    out: NDArray[np.int32],
) -> int: ...
def has_pair(
    ids: NDArray[np.int32], offsets: NDArray[np.int64], rows: NDArray[np.int32]
) -> bool: ...
