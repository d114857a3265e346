import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable

class Finder:
    _table: KeyTable | None
    _keys: list[str | int]
    _rows: dict[str | int, int]
    _has_integers: bool | None
    @property
    def keys(self) -> list[str | int]: ...
    @property
    def rows(self) -> dict[str | int, int]: ...
    def __len__(self) -> int: ...
    def find(self, key: object) -> int: ...
    def row(self, key: object) -> int: ...
    def neighbours(
        self,
        rows: NDArray[np.int64],
        scores: NDArray[np.float32],
        named: list[list[int]],
        topn: int,
    ) -> list[list[tuple[str | int, float]]]: ...
