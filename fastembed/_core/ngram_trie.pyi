from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable

UNKNOWN: int
START: int
END: int
MOST_ORDER: int
NEVER: float

Starts = NDArray[np.unsignedinteger]

class Level(NamedTuple):
    words: NDArray[np.int32]
    probabilities: NDArray[np.float32]
    backoffs: NDArray[np.float32]
    starts: Starts

class Trie:
    def __init__(
        self, keys: KeyTable, levels: Iterable[Level], unseen: float | None = None
    ) -> None: ...
    @property
    def keys(self) -> KeyTable: ...
    @property
    def levels(self) -> tuple[Level, ...]: ...
    @property
    def unseen(self) -> float | None: ...
