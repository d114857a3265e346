"""The quick ways to count raw text against a fitted vocabulary."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.short import ShortCounter
from fastembed._core.terms import RowCounter
from fastembed.counts.grams import KEPT
from fastembed.counts.tables import Table
from fastembed.counts.terms import Cells
from fastembed.models.analysis import Analysis
from fastembed.runtime.progress import Progress
from fastembed.text.reading import encode


class Lookup:
    def __init__(self, analysis: Analysis, terms: Table) -> None:
        self.terms, self._analysis = terms, analysis
        self._words: KeyTable | None = None
        self.short: ShortCounter | None = None
        """For `analysis.block(texts)`, where the arguments allow it."""
        if not isinstance(terms, KeyTable) or not analysis.has_feed:
            return
        tokenizer = analysis.tokenizer
        if tokenizer is not None and analysis.grams.most == 1:
            self._words = terms
        if analysis.is_content:
            how = (
                (None, False) if tokenizer is None else (tokenizer.in_token, tokenizer.lower_ascii)
            )
            self.short = ShortCounter(terms, analysis.roles, *analysis.grams, *how)

    @property
    def is_of_words(self) -> bool:
        """Whether the splitter can look the terms up as it goes, and keep no other word."""
        return self._words is not None

    @cached_property
    def _columns(self) -> NDArray[np.int32]:
        assert self._words is not None
        columns = np.arange(len(self._words) + 1, dtype=np.int32)  # the last is any unknown word
        columns[np.append(self._analysis.roles.of_all(self._words) != KEPT, True)] = -1
        return columns

    def count_words(
        self, documents: Iterable[Any], dtype: np.dtype, workers: int, progress: Progress
    ) -> Cells:
        _, ids, offsets = encode(self._analysis.feed(documents), workers, progress, self._words)
        return RowCounter(ids, offsets, self._columns, len(self.terms), workers).count(dtype)
