from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.terms import Roles

def are_short(documents: Any) -> TypeGuard[list[str]]: ...

class ShortCounter:
    def __init__(
        self,
        terms: KeyTable,
        roles: Roles,
        least: int,
        most: int,
        spaced: bool,
        in_token: NDArray[np.uint8] | None,
        lower_ascii: bool,
    ) -> None: ...
    def count(
        self, block: bytes, dtype: np.dtype
    ) -> tuple[np.ndarray, NDArray[np.int32], NDArray[np.int32]]: ...
