"""Questions about similarity, asked of a vector store."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from fastembed.runtime.checks import whole
from fastembed.text.vocabulary import Key
from fastembed.vectors.nearest import Floats, nearest, scores_of, unit
from fastembed.vectors.store import KEY_TYPES, VectorStore

Terms = Key | np.ndarray | Iterable[Any] | None
"""A key or a vector; or a list of them, each perhaps paired with a weight."""

Neighbours = list[tuple[Key, float]]


def weighted(terms: Terms, default: float) -> list[tuple[Any, float]]:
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


def vector_of(store: VectorStore, term: Any) -> Floats:
    """A key's vector at length 1, or a given vector as it is."""
    if not isinstance(term, np.ndarray):
        return store.get_vector(term, norm=True)
    if term.shape != (store.vector_size,):
        raise ValueError(
            f"expected a vector of {store.vector_size} numbers, not shape {term.shape}"
        )
    return term.astype(np.float32)


def most_similar(
    store: VectorStore, terms: list[tuple[Any, float]], topn: int | None, among: slice
) -> Neighbours | Floats:
    if not terms:
        raise ValueError("most_similar needs a positive or a negative key")
    query = np.asarray(sum(vector_of(store, term) * weight for term, weight in terms), np.float32)
    items = store._matrix()[among]
    if topn is None:
        return scores_of(query, items)
    topn = max(0, whole("topn", topn, -(2**63)))
    given = {store._index.find(term) for term, _ in terms if isinstance(term, KEY_TYPES)}
    indices, scores = nearest(query[None], items, min(topn, len(items)) + len(given))
    rows = indices[0] + among.indices(len(store))[0]
    found = zip(rows.tolist(), store._index.at(rows), scores[0].tolist(), strict=True)
    return [(key, score) for row, key, score in found if row not in given][:topn]


def cosines(first: Floats, second: Floats) -> Floats:
    """Row by row."""
    return np.asarray(np.einsum("...i,...i->...", unit(first), unit(second)))
