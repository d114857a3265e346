from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.keys import KeyTable

_T = TypeVar("_T")

SLACK: int

class Parser(Job):
    count: int
    used: int
    lines: int
    latest_key: int
    spans: NDArray[np.int64]
    def __init__(
        self,
        block: NDArray[np.uint8],
        filled: int,
        size: int,
        binary: bool,
        keyed: bool,
        most: int,
        workers: int,
    ) -> None: ...
    def parse(
        self, vectors: NDArray[np.float32], meanwhile: Callable[[], _T]
    ) -> tuple[NDArray[np.intp], _T]: ...
    def add_keys(
        self, keys: KeyTable, decode: Callable[[bytes], str | int], ascii_as_is: bool
    ) -> NDArray[np.bool_]: ...
