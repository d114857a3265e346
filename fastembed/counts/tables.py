"""Tables of terms. A user's analyzer may return any hashable, which no compiled table holds."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastembed._core.census import holds_byte, in_byte_order
from fastembed._core.keys import INTEGER_MARK, KeyTable
from fastembed._core.terms import ColumnFinder

KEPT, RARE = 0, 3  # roles of a unit, as in csrc/terms/grams.h


class ObjectTable:
    """As much of a `KeyTable` as vectorizers use."""

    def __init__(self, terms: list[Any]) -> None:
        self._terms = terms
        self._ids = {term: i for i, term in enumerate(terms)}

    def __len__(self) -> int:
        return len(self._terms)

    def find(self, term: Hashable) -> int:
        return self._ids.get(term, -1)

    def tolist(self) -> list[Any]:
        return list(self._terms)

    def take(self, ids: ArrayLike) -> "Table":
        return table_of(self._terms[i] for i in np.asarray(ids).tolist())


Table = KeyTable | ObjectTable


def table_of(terms: Iterable[Hashable]) -> Table:
    distinct: list[Any] = list(terms)
    try:
        return KeyTable(distinct)
    except TypeError:
        return ObjectTable(distinct)


def columns_of(
    terms: Table, units: Table, roles: NDArray[np.uint8], workers: int
) -> NDArray[np.int32]:
    """The id among `terms` of each kept unit, or -1."""
    if isinstance(terms, KeyTable) and isinstance(units, KeyTable):
        finder = ColumnFinder(terms, units, roles, workers)
        finder.run()
        return finder.columns
    columns = np.fromiter(map(terms.find, units.tolist()), np.int32, len(units))
    columns[roles != KEPT] = -1
    return columns


def as_strings(table: Table) -> KeyTable | None:
    """The table, if every term is a str."""
    if isinstance(table, KeyTable) and not holds_byte(table, INTEGER_MARK):
        return table
    return None


def in_order(table: Table, ids: NDArray[np.intp], workers: int) -> NDArray[np.int64]:
    """The ids, as `sorted` would arrange their terms."""
    if (strings := as_strings(table)) is not None:
        return in_byte_order(strings, ids, workers)
    return np.array(sorted(ids.tolist(), key=table.tolist().__getitem__), np.int64)
