import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

_Nodes = NDArray[np.uint32]

class Bracketing(Job):
    def __init__(
        self,
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        rows: NDArray[np.int32],
        workers: int,
    ) -> None: ...
    @property
    def text(self) -> NDArray[np.int32]: ...

class Extension(Job):
    def __init__(
        self,
        text: NDArray[np.int32],
        places: _Nodes,
        bounds: _Nodes,
        cuts: NDArray[np.int64],
        words: int,
        barrier: int,
        workers: int,
    ) -> None: ...
    def tally(self) -> _Nodes: ...
    def deal(self, placing: bool) -> tuple[_Nodes, _Nodes, _Nodes, _Nodes, _Nodes]: ...

class Linking(Job):
    def __init__(
        self,
        parents: tuple[_Nodes, _Nodes, NDArray[np.int32], NDArray[np.float32]],
        children: tuple[_Nodes, _Nodes],
        lower_starts: _Nodes,
        cuts: NDArray[np.int64],
        workers: int,
    ) -> None: ...
    @property
    def result(self) -> tuple[_Nodes, NDArray[np.int32], NDArray[np.float32]]: ...
