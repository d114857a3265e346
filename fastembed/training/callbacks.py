"""Hooks into training."""

from collections.abc import Iterable
from typing import Any

from fastembed.storage.atomic import check_output
from fastembed.storage.paths import Path

EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class CallbackAny2Vec:
    """Override any of the methods. Each may query or save the model, or call `stop_training`."""

    def on_train_begin(self, model: Any) -> None:
        """Called once, before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch, whose mean loss is `model.history[-1]`."""

    def on_train_end(self, model: Any) -> None:
        """Called once, after the last epoch."""


class Checkpoint(CallbackAny2Vec):
    """Saves the model after each epoch, so that a training that is killed can be taken up again.

    Args:
        path: the file, which each save replaces whole.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved_unfinished = False

    def on_train_begin(self, model: Any) -> None:
        check_output(self.path)

    def on_epoch_end(self, model: Any) -> None:
        model.save(self.path)
        self._saved_unfinished = model._epochs_left > 0

    def on_train_end(self, model: Any) -> None:
        if self._saved_unfinished:  # training was stopped early since
            self.on_epoch_end(model)


Callbacks = Iterable[CallbackAny2Vec]


def checked_callbacks(callbacks: Callbacks | None) -> list[CallbackAny2Vec]:
    """Any object with one of the methods will do, so gensim's own subclasses work."""
    if not isinstance(callbacks, Iterable | None):
        raise TypeError("callbacks must be a list, as in callbacks=[callback]")
    listed = list(callbacks or ())
    for callback in listed:
        if isinstance(callback, type) or not any(hasattr(callback, event) for event in EVENTS):
            raise TypeError(f"a callback must be an instance of CallbackAny2Vec, not {callback!r}")
    return listed


def notify(callbacks: list[CallbackAny2Vec], event: str, model: object) -> None:
    for callback in callbacks:
        if hasattr(callback, event):
            getattr(callback, event)(model)
