from collections.abc import Callable
from typing import Any

import numpy as np

from fastembed._core.candidates import Batches, Encoded
from fastembed._core.keys import KeyTable
from fastembed._core.ledger import Ledger

SPAN: np.dtype[np.void]

def original_score(a: float, b: float, both: float, distinct: float, min_count: float) -> float: ...
def npmi_score(a: float, b: float, both: float, tokens: float, min_count: float) -> float: ...

class Matcher:
    ledger: Ledger
    connectors: KeyTable
    delimiter: str
    def __init__(
        self,
        ledger: Ledger,
        connectors: KeyTable,
        delimiter: str,
        threshold: float,
        scoring: str | Callable[[int, int, int], float] | None = None,
        min_count: float = 0,
        tokens: float = 0,
        distinct: float = 0,
    ) -> None: ...
    def sentence(self, tokens: list[str], with_scores: bool) -> list[Any]: ...
    def candidate(self, first: str, last: str, phrase: str) -> float | None: ...
    def export(self) -> dict[str, float]: ...

class Matching(Batches):
    def __init__(self, matcher: Matcher, encoded: Encoded, workers: int) -> None: ...
    def phrases(self) -> np.ndarray: ...
