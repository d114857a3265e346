"""The `most_similar` family."""

from collections.abc import Iterable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import Floats, scores_of, unit
from fastembed.vectors.editing import listed
from fastembed.vectors.queries import (
    Neighbours,
    Terms,
    combine,
    cosmul,
    rows_among,
    search,
    weighted,
)
from fastembed.vectors.store import VectorStore


class Searching(VectorStore):
    @overload
    def most_similar(
        self, positive: Terms = ..., negative: Terms = ..., topn: int = ..., *args: Any, **kw: Any
    ) -> Neighbours: ...
    @overload
    def most_similar(
        self, positive: Terms = ..., negative: Terms = ..., *, topn: None, **kw: Any
    ) -> Floats: ...
    def most_similar(  # type: ignore[misc]
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        *,
        allow: Iterable[Key] | None = None,
    ) -> Neighbours | Floats:
        """The keys with the highest cosine to the positive terms less the negative ones.

        Args:
            positive: a key or a vector, or a list of them; a pair (term, weight) sets a weight.
            negative: the same, with a weight of -1 unless one is given.
            topn: how many (key, cosine) pairs to return. The keys in the question are left out.
                None returns every key's cosine, as an array.
            clip_start: the first row to search.
            clip_end: the row before which to stop.
            restrict_vocab: search only so many rows from the top: the most frequent keys.
            indexer: an approximate index to ask instead, by its `most_similar(vector, topn)`.
            allow: search only these keys, such as the items in stock. Unknown ones are ignored.
        """
        terms = weighted(positive, 1) + weighted(negative, -1)
        among = rows_among(restrict_vocab, clip_start, clip_end)
        if topn is not None and indexer is None:
            return search(self.contents, [terms], topn, among, allow)[0]
        if allow is not None or (topn is not None and among != slice(0, None)):
            raise ValueError("topn=None and indexer= cannot be limited to some keys in this way")
        query = combine(self.contents, [terms])[0][0]
        if topn is None:
            return scores_of(query, self.contents.borrow()[among])
        return list(indexer.most_similar(unit(query), topn))

    def most_similar_batch(
        self,
        queries: Iterable[Terms],
        topn: int = 10,
        allow: Iterable[Key] | None = None,
        restrict_vocab: int | None = None,
    ) -> list[Neighbours]:
        """`most_similar` for each query, in one pass over the vectors.

        Args:
            queries: each a key, a vector, or a list such as [("king", 1), ("man", -1)].
            topn: how many (key, cosine) pairs to return for each.
            allow: search only these keys. Unknown ones are ignored.
            restrict_vocab: search only so many rows from the top: the most frequent keys.
        """
        if isinstance(queries, np.ndarray) and queries.ndim == 1 and queries.dtype.kind == "f":
            raise TypeError("queries must be many vectors, not one: pass [vector]")
        questions = [weighted(query, 1) for query in listed("queries", queries)]
        return search(self.contents, questions, topn, rows_among(restrict_vocab), allow)

    def analogy(self, a: Key, b: Key, c: Key, topn: int = 10) -> Neighbours:
        """`a` is to `b` as `c` is to what? The keys nearest to b - a + c.

        Args:
            topn: how many (key, cosine) pairs to return.
        """
        return self.most_similar([b, c], [a], topn)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Floats:
        """`most_similar` for one key."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Floats:
        """`most_similar` for one word."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Floats:
        """`most_similar` for one vector."""
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Neighbours | Floats:
        """As `most_similar`, by the multiplicative objective of Levy and Goldberg (2014)."""
        among = rows_among(restrict_vocab)
        return cosmul(self.contents, weighted(positive, 1), weighted(negative, 1), topn, among)
