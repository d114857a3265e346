"""Hooks into training."""

from collections.abc import Iterable
from typing import Any

EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class CallbackAny2Vec:
    """Override any of the methods. Each may query or save the model."""

    def on_train_begin(self, model: Any) -> None:
        """Called once, before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch, whose mean loss is `model.history[-1]`."""

    def on_train_end(self, model: Any) -> None:
        """Called once, after the last epoch."""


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
