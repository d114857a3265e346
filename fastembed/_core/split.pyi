from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable

class Splitter(Job):
    def __init__(
        self,
        keys: KeyTable,
        in_token: NDArray[np.uint8] | None,
        lower_ascii: bool,
        workers: int,
        closed: bool = False,
    ) -> None: ...
    def load(self, block: bytes) -> None: ...
    def collect(self, before: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...

def last_break(text: bytes, framed: bool) -> int: ...

class Folder:
    def __init__(self, rewrite: Callable[[bytes], bytes], meet: Callable[[int], bool]) -> None: ...
    def fold(self, block: bytes) -> bytes: ...
