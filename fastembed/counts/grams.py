"""From the units of a text, words or characters, to its terms: n-grams within frequency limits."""

import math
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.census import Census, holds_byte
from fastembed._core.ids import Counter
from fastembed._core.keys import KeyTable
from fastembed._core.terms import DocumentCounter, RowCounter
from fastembed.counts.tables import KEPT, RARE, Table, as_strings, columns_of, in_order
from fastembed.runtime.checks import real, whole

GRAMS_IN_SHARD = 1 << 19


class Grams(NamedTuple):
    """A term is `least` to `most` units, with spaces between them if `spaced`."""

    least: int = 1
    most: int = 1
    spaced: bool = True


class Units(NamedTuple):
    """Documents as in `Encoded`, with the role of each id."""

    keys: Table
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    roles: NDArray[np.uint8]


class Limits(NamedTuple):
    """As scikit-learn's arguments. `max_features` ranks by counts summed as `dtype`."""

    min_df: float
    max_df: float
    max_features: int | None
    binary: bool
    dtype: np.dtype


class Chosen(NamedTuple):
    terms: Table
    frequencies: NDArray[np.int64]
    """The number of documents that each term occurs in."""
    columns: NDArray[np.int32] | None
    """Where terms are single units: the column of each id, or -1."""


def document_limit(name: str, value: object) -> float:
    """`min_df` or `max_df`: an int is a number of documents, and a float a share."""
    return whole(name, value, 1) if isinstance(value, Integral) else real(name, value, 0, 1)


def choose_terms(units: Units, grams: Grams, limits: Limits, workers: int) -> Chosen:
    """The terms within the limits, in order. Units that are in none may be given the role RARE."""
    low, high = (
        limit if isinstance(limit, Integral) else limit * (len(units.offsets) - 1)
        for limit in (limits.min_df, limits.max_df)
    )
    span = max(1, math.ceil(min(low, 2**62))), math.floor(min(high, 2**62))
    if grams.most == 1:
        terms = units.keys
        ids, counts, seen = _single_units(units, *span, limits.max_features is not None, workers)
    else:
        terms, counts, seen = _grams(units, grams, *span, workers)
        ids = np.arange(len(terms))
    if not seen:
        raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
    if high < low:
        raise ValueError("max_df corresponds to < documents than min_df")
    if not len(ids):
        raise ValueError("After pruning, no terms remain. Try a lower min_df or a higher max_df.")
    if limits.max_features is not None and len(ids) > limits.max_features:
        totals = counts[:, 0 if limits.binary or limits.dtype.kind == "b" else 1]
        # Which of equal totals are kept depends on NumPy's sort, and so on the type that it sorts.
        ranked = np.argsort(-totals.astype(np.zeros(1, limits.dtype).sum().dtype))
        kept = np.sort(ranked[: limits.max_features])
        ids, counts = ids[kept], counts[kept]
    if grams.most > 1:
        return Chosen(
            terms if len(ids) == len(terms) else terms.take(ids), counts[:, 0].copy(), None
        )
    columns = np.full(len(terms), -1, np.int32)
    columns[ids] = np.arange(len(ids))
    return Chosen(terms.take(ids), counts[:, 0].copy(), columns)


def _totals(units: Units, workers: int) -> NDArray[np.int64]:
    return Counter(units.ids, len(units.keys), workers).count()


def _single_units(
    units: Units, fewest: int, most: int, with_totals: bool, workers: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
    found = DocumentCounter(units.ids, units.offsets, len(units.keys), workers).count()
    seen = (units.roles == KEPT) & (found > 0)
    ids = in_order(units.keys, np.flatnonzero(seen & (found >= fewest) & (found <= most)), workers)
    counts = [found[ids], _totals(units, workers)[ids]] if with_totals else [found[ids]]
    return ids, np.stack(counts, axis=1), int(np.count_nonzero(seen))


def _strings(table: Table) -> KeyTable:
    if (strings := as_strings(table)) is None:
        raise TypeError("n-grams are joined from str tokens: use ngram_range=(1, 1), or pass str")
    return strings


def _grams(
    units: Units, grams: Grams, fewest: int, most: int, workers: int
) -> tuple[Table, NDArray[np.int64], int]:
    keys = _strings(units.keys)
    found = DocumentCounter(units.ids, units.offsets, len(keys), workers).count()
    # A token with a space in it may be spelled like an n-gram of others, and then is that term.
    distinct = not (grams.spaced and holds_byte(keys, ord(" ")))
    with_singles = distinct and grams.least == 1
    grams = grams._replace(least=grams.least + with_singles)
    size = len(units.ids) * (grams.most - grams.least + 1)
    shards = max(size // GRAMS_IN_SHARD, min(8 * workers, 1 + size // 4096))

    def take_census() -> tuple[Table, NDArray[np.int64], int]:
        order = in_order(keys, np.flatnonzero((units.roles == KEPT) & (found > 0)), workers)
        kept = np.stack([order, found[order], _totals(units, workers)[order]], axis=1)
        census = Census(keys, units.ids, units.offsets, units.roles, *grams, fewest, most)
        census.deal(kept, with_singles, shards, workers)
        census.run()
        return census.collect()

    rare = (units.roles == KEPT) & (found < fewest) & distinct
    units.roles[rare] = RARE
    terms, counts, seen = take_census()
    if seen or not rare.any():
        return terms, counts, seen
    units.roles[rare] = KEPT  # only to learn whether the limits are the cause
    return take_census()


def count_terms(
    units: Units, grams: Grams, terms: Table, workers: int, columns: NDArray[np.int32] | None = None
) -> RowCounter:
    """How often each term occurs in each document. `columns` are those chosen from these units."""
    if columns is None and grams.least == 1:
        columns = columns_of(terms, units.keys, units.roles, workers)
    counter = RowCounter(units.ids, units.offsets, columns, len(terms), workers)
    if grams.most > 1:
        if not isinstance(terms, KeyTable):
            raise TypeError("n-grams are str, but the vocabulary holds terms of other types")
        longer = grams._replace(least=max(2, grams.least))
        counter.add_grams(_strings(units.keys), units.roles, *longer, terms)
    return counter.measure()
