"""`save` and `load`, for any class that can give and take a state."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastembed._core.keys import INTEGER_MARK, KeyTable, from_arrays
from fastembed.storage.model_file import State, Stored, damage_in, read_model, write_model
from fastembed.storage.paths import Path, name_of

LARGEST_FACTOR = 1e20


class Saved(ABC):
    kind: ClassVar[str]
    """The public name of the class, by which `fastembed.load` finds it."""

    @abstractmethod
    def _state(self) -> State: ...

    @classmethod
    @abstractmethod
    def _from_state(cls, state: State) -> Self:
        """The file may hold anything: check whatever a kernel will trust."""

    def _summary(self) -> dict[str, object]:
        """What `fastembed info` prints."""
        return {}

    def save(self, path: Path) -> None:
        """Write one file. If that fails or is killed, an older file at `path` stays whole."""
        write_model(path, self.kind, self._state())

    @classmethod
    def load(cls, path: Path, mmap: str | None = None) -> Self:
        """Open what `save` wrote.

        Args:
            path: a file or URL.
            mmap: "r" maps the arrays read-only and shares them between processes; "c" maps them
                copy-on-write. Both skip the checksum.
        """
        return cls._from_stored(path, read_model(path, mmap))

    @classmethod
    def _from_stored(cls, path: Path, stored: Stored) -> Self:
        if stored.kind != cls.kind:
            raise ValueError(
                f"{name_of(path)} holds a {stored.kind}, not a {cls.kind}: "
                "open it with fastembed.load()"
            )
        with damage_in(path):
            return cls._from_state(stored.state)


def keys_state(keys: KeyTable) -> State:
    text, offsets = keys.arrays()
    return {"bytes": text, "offsets": offsets}


def stored_keys(state: State) -> KeyTable:
    text = stored_array(state, "bytes", np.uint8, None)
    offsets = stored_array(state, "offsets", np.int64, None)
    keys = from_arrays(text, offsets)
    if text.max(initial=0) > 0x7F and not _are_utf8(text, offsets):
        raise ValueError("a key is not valid UTF-8")
    return keys


def _are_utf8(text: NDArray[np.uint8], offsets: NDArray[np.int64]) -> bool:
    """Compiled code steps through a key by the lengths that its characters claim."""
    starts = offsets[: np.searchsorted(offsets, len(text))]
    firsts = text[starts]
    if (is_integer := firsts == INTEGER_MARK).any():
        text = text.copy()
        text[starts[is_integer]] = 0
    try:
        str(text.data, "utf-8", "surrogatepass")
    except UnicodeError:
        return False
    return not (firsts >> 6 == 0b10).any()  # such a key would begin inside a character


def stored_array(state: State, name: str, dtype: DTypeLike, *shape: int | None) -> Any:
    """`state[name]`, if it has this type and shape; None stands for any length."""
    array = state[name]
    if (
        not isinstance(array, np.ndarray)
        or (array.dtype, array.ndim, array.flags.aligned) != (np.dtype(dtype), len(shape), True)
        or any(wanted not in (None, size) for wanted, size in zip(shape, array.shape, strict=True))
    ):
        raise ValueError(f"{name} is not an array of {np.dtype(dtype)} with shape {shape}")
    return array


def stored_factors(state: State, name: str, dtype: DTypeLike, size: int) -> Any:
    """A short array of numbers that counts can be multiplied by, and squared, without overflow."""
    array = stored_array(state, name, dtype, size)
    if not np.abs(array).max(initial=0) <= LARGEST_FACTOR:
        raise ValueError(f"{name} holds a number beyond {LARGEST_FACTOR:g}, or NaN")
    return array
