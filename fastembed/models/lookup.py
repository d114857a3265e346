"""The quick ways to count raw text against a fitted vocabulary."""

from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastembed._core.keys import KeyTable
from fastembed._core.short import ShortCounter
from fastembed._core.terms import RowCounter
from fastembed.counts.tables import KEPT, Table
from fastembed.models.analysis import Analysis
from fastembed.runtime.progress import Progress
from fastembed.text.reading import encode

_settings = attrgetter(
    "input", "encoding", "decode_error", "strip_accents", "lowercase", "preprocessor", "tokenizer",
    "token_pattern", "ngram_range", "analyzer", "stop_words",
)  # fmt: skip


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

    def count_words(self, documents: Iterable[Any], workers: int, bar: Progress) -> RowCounter:
        _, ids, offsets = encode(self._analysis.feed(documents), workers, bar, self._words)
        return RowCounter(ids, offsets, self._columns, len(self.terms), workers).measure()


class Reader:
    """An analysis, kept between calls for as long as the arguments that it was made from stand."""

    def __init__(self, model: object) -> None:
        self._settings = tuple(map(_copied, _settings(model)))
        self.analysis = Analysis(model)
        self._lookup: Lookup | None = None

    def serves(self, model: object) -> bool:
        return bool(self._settings == _settings(model))

    def lookup(self, terms: Table) -> Lookup:
        lookup = self._lookup
        if lookup is None or lookup.terms is not terms:
            lookup = self._lookup = Lookup(self.analysis, terms)
        return lookup


def _copied(setting: object) -> object:
    """A list may be edited in place."""
    return setting.copy() if isinstance(setting, list | set | dict) else setting
