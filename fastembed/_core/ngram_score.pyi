from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job
from fastembed._core.ngram_trie import Trie

_Options = tuple[bool, bool, bool, int]
_Tokenize = str | Callable[[str], Iterable[str]]

LEAST: float
SCORE: np.dtype[np.void]

class Reader:
    def __init__(self, trie: Trie, tokenizer: Any, folds: bool) -> None: ...
    def score(self, text: bytes, bos: bool, eos: bool) -> float: ...

class Scorer:
    tokenize: _Tokenize | None
    def score(
        self,
        sentence: str | Iterable[str | int],
        bos: bool = True,
        eos: bool = True,
        *,
        tokenize: _Tokenize | None = None,
    ) -> float: ...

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
