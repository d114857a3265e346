"""Searching a vector store."""

from collections.abc import Iterable
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np

from fastembed.runtime.checks import optional_whole, whole
from fastembed.text.vocabulary import Key
from fastembed.vectors.arrays import Floats, Indices, finite, projections, threads_for, unit
from fastembed.vectors.contents import Contents
from fastembed.vectors.editing import listed
from fastembed.vectors.nearest import best_of, distinct_rows, search_dense
from fastembed.vectors.store import KEY_TYPES

Term = Key | np.ndarray
Terms = Term | Iterable[Any] | None
"""A key or a vector; or a list of them, each perhaps paired with a weight."""

Weighted = list[tuple[Any, float]]
Neighbours = list[tuple[Key, float]]

TERM_TYPES = (*KEY_TYPES, np.ndarray)
COSMUL_EPSILON = 1e-6


def weighted(terms: Terms, default: float) -> Weighted:
    if terms is None:
        return []
    if isinstance(terms, KEY_TYPES) or (isinstance(terms, np.ndarray) and _is_vector(terms)):
        return [(terms, default)]
    pairs = []
    for term in terms:
        if isinstance(term, TERM_TYPES):
            pairs.append((term, default))
        elif isinstance(term, tuple | list) and len(term) == 2 and isinstance(term[1], Real):
            pairs.append((term[0], float(term[1])))
        else:
            raise TypeError(f"expected a key, a NumPy vector or (key, weight), not {term!r:.60}")
    return pairs


def _is_vector(array: np.ndarray) -> bool:
    return array.ndim == 1 and array.dtype.kind in "fiu"


def rows_among(restrict_vocab: int | None, start: int = 0, end: int | None = None) -> slice:
    limit = optional_whole("restrict_vocab", restrict_vocab, 0)
    return slice(limit) if limit else slice(start, end or None)


def combine(contents: Contents, questions: list[Weighted]) -> tuple[Floats, list[list[int]]]:
    """The weighted sum of each question's terms, and the rows that it names."""
    if not all(questions):
        raise ValueError("most_similar needs a positive or a negative key")
    queries, named = np.empty((len(questions), contents.size), np.float32), []
    for i, question in enumerate(questions):
        terms, weights = zip(*question, strict=True)
        queries[i], rows = contents.total(terms, weights, True, False, False)
        named.append(rows)
    return queries, named


def _count(topn: int) -> int:
    """As in gensim, a negative count is 0."""
    return max(0, min(topn, 2**62) if type(topn) is int else whole("topn", topn, -(2**63)))


def search(
    contents: Contents,
    questions: list[Weighted],
    topn: int,
    among: slice,
    allow: Iterable[Key] | None,
) -> list[Neighbours]:
    topn = _count(topn)
    if not questions:
        return []
    queries, named = combine(contents, questions)
    first, end, _ = among.indices(len(contents.index))
    sketch = contents.sketch_for(len(questions), end) if allow is None and not first else None
    items = contents.borrow()[first:end]
    chosen = None if allow is None else _allowed(contents, allow) - first
    if chosen is not None:
        chosen = distinct_rows(chosen[(chosen >= 0) & (chosen < len(items))], len(items))
    most = topn + max(map(len, named))
    threads = threads_for(items.size * len(queries))
    rows, scores = search_dense(queries, items, most, True, chosen, threads, sketch)
    return contents.index.neighbours(rows + first if first else rows, scores, named, topn)


def _allowed(contents: Contents, allow: Iterable[Key]) -> Indices:
    keys = allow.tolist() if hasattr(allow, "tolist") else listed("allow", allow)
    if len(keys) and (isinstance(keys[0], bool) or not isinstance(keys[0], KEY_TYPES)):
        raise TypeError(f"allow must be a list of keys, but it holds {keys[0]!r:.60}")
    return contents.index.find_all(keys)


def cosmul(
    contents: Contents, positive: Weighted, negative: Weighted, topn: int | None, among: slice
) -> Neighbours | Floats:
    if not positive:
        raise ValueError("most_similar_cosmul needs a positive key")
    if any(weight != 1 for _, weight in positive + negative):
        raise ValueError("most_similar_cosmul takes no weights")
    vectors, named = contents.stack((term for term, _ in positive + negative), True)
    shifted = projections(vectors, contents.borrow()[among])
    shifted += 1
    shifted /= 2
    scores: Floats = reduce(np.multiply, shifted[: len(positive)])
    scores /= reduce(np.multiply, shifted[len(positive) :], np.float32(1)) + COSMUL_EPSILON
    finite(scores)
    if topn is None:
        return scores
    topn = _count(topn)
    return contents.index.neighbours(*best_of(scores, topn + len(named)), [named], topn)[0]


def cosines(first: Floats, second: Floats) -> Floats:
    """Row by row."""
    return np.asarray(np.einsum("...i,...i->...", unit(first), unit(second)))
