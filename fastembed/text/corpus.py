"""A text, read once into integer ids."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from fastembed._core.ids import Counter, renumber
from fastembed._core.keys import KeyTable
from fastembed.runtime.checks import optional_whole, whole
from fastembed.runtime.progress import progress_bar
from fastembed.runtime.resources import worker_count
from fastembed.storage.model_file import State
from fastembed.storage.offsets import running_total
from fastembed.storage.saved import Saved, keys_state, stored_array, stored_keys
from fastembed.storage.spool import Spool
from fastembed.text.reading import Encoded, encode
from fastembed.text.sources import Feed, Source, open_source
from fastembed.text.tokenizers import Tokenize, tokenizer_name
from fastembed.text.vocabulary import Key, Vocabulary, by_falling_count

BATCH = 1 << 20  # tokens handled at once when selecting


class Corpus(Saved):
    """Documents as token ids: read once, and used by any number of models.

    Args:
        source: a file, folder, glob or URL, compressed or not, with a document on each line; a
            list of paths; open files; an iterable of texts or of token lists; or a 2-D integer
            array, in which negative values are padding.
        tokenize: "whitespace" is `str.split`; "words" applies NFC, lower-cases, and keeps runs of
            letters, digits and combining marks. In Python, also a function from text to tokens.
        field: read JSON Lines, and take the text from this field.
        encoding: the encoding of the files.
        errors: what to do with bytes that do not decode, as in `open`.
        workers: threads; by default, every usable core.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "Corpus"

    def __init__(
        self,
        source: Source,
        *,
        tokenize: Tokenize = "whitespace",
        field: str | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._read(
            partial(open_source, source, tokenize, field, encoding, errors), workers, progress
        )

    def _read(self, opened: Callable[[], Feed], workers: int | None, progress: bool | None) -> Self:
        threads, feed = worker_count(workers), opened()
        with progress_bar(progress, "reading", None, "words") as bar:
            self._hold(encode(feed, threads, bar), feed.tokenize, workers)
        return self

    def _hold(self, encoded: Encoded, tokenize: Tokenize | None, workers: int | None) -> None:
        self._encoded, self._workers, self._trusted = encoded, workers, True
        self.tokenize = tokenize
        """How the text was split; None if it came as tokens."""

    @classmethod
    def from_encoded(
        cls, encoded: Encoded, tokenize: Tokenize | None, workers: int | None = None
    ) -> Self:
        """Wrap ids made elsewhere. They are checked at their first use."""
        corpus = cls.__new__(cls)
        corpus._hold(encoded, tokenize, workers)
        corpus._trusted = False
        return corpus

    @property
    def encoded(self) -> Encoded:
        """The keys, ids and offsets, safe to give to a kernel."""
        if not self._trusted:
            _check(self._encoded)
            self._trusted = True
        return self._encoded

    @property
    def table(self) -> KeyTable:
        return self._encoded.keys

    @property
    def n_tokens(self) -> int:
        return len(self._encoded.ids)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How often each key of `table` occurs."""
        return Counter(self.encoded.ids, len(self.table), worker_count(self._workers)).count()

    def vocabulary(self, min_count: int = 1, max_size: int | None = None) -> Vocabulary:
        """The words that occur `min_count` times, by falling count and then first appearance."""
        min_count = whole("min_count", min_count, 0)
        max_size = optional_whole("max_size", max_size, 1)
        ids = by_falling_count(self.counts, self.counts >= min_count)[:max_size]
        return Vocabulary(self.table.take(ids), self.counts[ids])

    def rows_in(self, keys: KeyTable) -> NDArray[np.int32]:
        """For each of our ids, its id among `keys`, or -1."""
        return keys.find_all(self.table)

    def __len__(self) -> int:
        return len(self._encoded.offsets) - 1

    def __iter__(self) -> Iterator[list[Key]]:
        keys, ids, offsets = self.encoded
        return keys.lists(ids, offsets)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> list[Key]: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> Self: ...
    def __getitem__(self, index: Any) -> list[Key] | Self:
        """One document's tokens; or for a slice, indices or a mask, a smaller `Corpus`."""
        offsets = self.encoded.offsets
        try:
            starts, ends = offsets[:-1][index], offsets[1:][index]
        except IndexError as error:
            raise IndexError(f"a corpus of {len(self):,} documents: {error}") from None
        if starts.ndim == 0:
            return self.table.tolist(self.encoded.ids[starts:ends])
        selection = _select(self.encoded, starts.flatten(), ends.flatten())
        return self.from_encoded(selection, self.tokenize, self._workers)

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} documents, {self.n_tokens:,} tokens>"

    def _summary(self) -> dict[str, object]:
        sizes = {"documents": len(self), "tokens": self.n_tokens, "keys": len(self.table)}
        return {**sizes, "tokenize": self.tokenize}

    def _state(self) -> State:
        keys, ids, offsets = self.encoded
        name = tokenizer_name(self.tokenize)
        return {"keys": keys_state(keys), "ids": ids, "offsets": offsets, "tokenize": name}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        ids = stored_array(state, "ids", np.int32, None)
        offsets = stored_array(state, "offsets", np.int64, None)
        if offsets[0] != 0 or offsets[-1] != len(ids):
            raise ValueError("the documents do not cover the tokens")
        ids.flags.writeable = offsets.flags.writeable = False
        encoded = Encoded(stored_keys(state["keys"]), ids, offsets)
        return cls.from_encoded(encoded, tokenizer_name(state["tokenize"]))


