"""The counts and scores of phrases, as the mappings that users see."""

from collections.abc import Callable, ItemsView, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from fastembed._core.candidates import Counting
from fastembed._core.keys import KeyTable
from fastembed._core.ledger import Ledger
from fastembed.runtime.progress import Progress
from fastembed.runtime.resources import require_memory
from fastembed.text.corpus import Corpus

SMALLEST_BATCH = 1 << 19  # tokens
ENTRY_BYTES = 56  # at least, for a key, its count and its share of the index
HEAPS = 0.75  # distinct pairs grow as the text to about this power


def count_phrases(corpus: Corpus, counting: Counting, most: int, progress: Progress) -> Ledger:
    words = np.flatnonzero(~counting.is_connector & (corpus.counts > 0))
    counts = Ledger(corpus.table.take(words), corpus.counts[words])
    expected, sized = 0.0, 0
    while counting.advance(max(SMALLEST_BATCH, most // 8 if expected else 0)):
        before = len(counts)
        room = int(min(expected, most))
        require_memory(ENTRY_BYTES * (room - sized), "counting phrases", "lower max_vocab_size")
        counting.count_into(counts, room)
        sized = max(sized, room, len(counts))
        # Growing a table costs as much as filling it, so its last size is estimated.
        batches_left = (corpus.n_tokens - counting.end) / (counting.end - counting.begin)
        at_this_rate = len(counts) + (len(counts) - before) * batches_left
        expected = min(at_this_rate, len(counts) * (corpus.n_tokens / counting.end) ** HEAPS)
        counts = pruned(counts, most)
        progress.reach(counting.end)
    return counts


def pruned(counts: Ledger, most: int) -> Ledger:
    """Over the limit, the rarest go until a quarter of it is free, so that this is seldom done."""
    if len(counts) <= most:
        return counts
    dropped = len(counts) - (most - most // 4)
    return counts.at_least(np.partition(counts.values(), dropped - 1)[dropped - 1] + 1)


class Counts(Mapping[str, int]):
    """A read-only view, since a dict of millions of strings would take seconds and gigabytes."""

    def __init__(self, ledger: Callable[[], Ledger]) -> None:
        self._ledger = ledger

    def __getitem__(self, key: str) -> int:
        if (count := self._ledger().get(key)) is None:
            raise KeyError(key)
        return int(count)

    def __len__(self) -> int:
        return len(self._ledger())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._ledger().keys().tolist())

    def items(self) -> ItemsView[str, int]:
        return _Items(self)

    def __repr__(self) -> str:
        return f"<counts of {len(self):,} words and candidate phrases>"


class _Items(ItemsView[str, int]):
    _mapping: Counts

    def __iter__(self) -> Iterator[tuple[str, int]]:
        counts = self._mapping._ledger().values().astype(np.int64)
        return zip(self._mapping, counts.tolist(), strict=True)


class Scores(dict[str, float]):
    """A dict with a compiled copy, which any edit discards."""

    @cached_property
    def ledger(self) -> Ledger:
        if wrong := [key for key in self if not isinstance(key, str)]:
            raise TypeError(f"a key of phrasegrams is a joined str, not {wrong[0]!r}")
        return Ledger(KeyTable(self), list(self.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Scores, (dict(self),)


def _editing(name: str) -> Callable[..., Any]:
    def edit(self: Scores, /, *arguments: Any, **named: Any) -> Any:
        vars(self).pop("ledger", None)
        return getattr(dict, name)(self, *arguments, **named)

    return edit


for _name in (
    "__setitem__",
    "__delitem__",
    "__ior__",
    "clear",
    "pop",
    "popitem",
    "setdefault",
    "update",
):
    setattr(Scores, _name, _editing(_name))
