import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable

class Formatter(Job):
    not_finite: bool
    def __init__(
        self,
        vectors: NDArray[np.float32],
        keys: KeyTable | None,
        prefix: bytes,
        separator: bytes,
        binary: bool,
    ) -> None: ...
    def load(self, rows: NDArray[np.int64], workers: int) -> None: ...
    def pieces(self) -> list[memoryview]: ...
