from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

interleave: int

class _Settings(Protocol):
    @property
    def sg(self) -> int: ...
    @property
    def cbow_mean(self) -> int: ...
    @property
    def window(self) -> int: ...
    @property
    def shrink_windows(self) -> bool: ...

class WordEpoch(Job):
    def __init__(
        self,
        settings: _Settings,
        order: NDArray[np.int64],
        chunk_size: int,
        first_rate: float,
        last_rate: float,
        seed: int,
        workers: int,
    ) -> None: ...
    @property
    def tallies(self) -> NDArray[np.void]: ...
    def use_text(
        self, ids: NDArray[np.int32], offsets: NDArray[np.int64], fates: NDArray[np.uint32]
    ) -> None: ...
    def use_inputs(self, rows: NDArray[np.float32], hot: int) -> None: ...
    def use_locks(self, locks: NDArray[np.float32]) -> None: ...
    def use_negatives(
        self, rows: NDArray[np.float32], hot: int, noise: NDArray[np.uint32], negative: int
    ) -> None: ...
    def use_tree(
        self,
        rows: NDArray[np.float32],
        hot: int,
        word_links: NDArray[np.uint32],
        node_links: NDArray[np.uint32],
        depths: NDArray[np.uint8],
    ) -> None: ...
