"""Searching a vector store."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from fastembed.runtime.checks import optional_whole, whole
from fastembed.text.vocabulary import Key
from fastembed.vectors.editing import listed
from fastembed.vectors.nearest import Floats, Indices, finite, nearest, scores_of, unit
from fastembed.vectors.store import KEY_TYPES, VectorStore

Term = Key | np.ndarray
Terms = Term | Iterable[Any] | None
"""A key or a vector; or a list of them, each perhaps paired with a weight."""

Weighted = list[tuple[Any, float]]
Neighbours = list[tuple[Key, float]]

COSMUL_EPSILON = 1e-6


def weighted(terms: Terms, default: float) -> Weighted:
    if terms is None:
        return []
    if isinstance(terms, KEY_TYPES) or (isinstance(terms, np.ndarray) and _is_vector(terms)):
        return [(terms, default)]
    pairs = []
    for term in terms:
        if isinstance(term, (*KEY_TYPES, np.ndarray)):
            pairs.append((term, default))
        elif isinstance(term, tuple | list) and len(term) == 2 and isinstance(term[1], Real):
            pairs.append((term[0], float(term[1])))
        else:
            raise TypeError(f"expected a key, a NumPy vector or (key, weight), not {term!r:.60}")
    return pairs


def _is_vector(array: np.ndarray) -> bool:
    return array.ndim == 1 and array.dtype.kind in "fiu"


def vectors_of(store: VectorStore, terms: Iterable[Any], norm: bool) -> tuple[Floats, list[int]]:
    """Each key's vector, at length 1 if `norm`, or a given vector as it is; and the keys' rows."""
    rows, given = list[int](), {}
    for term in terms:
        if isinstance(term, np.ndarray):
            if term.shape != (store.vector_size,):
                raise ValueError(
                    f"expected a vector of {store.vector_size} numbers, not shape {term.shape}"
                )
            given[len(rows)] = term
        rows.append(-1 if isinstance(term, np.ndarray) else store._index.row(term))
    vectors = store._matrix()[[row for row in rows if row >= 0] if given else rows]
    vectors = unit(vectors) if norm else finite(vectors)
    if given:
        known, vectors = vectors, np.empty((len(rows), store.vector_size), np.float32)
        vectors[np.array(rows) >= 0] = known
        vectors[list(given)] = finite(np.array(list(given.values()), np.float32))
    return vectors, rows


def rows_among(restrict_vocab: int | None, start: int = 0, end: int | None = None) -> slice:
    limit = optional_whole("restrict_vocab", restrict_vocab, 0)
    return slice(limit) if limit else slice(start, end or None)


def combine(store: VectorStore, questions: list[Weighted]) -> tuple[Floats, list[list[int]]]:
    """The weighted sum of each question's terms, and the rows that it names."""
    if not all(questions):
        raise ValueError("most_similar needs a positive or a negative key")
    vectors, rows = vectors_of(store, (term for terms in questions for term, _ in terms), True)
    weights = [weight for terms in questions for _, weight in terms]
    if set(weights) != {1}:
        vectors *= np.array(weights, np.float32)[:, None]
    starts, named, at = [], [], 0
    for terms in questions:
        starts.append(at)
        named.append(rows[at : (at := at + len(terms))])
    return vectors if at == len(questions) else np.add.reduceat(vectors, starts), named


def search(
    store: VectorStore,
    questions: list[Weighted],
    topn: int,
    among: slice,
    allow: Iterable[Key] | None,
) -> list[Neighbours]:
    topn = max(0, whole("topn", topn, -(2**63)))
    if not questions:
        return []
    queries, named = combine(store, questions)
    items, first = store._matrix()[among], among.indices(len(store))[0]
    chosen = None if allow is None else _allowed(store, allow) - first
    if chosen is not None:
        chosen = chosen[(chosen >= 0) & (chosen < len(items))]
    most = min(topn, len(items)) + max(map(len, named))
    rows, scores = nearest(queries, items, most, allow=chosen)
    return _neighbours(store, rows + first, scores, named, topn)


def _allowed(store: VectorStore, allow: Iterable[Key]) -> Indices:
    keys = allow.tolist() if hasattr(allow, "tolist") else listed("allow", allow)
    if len(keys) and (isinstance(keys[0], bool) or not isinstance(keys[0], KEY_TYPES)):
        raise TypeError(f"allow must be a list of keys, but it holds {keys[0]!r:.60}")
    return store._index.find_all(keys)


def _neighbours(
    store: VectorStore, rows: Indices, scores: Floats, named: list[list[int]], topn: int
) -> list[Neighbours]:
    keys = iter(store._index.at(rows.ravel()))
    return [
        [
            (key, score)
            for row, score, key in zip(its_rows, its_scores, keys, strict=False)
            if row not in left_out
        ][:topn]
        for its_rows, its_scores, left_out in zip(
            rows.tolist(), scores.tolist(), named, strict=True
        )
    ]


def cosmul(
    store: VectorStore, positive: Weighted, negative: Weighted, topn: int | None, among: slice
) -> Neighbours | Floats:
    if not positive:
        raise ValueError("most_similar_cosmul needs a positive key")
    if any(weight != 1 for _, weight in positive + negative):
        raise ValueError("most_similar_cosmul takes no weights")
    vectors, named = vectors_of(store, (term for term, _ in positive + negative), True)
    items = store._matrix()[among]
    shifted = np.array([(1 + np.linalg.norm(v) * scores_of(v, items)) / 2 for v in vectors])
    below = shifted[len(positive) :].prod(axis=0) + COSMUL_EPSILON
    scores = finite(shifted[: len(positive)].prod(axis=0) / below)
    if topn is None:
        return scores
    topn = min(max(0, whole("topn", topn, -(2**63))), len(items))
    best = nearest([[1]], scores[:, None], topn + len(named), "dot")
    return _neighbours(store, *best, [named], topn)[0]


def cosines(first: Floats, second: Floats) -> Floats:
    """Row by row."""
    return np.asarray(np.einsum("...i,...i->...", unit(first), unit(second)))
