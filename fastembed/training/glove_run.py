"""GloVe's settings, and one call to its `train`."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fastembed._core.glove import Train
from fastembed.counts.cells import Cells
from fastembed.runtime.checks import positive, real
from fastembed.runtime.progress import Report
from fastembed.runtime.resources import checked_memory, memory_limit, worker_count
from fastembed.training.driver import Run
from fastembed.training.settings import Settings
from fastembed.training.tiles import Tiles, group_count
from fastembed.vectors.arrays import Floats

# AdaGrad's clipped steps keep even a ruined model finite. It is known by a cost so many times
# that of predicting nothing.
RUNAWAY = 5
WEIGHTS, TILES, EPOCHS = range(3)  # streams of random numbers


@dataclass(frozen=True)
class GloVeSettings(Settings):
    vector_size: int
    epochs: int
    x_max: float
    weight_exponent: float
    learning_rate: float
    max_memory: int | None
    seed: int | None
    workers: int | None
    progress: bool | None

    checks = Settings.checks | {
        "x_max": positive,
        "weight_exponent": partial(real, least=0, most=10),
        "learning_rate": positive,
        "max_memory": checked_memory,
    }

    def random(self, stream: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng(None if self.seed is None else [self.seed, stream, number])


Opened = Callable[[], AbstractContextManager[Floats]]


class GloVeRun(Run):
    unit = "cells"

    def __init__(
        self, cells: Cells, settings: GloVeSettings, epochs_before: int, opened: Opened
    ) -> None:
        self.epochs, self.size = settings.epochs, (1 + cells.half) * cells.stored
        self.remedy = f"lower learning_rate, which is {settings.learning_rate:g}"
        self._cells, self._settings = cells, settings
        self._before, self._opened = epochs_before, opened
        self._threads = worker_count(settings.workers)

    @cached_property
    def _tiles(self) -> Tiles:
        settings, memory = self._settings, memory_limit(self._settings.max_memory)
        groups = group_count(self._cells, settings.vector_size, memory, self._threads)
        return Tiles.of(self._cells, groups, memory, settings.random(TILES), self._threads)

    @contextmanager
    def open_weights(self) -> Iterator[list[Floats]]:
        with self._opened() as self._weights:
            yield [self._weights]

    def train(self, number: int, report: Report) -> list[float]:
        """An epoch. Returns what `train_tiles` does."""
        random = self._settings.random(EPOCHS, self._before + number)
        plan = self._weights, self._tiles, self._settings
        return train_tiles(*plan, random, self._threads, report)

    def epoch(self, number: int, report: Report) -> float:
        cost, scale, trained = self.train(number, report)
        return cost / trained if cost <= RUNAWAY * scale else math.inf


def train_tiles(
    weights: Floats,
    tiles: Tiles,
    settings: GloVeSettings,
    random: np.random.Generator,
    threads: int,
    report: Report,
    same_words: bool = True,
) -> list[float]:
    """Returns the summed cost, the sum by which a runaway cost is told, and the cells trained."""
    cells = len(tiles.spans), tiles.records.array, *tiles.order(random)
    rates = settings.learning_rate, settings.x_max, settings.weight_exponent
    file = tiles.records.descriptor
    job = Train(weights, settings.vector_size, *cells, *rates, threads, same_words, file)
    job.run(report)
    if job.unreadable:
        raise OSError("a temporary file could not be read back (TMPDIR chooses the folder)")
    return list(job.sums.sum(axis=0).tolist())
