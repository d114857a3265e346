"""Writing the word2vec text and binary formats."""

from typing import IO

import numpy as np

from fastembed.runtime.checks import all_finite
from fastembed.storage.atomic import open_output
from fastembed.storage.paths import Path
from fastembed.text.vocabulary import Key
from fastembed.vectors.nearest import Floats
from fastembed.vectors.store import VectorStore

BATCH = 1 << 18  # numbers


def write_word2vec(store: VectorStore, path: Path, binary: bool, header: bool) -> None:
    vectors, keys = store._matrix(), store._index.table()
    if not all_finite(vectors):
        raise ValueError("vectors hold NaN or infinity, and were not written")
    step = 1 + BATCH // store.vector_size
    with open_output(path) as stream:
        if header:
            stream.write(b"%d %d\n" % vectors.shape)
        for start in range(0, len(vectors), step):
            rows = np.arange(start, min(start + step, len(vectors)))
            _write_rows(stream, keys.tolist(rows), vectors[rows], binary)


def _write_rows(stream: IO[bytes], keys: list[Key], vectors: Floats, binary: bool) -> None:
    layout = b" %.9g" * vectors.shape[1]  # nine digits give every float32 back
    for key, vector in zip(keys, vectors, strict=True):
        numbers = b" " + vector.tobytes() if binary else layout % tuple(vector.tolist())
        stream.write(_key_bytes(key) + numbers + b"\n")


def _key_bytes(key: Key) -> bytes:
    text = str(key).encode()
    if text.split() != [text]:
        raise ValueError(
            f"the word2vec formats cannot hold the key {key!r}, which is empty or has white space: "
            "rename it, or use save()"
        )
    return text
