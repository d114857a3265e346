from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable
from fastembed._core.ledger import Ledger

Encoded = tuple[KeyTable, NDArray[np.int32], NDArray[np.int64]]

class Batches(Job):
    is_connector: NDArray[np.bool_]
    begin: int
    end: int
    def __init__(
        self, encoded: Encoded, connectors: KeyTable, delimiter: str, workers: int
    ) -> None: ...
    def advance(self, size: int = ...) -> bool: ...

class Counting(Batches):
    def count_into(self, ledger: Ledger, expected: int) -> None: ...

class Joining(Job):
    def __init__(self, corpus: Batches, spans: np.ndarray) -> None: ...
    def pieces(self, ends: NDArray[np.int64]) -> Iterator[bytes]: ...
