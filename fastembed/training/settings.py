"""The settings of a word model, checked in one place."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

from fastembed.counts.limits import WIDEST_WINDOW
from fastembed.runtime.checks import flag, optional_whole, positive, real, whole
from fastembed.runtime.resources import worker_count
from fastembed.text.subwords import Subwords
from fastembed.vectors.contents import LARGEST_VECTOR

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
    "sample": partial(real, least=0, most=1e18),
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


class Form(NamedTuple):
    """How the kernel forms its inputs."""

    size: int
    window: int
    shrink_windows: bool
    skip_gram: bool
    mean: bool
    tag_count: int = 0
    """If not 0, so many tags and the whole window are concatenated."""

    @property
    def output_size(self) -> int:
        return self.size * (self.tag_count + 2 * self.window if self.tag_count else 1)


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

    @property
    def form(self) -> Form:
        window = self.window, self.shrink_windows
        return Form(self.vector_size, *window, bool(self.sg), bool(self.cbow_mean))


@dataclass(frozen=True)
class SubwordSettings(WordSettings):
    min_n: int
    max_n: int
    bucket: int
    jamo: bool

    checks = CHECKS | dict.fromkeys(["min_n", "max_n", "bucket", "jamo"], lambda _, value: value)

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(asdict(self.subwords))  # which checks them

    @property
    def subwords(self) -> Subwords:
        return Subwords(self.min_n, self.max_n, self.bucket, self.jamo)


@dataclass(frozen=True)
class DocumentSettings(WordSettings):
    """As in gensim, `sg` stands for PV-DBOW and `cbow_mean` for `dm_mean`."""

    dbow_words: int
    dm_concat: int
    dm_tag_count: int

    checks = CHECKS | {
        "dbow_words": _zero_or_one,
        "dm_concat": _zero_or_one,
        "dm_tag_count": partial(whole, least=1, most=LARGEST_VECTOR),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sg and self.dm_concat:
            raise ValueError("dm_concat=1 concatenates a window, which dm=0 lacks: set dm=1")
        if self.form.output_size > LARGEST_VECTOR:
            raise ValueError(
                f"dm_concat=1 would join {self.form.output_size:,} numbers, and the most is "
                f"{LARGEST_VECTOR:,}: lower window or vector_size"
            )

    @property
    def form(self) -> Form:
        form = super().form._replace(tag_count=self.dm_tag_count * self.dm_concat)
        return form._replace(window=0) if self.sg and not self.dbow_words else form
