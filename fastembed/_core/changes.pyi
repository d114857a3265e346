from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

AXES: int

class ByRows(Job): ...

class OnCopies(ByRows):
    def __init__(
        self,
        trained: NDArray[np.float32],
        agreed: NDArray[np.float32],
        size: int,
        rows: NDArray[np.int32],
        workers: int,
    ) -> None: ...

class Compare(OnCopies):
    def changed(self) -> NDArray[np.bool_]: ...

class Take(OnCopies):
    def changes(self) -> NDArray[np.uint16]: ...

class Apply(OnCopies):
    def add(self, changes: NDArray[np.uint16]) -> None: ...

class Merge(ByRows):
    def __init__(
        self,
        changes: Sequence[NDArray[np.uint16]],
        places: NDArray[np.int32],
        efforts: NDArray[np.float32],
        directions: NDArray[np.float32],
        stiffness: NDArray[np.float32],
        workers: int,
    ) -> None: ...
    def merged(self) -> NDArray[np.uint16]: ...
