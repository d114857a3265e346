"""FastText's vectors, with gensim's names."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastembed.storage.model_file import State
from fastembed.storage.saved import stored_array
from fastembed.text.decoding import File
from fastembed.text.subwords import Subwords
from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import Floats
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.subword_contents import SubwordContents
from fastembed.vectors.tables import as_table, resized


class FastTextKeyedVectors(KeyedVectors):
    """Vectors composed of character n-grams, so that a word that was never seen has one too.

    `word in wv` is true of every str; `word in wv.key_to_index` tells whether it was seen.

    Args:
        vector_size: the length of a vector.
        min_n: the fewest characters in an n-gram.
        max_n: the most; 0 for no n-grams.
        bucket: how many rows the n-grams share; 0 for no n-grams.
        count: rows to allocate for `add_vector` to fill.
        dtype: always float32.
        jamo: count a Hangul syllable as its two or three letters.
    """

    kind = "FastTextKeyedVectors"
    contents_class = SubwordContents
    contents: SubwordContents
    compatible_hash = True

    def __init__(
        self,
        vector_size: int,
        min_n: int,
        max_n: int,
        bucket: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        *,
        jamo: bool = False,
    ) -> None:
        subwords = Subwords(min_n, max_n, bucket, jamo)
        super().__init__(vector_size, count, dtype)
        self.contents.hold(subwords, np.zeros_like(self.vectors), self.vectors_ngrams)

    def _hold(self, contents: Any) -> None:
        super()._hold(contents)
        self.vectors_ngrams_lockf: Floats = np.ones(1, np.float32)
        """As `vectors_lockf`, for the rows of `vectors_ngrams`."""

    @property
    def subwords(self) -> Subwords:
        """Which n-grams stand for a word."""
        return self.contents.subwords

    @property
    def min_n(self) -> int:
        """The fewest characters in an n-gram."""
        return self.subwords.min_n

    @property
    def max_n(self) -> int:
        """The most characters in an n-gram."""
        return self.subwords.max_n

    @property
    def bucket(self) -> int:
        """The rows of `vectors_ngrams`; 0 if there are no n-grams."""
        return self.subwords.bucket

    @property
    def vectors_vocab(self) -> Floats:
        """Each key's own row. After an edit, call `adjust_vectors`."""
        return self.contents.vocab

    @vectors_vocab.setter
    def vectors_vocab(self, vectors: ArrayLike) -> None:
        self.contents.vocab = as_table("vectors_vocab", vectors)

    @property
    def vectors_ngrams(self) -> Floats:
        """A row for each bucket. After an edit, call `adjust_vectors`."""
        return self.contents.ngrams

    @vectors_ngrams.setter
    def vectors_ngrams(self, vectors: ArrayLike) -> None:
        self.contents.ngrams = as_table("vectors_ngrams", vectors)

    @property
    def vectors_vocab_lockf(self) -> Floats:
        """Another name for `vectors_lockf`."""
        return self.vectors_lockf

    @vectors_vocab_lockf.setter
    def vectors_vocab_lockf(self, factors: Floats) -> None:
        self.vectors_lockf = factors

    @property
    def buckets_word(self) -> Sequence[np.ndarray]:
        """For each key, the buckets of its n-grams."""
        return _BucketsByRow(self.contents)

    def recalc_char_ngram_buckets(self) -> None:
        """Does nothing: buckets are never cached."""

    def adjust_vectors(self, *, workers: int | None = None) -> None:
        """Make `vectors` anew: the mean of each key's own row and the rows of its n-grams.

        Args:
            workers: threads; by default, every usable core.
        """
        keys, own = self.contents.index.table(), self.contents.tables()[0]
        self.vectors, self.vectors_vocab = self.contents.compose(keys, own, workers), own

    def resize_vectors(self, seed: int = 0) -> None:
        """Make the tables fit `index_to_key` and `bucket`. New rows are small random vectors."""
        self.vectors_ngrams = resized(self.vectors_ngrams, self.bucket, seed + 1)
        self.vectors_vocab = resized(self.vectors_vocab, len(self), seed)
        self.vectors = self.vectors_vocab
        super().resize_vectors(seed)
        self.adjust_vectors()

    def get_vector(self, word: Key, norm: bool = False) -> Floats:
        """A read-only copy of a word's vector, seen or not, at length 1 if `norm`."""
        return self.contents.vector(word, norm)

    def get_sentence_vector(self, sentence: Iterable[Key]) -> Floats:
        """The mean of the tokens' vectors, each at length 1. `embed` does this for many texts."""
        return self.get_mean_vector(sentence)

    def intersect_word2vec_format(
        self, fname: File, lockf: float = 0.0, *args: Any, **kwargs: Any
    ) -> None:
        """As for `KeyedVectors`, but a word that shares n-grams cannot be frozen: pass lockf=1."""
        if self.bucket and lockf != 1:
            raise ValueError(
                f"lockf={lockf} cannot hold a word still, as its n-grams learn: pass lockf=1"
            )
        super().intersect_word2vec_format(fname, lockf, *args, **kwargs)

    def _summary(self) -> dict[str, object]:
        return super()._summary() | asdict(self.subwords)

    def _state(self) -> State:
        factors = np.asarray(self.vectors_ngrams_lockf, np.float32).reshape(-1)
        return super()._state() | {"ngrams_lockf": factors}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        store = super()._from_state(state)
        store.vectors_ngrams_lockf = np.array(stored_array(state, "ngrams_lockf", np.float32, None))
        return store


class _BucketsByRow(Sequence[np.ndarray]):
    """Hashes a key when it is asked for, so it follows the keys and takes no memory."""

    def __init__(self, contents: SubwordContents) -> None:
        self._contents = contents

    def __len__(self) -> int:
        return len(self._contents.index)

    def __getitem__(self, row: Any) -> Any:
        rows = range(len(self))[row]
        if isinstance(rows, range):
            return [self[i] for i in rows]
        return self._contents.subwords.of(self._contents.index.at([rows])[0]).view(np.uint32)


def vectors_from_state(state: State) -> KeyedVectors:
    """For a model that saves vectors of either kind inside its own state."""
    return (FastTextKeyedVectors if "subwords" in state else KeyedVectors)._from_state(state)
