"""Searching a vector store."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from fastembed.runtime.checks import optional_whole, whole
from fastembed.text.vocabulary import Key
from fastembed.vectors.contents import Contents
from fastembed.vectors.editing import listed
from fastembed.vectors.nearest import Floats, Indices, finite, nearest, scores_of, unit
from fastembed.vectors.store import KEY_TYPES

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


def rows_among(restrict_vocab: int | None, start: int = 0, end: int | None = None) -> slice:
    limit = optional_whole("restrict_vocab", restrict_vocab, 0)
    return slice(limit) if limit else slice(start, end or None)


def combine(contents: Contents, questions: list[Weighted]) -> tuple[Floats, list[list[int]]]:
    """The weighted sum of each question's terms, and the rows that it names."""
    if not all(questions):
        raise ValueError("most_similar needs a positive or a negative key")
    pairs = (zip(*terms, strict=True) for terms in questions)
    sums = [contents.total(terms, weights, True, False, False) for terms, weights in pairs]
    return np.array([vector for vector, _ in sums]), [rows for _, rows in sums]


def search(
    contents: Contents,
    questions: list[Weighted],
    topn: int,
    among: slice,
    allow: Iterable[Key] | None,
) -> list[Neighbours]:
    topn = max(0, whole("topn", topn, -(2**63)))
    if not questions:
        return []
    queries, named = combine(contents, questions)
    items, first = contents.matrix()[among], among.indices(len(contents.index))[0]
    chosen = None if allow is None else _allowed(contents, allow) - first
    if chosen is not None:
        chosen = chosen[(chosen >= 0) & (chosen < len(items))]
    most = min(topn, len(items)) + max(map(len, named))
    rows, scores = nearest(queries, items, most, allow=chosen)
    return _neighbours(contents, rows + first, scores, named, topn)


def _allowed(contents: Contents, allow: Iterable[Key]) -> Indices:
    keys = allow.tolist() if hasattr(allow, "tolist") else listed("allow", allow)
    if len(keys) and (isinstance(keys[0], bool) or not isinstance(keys[0], KEY_TYPES)):
        raise TypeError(f"allow must be a list of keys, but it holds {keys[0]!r:.60}")
    return contents.index.find_all(keys)


def _neighbours(
    contents: Contents, rows: Indices, scores: Floats, named: list[list[int]], topn: int
) -> list[Neighbours]:
    keys = iter(contents.index.at(rows.ravel()))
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
    contents: Contents, positive: Weighted, negative: Weighted, topn: int | None, among: slice
) -> Neighbours | Floats:
    if not positive:
        raise ValueError("most_similar_cosmul needs a positive key")
    if any(weight != 1 for _, weight in positive + negative):
        raise ValueError("most_similar_cosmul takes no weights")
    vectors, named = contents.stack((term for term, _ in positive + negative), True)
    items = contents.matrix()[among]
    shifted = np.array([(1 + np.linalg.norm(v) * scores_of(v, items)) / 2 for v in vectors])
    below = shifted[len(positive) :].prod(axis=0) + COSMUL_EPSILON
    scores = finite(shifted[: len(positive)].prod(axis=0) / below)
    if topn is None:
        return scores
    topn = min(max(0, whole("topn", topn, -(2**63))), len(items))
    best = nearest([[1]], scores[:, None], topn + len(named), "dot")
    return _neighbours(contents, *best, [named], topn)[0]


def cosines(first: Floats, second: Floats) -> Floats:
    """Row by row."""
    return np.asarray(np.einsum("...i,...i->...", unit(first), unit(second)))
