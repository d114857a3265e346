from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable

_T = TypeVar("_T")

class Splitter(Job):
    def __init__(
        self,
        keys: KeyTable,
        in_token: NDArray[np.uint8] | None,
        lower_ascii: bool,
        workers: int,
        closed: bool = False,
    ) -> None: ...
    @property
    def capacity(self) -> int: ...
    def split(self, block: tuple[bytes, ...], meanwhile: Callable[[], _T]) -> _T: ...

def sound_middle(data: bytes) -> tuple[int, int]: ...
def last_break(text: bytes, framed: bool) -> int: ...

class Folder:
    def __init__(
        self, rewrite: Callable[[bytes], bytes], meet: Callable[[int], bytes | None]
    ) -> None: ...
    def fold(self, block: bytes) -> bytes: ...
