from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.ngram_routes import Routes

COUNTING_BYTES: int
COUNTS_SHELF: int
HUB_SHELF: int

class Shards:
    def __init__(
        self,
        routes: Routes,
        words: int,
        choices: int,
        settings: Any,
        allocate: Callable[[int], NDArray[np.uint8]],
    ) -> None: ...
    @property
    def routes(self) -> Routes: ...
    @property
    def blocks(self) -> NDArray[np.void]: ...
    @property
    def shelves(self) -> list[list[NDArray[np.uint8]]]: ...
    def set_discounts(self, length: int, discounts: tuple[float, ...]) -> None: ...

class RouteJob(Job):
    def __init__(
        self, shards: Shards, above: NDArray[np.uint32], routes: range, workers: int
    ) -> None: ...

class ShardCounting(RouteJob):
    def __init__(self, records: list[NDArray[np.int32]], *arguments: Any) -> None: ...

class WordCounting(Job):
    def __init__(self, shards: Shards, cuts: NDArray[np.int64], workers: int) -> None: ...
    def count(self) -> None: ...

class HubCounting(RouteJob): ...
class Smoothing(RouteJob): ...
