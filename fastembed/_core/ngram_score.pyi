from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.ngram_trie import Trie

_Options = tuple[bool, bool, bool, int]

SCORE: np.dtype[np.void]

def last_value(trie: Trie, ids: list[int]) -> float: ...

class Reader:
    def __init__(self, trie: Trie, tokenizer: Any, folds: bool) -> None: ...
    def score(self, sentence: str | bytes, bos: bool, eos: bool) -> float: ...

class Scoring(Job):
    def collect(self) -> tuple[NDArray[np.void], NDArray[np.float32]]: ...

class TextScoring(Scoring):
    def __init__(self, reader: Reader, texts: Iterable[bytes], options: _Options) -> None: ...

class CorpusScoring(Scoring):
    def __init__(
        self,
        trie: Trie,
        ids: NDArray[np.int32],
        offsets: NDArray[np.int64],
        rows: NDArray[np.int32],
        cuts: NDArray[np.int64],
        options: _Options,
    ) -> None: ...
