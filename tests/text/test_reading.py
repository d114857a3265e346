"""The parts of the reader that go round a slower, plainer way of doing the same."""

import io
from itertools import chain, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed._core.split import sound_middle
from fastembed.runtime import resources
from fastembed.text import decoding, reading

EDGES = b"\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
PARTS = [b"a", b" ", b"\r", b"\n", b"word ", *map(str.encode, "é한😀\ufeff")]


def decodes(data):
    return data.decode(errors="ignore").encode() == data


@pytest.mark.parametrize("place", [3, 65, 140])
def test_sound_bytes_are_those_that_python_decodes(place):
    sequences = map(bytes, chain(product(EDGES, repeat=3), product(EDGES[-5:], *[EDGES[:9]] * 3)))
    for sequence in sequences:
        data = (b"a" * place + sequence).ljust(150, b"z")
        assert sound_middle(data) == ((3, 150) if decodes(data) else (0, 0)), sequence


def outcome(read):
    try:
        return b"".join(read())
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize("errors", ["strict", "replace", "surrogateescape"])
@given(
    parts=st.lists(st.sampled_from(PARTS), max_size=60),
    damage=st.lists(st.tuples(st.integers(0, 60), st.sampled_from(EDGES)), max_size=2),
    size=st.integers(1, 40),
)
def test_bytes_and_errors_are_the_decoders(monkeypatch, errors, parts, damage, size):
    monkeypatch.setattr(decoding, "READ_SIZE", size)
    data = bytearray().join(parts)
    for place, byte in damage:
        data.insert(place, byte)
    texts = decoding.read_text(io.BytesIO(data), errors=errors)
    expected = outcome(lambda: (text.encode(errors="surrogatepass") for text in texts))
    assert outcome(lambda: decoding.read_utf8(io.BytesIO(data), errors=errors)) == expected


def assert_numbered_in_order(tokens, workers):
    corpus = fe.Corpus([" ".join(tokens)], workers=workers)
    numbers = {key: number for number, key in enumerate(dict.fromkeys(tokens))}
    assert corpus.table.tolist() == list(numbers)
    assert corpus.encoded.ids.tolist() == [numbers[token] for token in tokens]
    assert corpus.table.find_all(corpus.table).tolist() == list(numbers.values())


@pytest.mark.parametrize("workers", [1, 2, 16])
def test_keys_that_many_slices_meet_at_once_are_numbered_in_order(monkeypatch, workers):
    monkeypatch.setattr(reading, "SLICE", 2000)
    drifting = np.arange(200_000) // 2 + np.random.default_rng(0).integers(5000, size=200_000)
    assert_numbered_in_order([f"{i}" + "x" * (i % 14) for i in drifting.tolist()], workers)


def colliding_keys():
    """Two long keys with one hash: the second word cancels what the first has changed."""

    def mixed(word):
        z = (int.from_bytes(word, "little") + 17 * 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    for number in range(10**7, 10**8):
        word = b"%d" % number
        rest = mixed(b"aaaaaaaa") ^ mixed(word) ^ int.from_bytes(b"aaaaaaaa", "little")
        key = word + rest.to_bytes(8, "little")
        if key.isascii() and key.decode().split() == [key.decode()]:
            return "a" * 16, key.decode()
    raise AssertionError


@pytest.mark.parametrize("before", [0, 1, 9])
def test_long_keys_with_one_hash_stay_apart(monkeypatch, before):
    monkeypatch.setattr(reading, "SLICE", 8)
    assert_numbered_in_order(["b" * 16] * before + [*colliding_keys()] * 8, 2)


def test_a_large_table_is_indexed_again_when_it_is_asked(monkeypatch):
    monkeypatch.setattr(reading, "LARGE_TABLE", 1)
    assert fe.Corpus(["a b c"]).table.find("c") == 2


def test_keys_that_cannot_fit_are_refused_with_the_remedy(monkeypatch):
    monkeypatch.setattr(resources, "_physical_memory", lambda: 10**6)
    with pytest.raises(MemoryError, match=r"beyond [\d,]+ distinct tokens .* placeholder"):
        fe.Corpus(np.arange(10**6).reshape(-1, 10))


def test_a_list_of_open_files():
    streams = [io.BytesIO(b"a b\nc"), io.StringIO("d")]
    assert list(fe.Corpus(streams)) == [["a", "b"], ["c"], ["d"]]
    with pytest.raises(TypeError, match="an open file was expected"):
        fe.Corpus([io.StringIO("a"), "b"])


def test_iterating_reaches_keys_beyond_those_that_are_kept():
    rows = np.arange(300_000).reshape(-1, 1000)
    assert list(fe.Corpus(rows)) == rows.tolist()
