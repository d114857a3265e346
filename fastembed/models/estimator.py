"""What the scikit-learn style classes share: threads, and their parameters in a model file."""

from collections.abc import Iterable, Mapping
from typing import Any, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator

from fastembed.runtime.resources import worker_count
from fastembed.storage.model_file import State
from fastembed.storage.saved import Saved


class Estimator(Saved, BaseEstimator):  # type: ignore[misc]
    """`_state` holds `"parameters": self._parameters()`; `_from_state` starts with `_unfitted`."""

    n_jobs: int | None

    def _workers(self) -> int:
        return worker_count(self.n_jobs, "n_jobs")

    def _parameters(self, omit: Iterable[str] = ()) -> State:
        """The constructor's arguments as JSON, but for those that the class stores itself."""
        values = self.get_params(deep=False)
        return {name: _stored(name, values[name]) for name in sorted(values.keys() - set(omit))}

    @classmethod
    def _unfitted(cls, parameters: State, **omitted: object) -> Self:
        values = {name: _restored(name, value) for name, value in parameters.items()}
        return cls(**values, **omitted)


class LostFunction:
    """Stands for a function that a model had when it was saved: a file holds no code."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *_: object) -> NoReturn:
        raise ValueError(
            f"this model was saved with a function as {self.name}, which a file cannot hold: "
            f"give it again with set_params({self.name}=...)"
        )

    def __repr__(self) -> str:
        return "<a function that was not saved>"


def _stored(name: str, value: Any) -> Any:
    """Plain values stand for themselves, and the others are a list that starts with their type."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.dtype) or (name == "dtype" and isinstance(value, type)):
        return ["dtype", np.dtype(value).name]
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # it has moved on since the fit, so it could not repeat it
    if callable(value):
        return ["function"]
    if isinstance(value, Mapping):
        return ["dict", *([_stored(name, k), _stored(name, v)] for k, v in value.items())]
    if isinstance(value, set | frozenset):
        return ["set", *(_stored(name, item) for item in sorted(value, key=repr))]
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        kind = "tuple" if isinstance(value, tuple) else "list"
        return [kind, *(_stored(name, item) for item in value)]
    raise TypeError(f"{name} holds a {type(value).__name__}, which cannot be saved: use pickle")


def _restored(name: str, value: Any) -> Any:
    if isinstance(value, dict | np.ndarray):
        raise ValueError(f"{name} is a {type(value).__name__}")
    if not isinstance(value, list):
        return value
    kind, *items = value
    if kind == "dtype":
        return np.dtype(items[0]).type
    if kind == "function":
        return LostFunction(name)
    if kind == "dict":
        return {_restored(name, key): _restored(name, item) for key, item in items}
    containers: dict[str, Any] = {"set": set, "tuple": tuple, "list": list}
    return containers[kind](_restored(name, item) for item in items)
