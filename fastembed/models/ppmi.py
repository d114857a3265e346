"""Word vectors from positive pointwise mutual information (Levy, Goldberg and Dagan 2015)."""

from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from fastembed.counts.cells import stored_rows
from fastembed.counts.cooccurrence import Cooccurrence, as_cooccurrence
from fastembed.runtime.checks import all_finite, real
from fastembed.runtime.progress import progress_bar
from fastembed.runtime.resources import checked_memory, require_memory
from fastembed.storage.model_file import State
from fastembed.storage.saved import Saved, stored_array
from fastembed.text.sources import Source
from fastembed.text.vocabulary import Vocabulary
from fastembed.training.settings import Settings
from fastembed.vectors.keyed import KeyedVectors


@dataclass(frozen=True)
class PPMISettings(Settings):
    vector_size: int
    smoothing: float
    shift: float
    max_memory: int | None
    seed: int | None
    workers: int | None
    progress: bool | None

    checks = Settings.checks | {
        "smoothing": partial(real, least=0, most=1),
        "shift": partial(real, least=1e-100),
        "max_memory": checked_memory,
    }


class PPMI(Saved):
    """The PPMI matrix, and dense vectors U √Σ from its truncated SVD, which are `wv`.

    Args:
        corpus: a `Cooccurrence`; or a `Corpus`, or anything that one is made from.
        vector_size: the length of a vector. Columns past the number of words are zero.
        window: the greatest distance between a word and its context; by default 5.
        min_count: words that occur less often are left out; by default 5.
        smoothing: context probabilities follow their counts to this power; 1 gives plain PMI.
        shift: its logarithm is taken from each PMI; 1 shifts nothing.
        vocabulary: learn exactly these words, in this order, whatever their counts.
        max_memory: bytes, past which counting uses temporary files. The matrix is in memory.
        seed: a seed gives the same vectors every time, with any number of workers.
        workers: threads; by default, every usable core.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "PPMI"

    def __init__(
        self,
        corpus: Source | Cooccurrence,
        vector_size: int = 100,
        window: int | None = None,
        min_count: int | None = None,
        smoothing: float = 0.75,
        *,
        shift: float = 1,
        vocabulary: Vocabulary | None = None,
        max_memory: float | None = None,
        seed: int | None = 1,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._settings = settings = PPMISettings.pick(locals())
        from fastembed.counts.svd import truncated_svd  # a query needs no SciPy

        options = {"max_memory": max_memory, "workers": workers, "progress": progress}
        options |= {"window": window, "min_count": min_count}
        usual = {"window": 5, "weighting": "uniform"}
        counts = as_cooccurrence(corpus, usual, vocabulary=vocabulary, **options)
        vars(self).update(asdict(settings), window=counts.window, min_count=counts.min_count)
        words, tokenize = counts.vocabulary, counts.tokenize
        needed, what = 20 * len(words) * vector_size, f"the vectors of {len(words):,} words"
        require_memory(needed, what, "lower vector_size, or raise min_count")
        matrix = counts._ppmi(smoothing, shift, np.float32, workers)
        del counts
        if not matrix.nnz:
            raise ValueError(
                f"no pair has a PMI above ln(shift), with shift={shift:g}, so every vector would "
                "be zero: lower shift, or give more text"
            )
        self._rows = matrix.indptr, matrix.indices, matrix.data

        rank = min(settings.vector_size, len(words))
        with progress_bar(progress, "factorizing", 100, "%") as bar:
            u, s, _ = truncated_svd(
                matrix, rank, seed=seed, workers=workers, report=bar.part(0, 100)
            )
        u *= np.sqrt(s)
        u[np.diff(matrix.indptr) == 0] = 0  # not rounding errors, which would have cosines
        missing = settings.vector_size - rank
        self.singular_values = np.pad(s, (0, missing))
        self.wv = KeyedVectors.from_arrays(words.table, np.pad(u, ((0, 0), (0, missing))))
        self.wv.expandos["count"], self.wv.tokenize = words.counts.copy(), tokenize

    @cached_property
    def matrix(self) -> Any:
        """The PPMI of each word and context, as a SciPy CSR matrix of float32."""
        from scipy import sparse

        starts, columns, values = self._rows
        words = len(starts) - 1
        if columns.view(f"u{columns.itemsize}").max(initial=0) >= words or not all_finite(values):
            raise ValueError("the PPMI matrix is damaged: restore its file from a copy")
        return sparse.csr_matrix((values, columns, starts), (words, words))

    def __repr__(self) -> str:
        return f"{self.kind}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}>"

    def _counting(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("window", "min_count")}

    def _summary(self) -> dict[str, object]:
        cells = {"cells": len(self._rows[1])}
        return self.wv._summary() | self._counting() | asdict(self._settings) | cells

    def _state(self) -> State:
        matrix = self.matrix.tocsr()
        return {
            "settings": asdict(self._settings),
            **self._counting(),
            "wv": self.wv._state(),
            "singular_values": self.singular_values,
            "words": matrix.shape[0],
            "starts": matrix.indptr.astype(np.int64),
            "columns": matrix.indices.astype(np.int32, copy=False),
            "values": matrix.data.astype(np.float32, copy=False),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls.__new__(cls)
        model._settings = PPMISettings.pick(state["settings"])
        vars(model).update(
            asdict(model._settings), window=state["window"], min_count=state["min_count"]
        )
        model.wv = KeyedVectors._from_state(state["wv"])
        model.singular_values = stored_array(state, "singular_values", np.float32, None)
        model._rows = stored_rows(state, state["words"], np.float32)
        return model
