from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.keys import KeyTable

NOT_FINITE: str

class Finder:
    _table: KeyTable | None
    _keys: list[str | int]
    _rows: dict[str | int, int]
    _has_integers: bool | None
    def __len__(self) -> int: ...
    def find(self, key: object) -> int: ...
    def row(self, key: object) -> int: ...

class Lookup:
    array: NDArray[np.float32]
    diverged: bool
    infers: bool
    def knows(self, key: object) -> bool: ...
    def vector(self, key: Any, norm: bool) -> NDArray[np.float32]: ...
    def stack(self, terms: Iterable[Any], norm: bool) -> tuple[NDArray[np.float32], list[int]]: ...
    def total(
        self,
        terms: Iterable[Any],
        weights: Sequence[float] | None,
        norm: bool,
        skip_unknown: bool,
        divide: bool,
    ) -> tuple[NDArray[np.float32], list[int]]: ...
    def cosine(self, first: Any, second: Any) -> float: ...

def unit(vectors: ArrayLike) -> NDArray[np.float32]: ...
