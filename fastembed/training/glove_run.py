"""GloVe's settings, and one call to its `train`."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from fastembed._core.glove import Train
from fastembed.counts.cells import Cells
from fastembed.counts.cooccurrence import checked_memory, memory_limit
from fastembed.runtime.checks import positive, real
from fastembed.runtime.progress import Report
from fastembed.runtime.resources import worker_count
from fastembed.training.driver import Run
from fastembed.training.settings import Settings
from fastembed.training.tiles import Tiles, group_count
from fastembed.vectors.nearest import Floats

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


class GloVeRun(Run):
    unit = "cells"

    def __init__(
        self,
        cells: Cells,
        settings: GloVeSettings,
        epochs_before: int,
        opened: Callable[[], AbstractContextManager[Floats]],
    ) -> None:
        self.epochs, self.size = settings.epochs, (1 + cells.half) * cells.stored
        self.remedy = f"lower learning_rate, which is {settings.learning_rate:g}"
        self._settings, self._before, self._opened = settings, epochs_before, opened
        self._threads = worker_count(settings.workers)
        memory = memory_limit(settings.max_memory)
        groups = group_count(cells, settings.vector_size, memory, self._threads)
        self._tiles = Tiles(cells, groups, memory, settings.random(TILES), self._threads)

    @contextmanager
    def open_weights(self) -> Iterator[list[Floats]]:
        with self._opened() as self._weights:
            yield [self._weights]

    def epoch(self, number: int, report: Report) -> float:
        settings, groups = self._settings, self._tiles.groups
        batches = self._tiles.epoch(settings.random(EPOCHS, self._before + number))
        rates = settings.learning_rate, settings.x_max, settings.weight_exponent
        sums, batch, done = [], next(batches, None), 0
        while batch is not None:
            job = Train(self._weights, settings.vector_size, groups, *batch, *rates, self._threads)
            part = partial(_report_part, report, done / groups**2, job.chunks / groups**2)
            batch = job.run(part, meanwhile=lambda: next(batches, None))
            sums.append(job.sums)
            done += job.chunks
        cost, scale, trained = np.concatenate(sums).sum(axis=0).tolist()
        return float(cost / trained) if cost <= RUNAWAY * scale else math.inf


def _report_part(report: Report, start: float, size: float, fraction: float) -> None:
    report(start + size * fraction)
