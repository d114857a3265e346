"""The settings of a word model, checked in one place."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar, Self

from fastembed.runtime.checks import flag, optional_whole, positive, real, whole
from fastembed.runtime.resources import worker_count
from fastembed.vectors.store import LARGEST_VECTOR

WIDEST_WINDOW = 10_000
MOST_NEGATIVES = 1_000


def checked_workers(name: str, workers: Any) -> int | None:
    worker_count(workers, name)
    return None if workers is None else int(workers)


def _zero_or_one(name: str, value: object) -> int:
    return int(flag(name, value))


CHECKS: dict[str, Callable[[str, Any], object]] = {
    "vector_size": partial(whole, least=1, most=LARGEST_VECTOR),
    "alpha": positive,
    "min_alpha": partial(real, least=0),
    "window": partial(whole, least=1, most=WIDEST_WINDOW),
    "shrink_windows": flag,
    "min_count": partial(whole, least=0),
    "max_vocab_size": partial(optional_whole, least=1),
    "max_final_vocab": partial(optional_whole, least=1),
    "sorted_vocab": _zero_or_one,
    "sample": partial(real, least=0),
    "sg": _zero_or_one,
    "hs": _zero_or_one,
    "negative": partial(whole, least=0, most=MOST_NEGATIVES),
    "ns_exponent": partial(real, least=-10, most=10),
    "cbow_mean": _zero_or_one,
    "epochs": partial(whole, least=1),
    "seed": partial(optional_whole, least=0),
    "workers": checked_workers,
    "progress": lambda name, value: None if value is None else flag(name, value),
}


@dataclass(frozen=True)
class Settings:
    """Fields are checked by name, so a setting means the same in every model."""

    checks: ClassVar[dict[str, Callable[[str, Any], object]]] = CHECKS
    """A subclass with settings of its own extends this."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, self.checks[name](name, value))

    @classmethod
    def pick(cls, values: dict[str, Any]) -> Self:
        """From a model's attributes or a constructor's arguments."""
        return cls(**{field.name: values[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class WordSettings(Settings):
    vector_size: int
    sg: int
    hs: int
    negative: int
    ns_exponent: float
    cbow_mean: int
    window: int
    shrink_windows: bool
    sample: float
    alpha: float
    min_alpha: float
    epochs: int
    min_count: int
    max_vocab_size: int | None
    max_final_vocab: int | None
    sorted_vocab: int
    seed: int | None
    workers: int | None
    progress: bool | None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.hs and not self.negative:
            raise ValueError("hs=0 and negative=0 leave nothing to train: set hs=1, or negative=5")