class Deferred:
    """A corpus that is read only when a model, having checked its settings, asks for it."""

    def __init__(self, read: Callable[[], Corpus]) -> None:
        self.corpus = cache(read)

    def __iter__(self) -> Iterator[list[Key]]:
        return iter(self.corpus())


def as_corpus(
    source: Source,
    workers: int | None,
    progress: bool | None,
    usual: Tokenize | None = "whitespace",
) -> Corpus:
    """What every trainer does with its first argument. `usual` split the model's earlier text."""
    if isinstance(source, Corpus | Deferred):
        return check_split(source if isinstance(source, Corpus) else source.corpus(), usual)
    opened = partial(open_source, source, usual, is_usual=True)
    return Corpus.__new__(Corpus)._read(opened, workers, progress)


def check_split(corpus: Corpus, tokenize: Tokenize | None, exactly: bool = False) -> Corpus:
    """Refuses a corpus whose tokens would quietly miss the words of a model.

    Text that was clean already is split at whitespace, and raw text then needs another tokenizer to
    match it. So unless `exactly`, such a model takes any corpus.
    """
    theirs, ours = tokenizer_name(corpus.tokenize), tokenizer_name(tokenize)
    if (
        ours
        and theirs not in (None, ours)
        and (exactly or ours != "whitespace")
        and corpus.n_tokens
    ):
        raise ValueError(
            f"the Corpus was split with tokenize={theirs!r}, and this model splits text with "
            f"{ours!r}: read it with tokenize={ours!r}"
        )
    return corpus


def _check(encoded: Encoded) -> None:
    keys, ids, offsets = encoded
    if offsets[0] != 0 or offsets[-1] != len(ids) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("the corpus is damaged: its documents are out of order")
    if len(ids) and ids.view(np.uint32).max() >= len(keys):
        raise ValueError("the corpus is damaged: it has ids that belong to no key")


def _select(encoded: Encoded, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> Encoded:
    """Some documents, just as if only they had been read."""
    offsets = running_total(ends - starts)
    numbers, used = np.full(len(encoded.keys), -1, np.int32), 0
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], BATCH))
    with Spool(np.int32) as spool:
        for first, end in pairwise([*cuts, len(starts)]):
            batch = np.empty(offsets[end] - offsets[first], np.int32)
            used = renumber(encoded.ids, starts[first:end], ends[first:end], numbers, used, batch)
            spool.append(batch)
        ids = spool.finish()
    present = np.flatnonzero(numbers >= 0)
    return Encoded(encoded.keys.take(present[np.argsort(numbers[present])]), ids, offsets)
