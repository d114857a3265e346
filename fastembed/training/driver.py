"""The epoch loop that every trained model runs: progress, callbacks, history and divergence."""

import logging
import math
import threading
import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NoReturn

from fastembed.runtime.checks import all_finite
from fastembed.runtime.progress import Report, progress_bar
from fastembed.storage.saved import Saved
from fastembed.training.callbacks import CallbackAny2Vec, notify
from fastembed.vectors.arrays import Floats
from fastembed.vectors.keyed import KeyedVectors

logger = logging.getLogger(__name__)


class TrainedModel(Saved):
    wv: KeyedVectors
    history: list[float]
    """The mean loss of each epoch so far."""
    _epochs_left = 0

    def __init__(self) -> None:
        self.history = []
        self._lock = threading.RLock()  # threads that train one model take turns

    def stop_training(self) -> None:
        """Begin no further epoch of the present training. For a callback, or another thread."""
        self._epochs_left = 0

    def _stores(self) -> list[KeyedVectors]:
        return [self.wv]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())


class Run(ABC):
    """One call to `train`, as the driver sees it."""

    epochs: int
    size: int
    """The units of work in an epoch."""
    unit: str
    remedy: str
    """What to do if training diverges."""

    @abstractmethod
    def open_weights(self) -> AbstractContextManager[list[Floats]]:
        """Lay the weights out for the kernels, and give them back to the model on exit."""

    @abstractmethod
    def epoch(self, number: int, report: Report) -> float:
        """Train one epoch with the weights open. Its mean loss; infinite if it ran away."""


def drive(
    model: TrainedModel,
    run: Run,
    callbacks: list[CallbackAny2Vec],
    progress: bool | None,
    epochs_left: int | None = None,
) -> None:
    """With `epochs_left`, only the last so many epochs of the run."""
    model._epochs_left = run.epochs if epochs_left is None else epochs_left
    first = run.epochs - model._epochs_left
    notify(callbacks, "on_train_begin", model)
    with (
        progress_bar(progress, "training", run.epochs * run.size, run.unit) as bar,
        ExitStack() as opened,
    ):
        weights: list[Floats] = []
        for number in range(first, run.epochs):
            if model._epochs_left:
                notify(callbacks, "on_epoch_begin", model)
            if not model._epochs_left:
                break
            started = time.perf_counter()
            weights = weights or opened.enter_context(run.open_weights())
            loss = run.epoch(number, bar.part(number * run.size, run.size))
            if not math.isfinite(loss):
                _diverged(model, run, number)
            if callbacks or model._epochs_left <= 1:
                if not all(map(all_finite, weights)):
                    _diverged(model, run, number)
                opened.close()
                weights = []
            model.history.append(loss)
            model._epochs_left = max(0, model._epochs_left - 1)
            status = f"epoch {number + 1}/{run.epochs}, loss {loss:.4f}"
            bar.note(status)
            speed = run.size / max(1e-9, time.perf_counter() - started)
            logger.info("%s, %s %s/s", status, f"{speed:,.0f}", run.unit)
            notify(callbacks, "on_epoch_end", model)
    notify(callbacks, "on_train_end", model)


def _diverged(model: TrainedModel, run: Run, number: int) -> NoReturn:
    for store in model._stores():
        store.contents.diverged = True
    raise ValueError(f"training diverged in epoch {number + 1}: {run.remedy}")
