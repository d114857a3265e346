"""Opening a model file of any kind."""

from typing import Any

import fastembed
from fastembed.storage.model_file import read_model
from fastembed.storage.paths import Path, name_of
from fastembed.storage.saved import Saved


def load(path: Path, mmap: str | None = None) -> Any:
    """Open whatever `.save(path)` wrote. Loading never runs code.

    Args:
        path: a file or URL.
        mmap: "r" maps the arrays read-only and shares them between processes; "c" maps them
            copy-on-write. Both skip the checksum.
    """
    stored = read_model(path, mmap)
    cls = getattr(fastembed, stored.kind) if stored.kind in fastembed.__all__ else None
    if not (isinstance(cls, type) and issubclass(cls, Saved)):
        raise ValueError(f"{name_of(path)} holds a {stored.kind!r}: upgrade fastembed to open it")
    return cls._from_stored(path, stored)
