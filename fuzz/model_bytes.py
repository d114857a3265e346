"""Any bytes as a model file: read, it is refused or unchanged; mapped, it is safe to use."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastembed.storage.model_file import Stored, read_model
from fuzz.common import quietly
from fuzz.model_state import original, use
from tests.subjects import SUBJECTS, fixture_of


def seeds() -> Iterator[bytes]:
    return (fixture_of(kind).read_bytes() for kind in SUBJECTS)


def number_of(kind: str) -> int:
    return 2 * list(SUBJECTS).index(kind)


def read(path: Path, mmap: str | None) -> Stored | None:
    try:
        return read_model(path, mmap)
    except ValueError as error:
        if str(path) not in str(error):
            raise
        return None


def check(data: bytes, folder: Path) -> None:
    path = folder / "model.fe"
    path.write_bytes(data)
    if stored := read(path, None):
        np.testing.assert_equal(stored.state, original(number_of(stored.kind)).state)
    if (stored := read(path, "r")) and stored.kind in SUBJECTS:
        with quietly():
            use(stored.kind, path, "r", original(number_of(stored.kind)).text)
