"""Model files that are well formed, but whose parts disagree.

Every call on one must give finite numbers or a clear error. The input chooses a file, whether to
map it, and edits of three bytes each.
"""

import copy
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import fastembed as fe
from fastembed.storage import model_file
from fastembed.storage.model_file import State, read_model, write_model
from fastembed.storage.saved import stored_keys
from fuzz.common import quietly
from tests.subjects import SUBJECTS, TEXT, Text, fixture_of, is_clear, is_finite, text_of

Place = tuple[str, ...]

GONE, THEIRS = object(), object()
VALUES = [
    GONE, THEIRS, None, True, False, 0, 1, 2, -1, 17, 300, 2**31, 2**64, 10**400, 0.5, -1e38, 1e308,
    float("nan"), "", "words", "\ud800", [], [0], ["tuple", 2, 1], [[]], {}, np.zeros(3),
]  # fmt: skip
RESHAPES = [
    lambda a: a[:0],
    lambda a: a[1:],
    lambda a: a[:-1],
    lambda a: a[::-1],
    lambda a: a[..., :0],
    lambda a: a[..., :-1],
    lambda a: a[None],
    lambda a: a.T,
    lambda a: a.ravel(),
    lambda a: np.concatenate([a, a[-1:]]),
    lambda a: np.concatenate([a] * 20, axis=-1),
    *(lambda a, to=to: a.astype(to) for to in ("?", "u1", "i4", "i8", "u8", "f2", "f4", "f8")),
]
SPOTS = [slice(None), slice(1), slice(1, 2), slice(-1, None), slice(1, -1), slice(None, None, 3)]


class Original(NamedTuple):
    kind: str
    state: State
    other: State
    """Of the same kind, with other words and sizes."""
    text: Text


def places(state: State, above: Place = ()) -> Iterator[Place]:
    for name, value in sorted(state.items()):
        yield (*above, name)
        if isinstance(value, dict):
            yield from places(value, (*above, name))


def at(state: Any, place: Place) -> Any:
    for name in place:
        state = state.get(name) if isinstance(state, dict) else None
    return state


@cache
def original(number: int) -> Original:
    kind = list(SUBJECTS)[number // 2]
    with TemporaryDirectory() as folder:
        SUBJECTS[kind].make(TEXT.raw, 1).save(path := Path(folder, "new"))
        new, old = (read_model(file, None).state for file in (path, fixture_of(kind)))
    if number % 2:
        return Original(kind, new, old, TEXT)
    tables = (stored_keys(at(old, place[:-1])) for place in places(old) if place[-1] == "bytes")
    return Original(kind, old, new, text_of(max(tables, key=len).tolist(), 8))


def numbers_for(array: np.ndarray) -> list[Any]:
    if array.dtype.kind == "f":
        limits = np.finfo(array.dtype)
        return [0, -1, 1, 1e4, limits.max, limits.min, limits.smallest_subnormal, np.nan, np.inf]
    limits, most = np.iinfo(array.dtype if array.dtype.kind != "b" else "u1"), array.max(initial=0)
    return [0, -1, 1, 0xFD, 10**6, most, int(most) + 1, limits.min, limits.max]


def edits_of(value: Any) -> int:
    more = len(RESHAPES) + len(SPOTS) * len(numbers_for(np.zeros(1)))
    return len(VALUES) + more * isinstance(value, np.ndarray)


def edited(value: Any, edit: int, shift: int) -> tuple[Any, str]:
    if edit < len(VALUES):
        return copy.copy(VALUES[edit]) if edit > 1 else VALUES[edit], f"VALUES[{edit}]"
    if (edit := edit - len(VALUES)) < len(RESHAPES):
        return RESHAPES[edit](value), f"RESHAPES[{edit}]"
    which, spot = divmod(edit - len(RESHAPES), len(SPOTS))
    flat, number = value.flatten(), numbers_for(value)[which]
    flat[shift % max(1, len(flat)) :][SPOTS[spot]] = np.array(number).astype(value.dtype)
    return flat.reshape(value.shape), f"{number} at {SPOTS[spot]} from {shift}"


def mutated(source: Original, edits: bytes) -> tuple[State, list[str]]:
    state, notes = copy.deepcopy(source.state), []
    for start in range(0, min(len(edits), 18) - 2, 3):
        where, edit, shift = edits[start : start + 3]
        choices = list(places(state))
        if not choices:
            break
        *above, name = place = choices[where % len(choices)]
        value = at(state, place)
        value, note = edited(value, edit % edits_of(value), shift)
        parent = at(state, tuple(above))
        parent[name] = copy.deepcopy(at(source.other, place)) if value is THEIRS else value
        if value is GONE:
            del parent[name]
        notes.append(f"{'.'.join(place)}: {note}")
    return state, notes


def seeds() -> Iterator[bytes]:
    """Every single edit of every file."""
    for number in range(2 * len(SUBJECTS)):
        state = original(number).state
        for where, place in enumerate(places(state)):
            for edit in range(edits_of(at(state, place))):
                yield bytes([number, edit % 2, where, edit, 0])


def write(path: Path, kind: str, state: State, mmap: str | None) -> str | None:
    """Returns how to open it: NaN has no valid checksum, so only mapping gets past that."""
    with mock.patch.object(os, "fsync"):
        try:
            write_model(path, kind, state)
        except ValueError:
            with mock.patch.object(model_file, "_checksum", return_value=0):
                write_model(path, kind, state)
            return "r"
    return mmap


def use(kind: str, path: Path, mmap: str | None, text: Text) -> None:
    try:
        model = fe.load(path, mmap)
    except ValueError as error:
        if str(path) not in str(error):
            raise
        return
    _, queries, updates, _ = SUBJECTS[kind]
    for call in (
        lambda m, t: (repr(m), m._summary().keys()),
        *queries,
        lambda m, t: m.save(os.devnull),
        *updates,
        *(queries if updates else ()),
    ):
        try:
            result = call(model, text)
        except Exception as error:
            if not is_clear(error):
                raise
        else:
            assert is_finite(result), f"line {call.__code__.co_firstlineno} gave NaN or infinity"


def check(data: bytes, folder: Path) -> None:
    if len(data) < 2:
        return
    source, path = original(data[0] % (2 * len(SUBJECTS))), folder / "model.fe"
    with quietly():
        state, notes = mutated(source, data[2:])
        mmap = write(path, source.kind, state, "r" if data[1] % 2 else None)
        try:
            use(source.kind, path, mmap, source.text)
        except Exception as error:
            error.add_note(f"{source.kind}, mmap={mmap}, with {notes}")
            raise
