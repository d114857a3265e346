import numpy as np
from numpy.typing import NDArray

from fastembed._core.job import Job

interleave: int

_Floats = NDArray[np.float32]
_Form = tuple[int, int, bool, bool, bool, int]  # with the field names of settings.Form

def has_known_word(
    ids: NDArray[np.int32], offsets: NDArray[np.int64], rows: NDArray[np.int32]
) -> NDArray[np.bool_]: ...

class WordJob(Job):
    def use_text(
        self, ids: NDArray[np.int32], offsets: NDArray[np.int64], fates: NDArray[np.uint32]
    ) -> None: ...
    def use_inputs(self, rows: _Floats, hot: int = 0, locks: _Floats | None = None) -> None: ...
    def use_filler(self, row: _Floats) -> None: ...
    def use_negatives(
        self, rows: _Floats, hot: int, noise: NDArray[np.uint32], negative: int
    ) -> None: ...
    def use_tree(
        self,
        rows: _Floats,
        hot: int,
        word_links: NDArray[np.uint32],
        node_links: NDArray[np.uint32],
        depths: NDArray[np.uint8],
        deepest: int,
    ) -> None: ...

class WordEpoch(WordJob):
    def __init__(
        self,
        form: _Form,
        words: int,
        order: NDArray[np.int64],
        chunk_size: int,
        first_rate: float,
        last_rate: float,
        seed: int,
        workers: int,
    ) -> None: ...
    @property
    def tallies(self) -> NDArray[np.void]: ...
    def use_subwords(
        self,
        wholes: _Floats,
        whole_locks: _Floats | None,
        ngrams: _Floats,
        ngram_locks: _Floats | None,
        starts: NDArray[np.int64],
        buckets: NDArray[np.int32],
    ) -> None: ...
    def use_tags(
        self,
        rows: _Floats,
        locks: _Floats | None,
        starts: NDArray[np.int64],
        numbers: NDArray[np.int32],
    ) -> None: ...

class Inference(WordJob):
    def __init__(
        self,
        form: _Form,
        words: int,
        cuts: NDArray[np.int64],
        epochs: int,
        first_rate: float,
        last_rate: float,
        seed: int,
        workers: int,
    ) -> None: ...
    @property
    def vectors(self) -> _Floats: ...
