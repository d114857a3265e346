"""fastText's .bin, against the bytes of its matrices and a round trip. Also as a gzip stream."""

import gzip
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastembed.vectors.facebook import read_facebook, write_facebook
from fuzz.common import quietly, read_or_refused

WORDS = ["</s>", "the", "고양이", "naïve😀"]


def seeds() -> Iterator[bytes]:
    entries = b"".join(word.encode() + struct.pack("<xqx", 9) for word in WORDS)
    for bucket, shortest, longest in ((5, 3, 6), (3, 1, 1), (0, 0, 0)):
        settings = struct.pack(
            "<12id", 2, 5, 5, 1, 5, 1, 2, 2, bucket, shortest, longest, 100, 1e-4
        )
        start = settings + struct.pack("<3iq", len(WORDS), len(WORDS), 0, 36)
        matrices = [
            struct.pack("<2q", rows, 2) + np.arange(2 * rows, dtype="<f4").tobytes()
            for rows in (len(WORDS) + bucket, len(WORDS))
        ]
        yield start + entries + b"".join(matrices)  # as written before 2017
        signature, unpruned = struct.pack("<2i", 793712314, 12), struct.pack("<q", -1)
        yield b"\0".join([signature + start + unpruned + entries, *matrices])


def check(data: bytes, folder: Path) -> None:
    with quietly():
        read_or_refused(read_facebook, folder / "a.bin", data, unicode_errors="backslashreplace")
        model, packed = (
            read_or_refused(read_facebook, folder / name, content, with_output=True)
            for name, content in (("a.bin", data), ("a.bin.gz", gzip.compress(data, 0)))
        )
    assert (model is None) == (packed is None)
    if model is None:
        return
    wv = model.wv
    assert data.endswith(model.output.tobytes())
    assert wv.vectors_vocab.tobytes() + wv.vectors_ngrams.tobytes() in data
    assert all(key.encode() + b"\0" in data for key in wv.index_to_key)
    words = [*wv.index_to_key, *["unseen", "고양이가", ""] * bool(wv.bucket)]
    try:
        expected = wv[words]
    except ValueError:
        assert np.abs(np.vstack([wv.vectors_vocab, wv.vectors_ngrams])).max() > 1e16  # too long
        return
    write_facebook(folder / "again.bin", model)
    for other in (packed, read_facebook(folder / "again.bin", with_output=True)):
        assert (other.settings, other.n_tokens) == (model.settings, model.n_tokens)
        np.testing.assert_equal((other.wv[words], other.output), (expected, model.output))
