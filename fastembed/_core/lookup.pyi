from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.sketch import Sketch

NOT_FINITE: str

class Lookup:
    array: NDArray[np.float32]
    diverged: bool
    infers: bool
    sketch: Sketch | None
    searches: int
    @property
    def size(self) -> int: ...
    def borrow(self) -> NDArray[np.float32]: ...
    def keep(self, sketch: Sketch) -> bool: ...
    def get(self, keys: Any) -> NDArray[np.float32]: ...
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

class Units(Job):
    def __init__(
        self, vectors: NDArray[np.float32], out: NDArray[np.float32], workers: int
    ) -> None: ...
    @property
    def not_finite(self) -> bool: ...
