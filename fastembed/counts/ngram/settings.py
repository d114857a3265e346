"""What an n-gram model is asked to be, checked before any text is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from fastembed._core.ngram_trie import MOST_ORDER
from fastembed.runtime.checks import one_of, real, whole
from fastembed.runtime.resources import checked_memory

SMOOTHINGS = ("kneser-ney", "mle", "add-k")
MARKERS = ("<unk>", "<s>", "</s>")  # the first three keys of every model


@dataclass(frozen=True)
class Settings:
    order: int
    smoothing: str
    prune: tuple[int, ...]
    """A threshold for each order."""
    k: float
    """What is added to each count; 0 except under add-k."""
    max_memory: int | None

    @classmethod
    def checked(
        cls,
        order: int,
        smoothing: str,
        prune: int | Iterable[int] | None,
        k: float | None,
        max_memory: float | None,
    ) -> Self:
        order = whole("order", order, 1, MOST_ORDER)
        if one_of("smoothing", smoothing, SMOOTHINGS) == "add-k":
            k = 1.0 if k is None else real("k", k, 1e-12, 1e12)
        elif k is not None:
            raise ValueError(f"k applies only to smoothing='add-k', not {smoothing!r}")
        thresholds = _thresholds(0 if prune is None else prune, order)
        return cls(order, smoothing, thresholds, k or 0.0, checked_memory("max_memory", max_memory))


def _thresholds(prune: int | Iterable[int], order: int) -> tuple[int, ...]:
    several = isinstance(prune, Iterable) and not isinstance(prune, str)
    given = [whole("prune", count, 0) for count in (prune if several else [prune])]  # type: ignore[union-attr]
    if not 1 <= len(given) <= order:
        raise ValueError(f"prune has {len(given)} counts, but takes from 1 to order={order}")
    if given != sorted(given):
        raise ValueError(
            f"prune={given} would keep n-grams whose parts are gone: no count may be below the last"
        )
    return (*given, *given[-1:] * (order - len(given)))
