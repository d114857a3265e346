"""The smaller readers: test sets, Stanford GloVe's files, and the projector's.

The first byte picks one. For those that take two files, a "|" parts them.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fastembed as fe
from fuzz.common import lines_of, quietly

RECORD = np.dtype("<i4,<i4,<f8")
STORE = fe.KeyedVectors.from_arrays(list("abcde"), np.random.default_rng(0).normal(size=(5, 3)))


def seeds() -> Iterator[bytes]:
    yield b'\0# note\nw1\tw2\tscore\na\tb\t1.5\n"c"\td\t-2e1\r\nA\te\t3\t\nx\ty\t0\n'
    yield b"\1: one\na b c d\n\nA B x y\r\n:two\n# note\nb a d c\n"
    yield b"\2a 5\nb 3\n|" + np.array([(1, 2, 0.5), (2, 1, 3), (1, 2, 1)], RECORD).tobytes()
    yield b"\3word\tcount\na\t1\nb c\t2\n|0.5\t1\n-2e3\t4\n"
    yield b"\4a 5\nb c\t7\n|2 1\na 0.5\nb c 1\n"


def pairs(first: Path, _: Path) -> None:
    pearson, spearman, unknown = STORE.evaluate_word_pairs(first)
    assert abs(pearson[0]) <= 1 >= abs(spearman[0])
    assert 0 <= unknown < 100


def analogies(first: Path, _: Path) -> None:
    *sections, total = STORE.evaluate_word_analogies(first, dummy4unknown=True)[1]
    lines = {tuple(line.upper().split()) for line in lines_of(first.read_bytes().decode())}
    assert sections
    assert {*total["correct"], *total["incorrect"]} <= lines


def stanford(first: Path, second: Path) -> None:
    matrix = fe.Cooccurrence.load_stanford(first, second).matrix.toarray()
    expected = np.zeros(matrix.shape)
    for row, column, value in np.fromfile(second, RECORD):
        expected[row - 1, column - 1] += value
    np.testing.assert_allclose(matrix, expected)


def projector(first: Path, second: Path) -> None:
    vectors = fe.KeyedVectors.load_projector(second, first).vectors
    numbers = second.read_bytes().removeprefix(b"\xef\xbb\xbf").split()
    np.testing.assert_array_max_ulp(vectors.ravel(), np.float32(list(map(float, numbers))), 1)


def counts(first: Path, second: Path) -> None:
    found = fe.KeyedVectors.load_word2vec_format(second, first).expandos["count"]
    lines = filter(str.strip, lines_of(first.read_bytes().decode()))
    assert set(found.tolist()) <= {int(line.split()[-1]) for line in lines}


READERS = pairs, analogies, stanford, projector, counts


def check(data: bytes, folder: Path) -> None:
    paths = folder / "first.txt", folder / "second.txt"
    for path, content in zip(paths, data[1:].partition(b"|")[::2], strict=True):
        path.write_bytes(content)
    try:
        with quietly():
            READERS[sum(data[:1]) % len(READERS)](*paths)
    except ValueError as error:
        if str(folder) not in str(error):
            raise
