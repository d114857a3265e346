"""A vectorizer's terms: a compiled table, and scikit-learn's dict only for those who ask."""

from collections.abc import Callable, Mapping
from typing import Any

from fastembed.counts.tables import Table, table_of


def _noting_edits(method: Callable[..., Any]) -> Callable[..., Any]:
    def edit(self: "Columns", *arguments: Any, **keywords: Any) -> Any:
        self.edited = True
        return method(self, *arguments, **keywords)

    return edit


class Columns(dict[Any, int]):
    """The column of each term. It notes when it is edited, so that the table can follow."""

    edited = False

    __setitem__, __delitem__ = _noting_edits(dict.__setitem__), _noting_edits(dict.__delitem__)
    __ior__, update = _noting_edits(dict.__ior__), _noting_edits(dict.update)
    pop, popitem = _noting_edits(dict.pop), _noting_edits(dict.popitem)
    setdefault, clear = _noting_edits(dict.setdefault), _noting_edits(dict.clear)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Terms:
    def __init__(self, source: Table | Mapping[Any, int]) -> None:
        self._table: Table | None = None
        self._columns: Columns | None = None
        if isinstance(source, Mapping):
            self._columns = Columns(source)
        else:
            self._table = source

    def columns(self) -> Columns:
        if self._columns is None:
            terms = self.table().tolist()
            self._columns = Columns(zip(terms, range(len(terms)), strict=True))
        return self._columns

    def table(self) -> Table:
        """Each term's id is its column."""
        if self._table is None or (self._columns is not None and self._columns.edited):
            columns = self.columns()
            terms = sorted(columns, key=columns.__getitem__)
            if list(map(columns.__getitem__, terms)) != list(range(len(terms))):
                raise ValueError(
                    f"vocabulary_ must give its terms the columns 0 to {len(terms) - 1}, one each"
                )
            self._table, columns.edited = table_of(terms), False
        return self._table

    def __reduce__(self) -> tuple[Any, ...]:
        return Terms, (self.table(),)
