"""Vector files, against a plain reader and a round trip. The first byte picks options."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fastembed as fe
from fuzz.common import read_or_refused

HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
ROWS = "the 0.25 -1.5e-3 3\n한 . . . 1.000000001 +.5 -0\nthe 1e-45 3.4e38 0.12345678901234567\n"


def seeds() -> Iterator[bytes]:
    row = np.array([0.25, -1e-40, 3e38], "<f4").tobytes()
    texts = [ROWS, f"3 3\n{ROWS}", f"\ufeff3 3\n\n{ROWS}".replace("\n", " \r\n"), "a\t1\rb\t2\r"]
    files = [*map(str.encode, texts), b"2 3\na " + row + b"\n\xc3\xa9 " + row]
    return (bytes([options]) + file for options in range(6) for file in files)


def text_rows(data: bytes, size: int) -> Iterator[tuple[bytes, list[float]]]:
    for line in data.split(b"\n"):
        if fields := re.findall(rb"[^ \t\r]+", line):
            yield b" ".join(fields[:-size]), list(map(float, fields[-size:]))


def binary_rows(data: bytes, size: int) -> Iterator[tuple[bytes, list[float]]]:
    while data := data.lstrip(b"\r\n"):
        key, _, data = data.partition(b" ")
        yield key, np.frombuffer(data, "<f4", size).tolist()
        data = data[4 * size :]


def check(data: bytes, folder: Path) -> None:
    options, data = data[0] if data else 0, data[1:]
    binary, no_header = (False, True, None)[options % 3], options % 6 == 3
    load, path = fe.KeyedVectors.load_word2vec_format, folder / "vectors.txt"
    store = read_or_refused(load, path, data, binary=binary, no_header=no_header)
    if store is None:
        return
    assert np.isfinite(store.vectors).all()
    if binary is not None:
        compare(store, data.removeprefix(b"\xef\xbb\xbf"), binary, no_header)
    if all(key.isprintable() and key and " " not in key for key in store.index_to_key):
        for binary in (False, True):
            store.save_word2vec_format(path, binary=binary)
            again = load(path, binary=binary)
            assert again.index_to_key == store.index_to_key
            assert again.vectors.tobytes() == store.vectors.tobytes()


def compare(store: fe.KeyedVectors, data: bytes, binary: bool, no_header: bool) -> None:
    if not binary and re.match(rb"[^\r\n\x00]*\r[^\r\n]", data):
        data = data.replace(b"\r", b"\n")
    header = None if no_header else HEADER.match(data)
    read = binary_rows if binary else text_rows
    rows = list(read(data[header.end() if header else 0 :], store.vector_size))
    if header:
        assert (len(rows), store.vector_size) == tuple(map(int, header.groups()))
    first = dict(reversed(rows))
    squeezed = [squeeze(key.encode()) for key in store.index_to_key]
    assert set(squeezed) == set(map(squeeze, first))
    if len(set(squeezed)) == len(squeezed) == len(first):  # keys that differ in more than spacing
        wanted = {squeeze(key): values for key, values in first.items()}
        expected = np.reshape([wanted[key] for key in squeezed], store.vectors.shape)
        np.testing.assert_array_max_ulp(store.vectors, expected.astype(np.float32), 1)


def squeeze(key: bytes) -> bytes:
    return key.translate(None, b" \t\r")
