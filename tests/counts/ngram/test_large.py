"""Shards, spilling, and sizes past 32 bits."""

import errno
import gc
import sys
from itertools import count

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import fastembed as fe
from fastembed._core.keys import KeyTable
from fastembed._core.ngram_routes import Text
from fastembed._core.ngram_shards import COUNTS_SHELF
from fastembed._core.ngram_trie import END, Level, Trie
from fastembed.counts.ngram import estimating, levels, room, routing
from fastembed.counts.ngram.settings import MARKERS
from fastembed.models.ngram import NgramModel

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and sparse files")
sentence = st.lists(st.sampled_from([*"aaaaabbcde", "<unk>"]), max_size=9)


def zipfian(lines, length=20, words=5_000):
    return fe.Corpus(np.random.default_rng(0).zipf(1.3, (lines, length)) % words)


def assert_same(model, other):
    assert model.keys == other.keys
    np.testing.assert_equal(model._trie.levels, other._trie.levels)


@given(
    sentences=st.lists(sentence, min_size=1, max_size=40),
    order=st.integers(1, 7),
    smoothing=st.sampled_from(["kneser-ney", "kneser-ney", "mle", "add-k"]),
    prune=st.lists(st.sampled_from([0, 0, 1, 2, 5]), min_size=1, max_size=3).map(sorted),
    size=st.sampled_from([1, 2, 5, 20]),
)
def test_any_shards_give_the_model_that_one_gives(sentences, order, smoothing, prune, size):
    assume(sum(sentence.count("a") for sentence in sentences) > prune[0])
    settings = sentences, order, smoothing, prune[:order]
    whole = NgramModel(*settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routing, "LARGEST_SHARD", size)
        assert_same(NgramModel(*settings), whole)


@pytest.mark.parametrize("line", ["", "a", "a " * 1000, "a b " * 500])
def test_no_shard_is_large_however_repetitive_the_text(monkeypatch, line):
    sizes, count_shards = [], estimating.count_shards

    def measure(shards, plan, rounds, progress):
        sizes.extend(len(records) for _, held in rounds for records in held)
        count_shards(shards, plan, rounds, progress)

    monkeypatch.setattr(estimating, "count_shards", measure)
    NgramModel(["a", *[line] * (500_000 // (1 + len(line) // 2))], 5, max_memory=1e6)
    assert sum(sizes) > 450_000
    assert max(sizes) < routing.UNEVENNESS * routing.SMALLEST_SHARD


@pytest.mark.parametrize(("order", "prune"), [(1, None), (3, None), (5, [1, 1, 2])])
@pytest.mark.parametrize("max_memory", [10_000, 3e6])
def test_a_spilled_model_is_the_same(monkeypatch, tmp_path, order, prune, max_memory):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    corpus, sizes, scratch_map = zipfian(30_000), [], room.scratch_map
    monkeypatch.setattr(room, "scratch_map", lambda size: sizes.append(size) or scratch_map(size))
    expected = NgramModel(corpus, order, prune=prune)
    assert not sizes
    model = NgramModel(corpus, order, prune=prune, max_memory=max_memory)
    assert sum(sizes) > corpus.n_tokens
    assert not list(tmp_path.iterdir())
    assert_same(model, expected)
    del model
    assert not room._maps


@pytest.mark.parametrize("max_memory", [4, "1G", float("nan")])
def test_max_memory_is_checked_before_the_corpus_is_read(max_memory):
    with pytest.raises((ValueError, TypeError), match="max_memory"):
        NgramModel("no such file", max_memory=max_memory)


def test_a_disk_that_fills_at_any_point_is_named(monkeypatch):
    corpus, scratch_map = zipfian(3_000), room.scratch_map

    def filling(size):
        if next(left) <= 0:
            raise OSError(errno.ENOSPC, "No space left")
        return scratch_map(size)

    monkeypatch.setattr(room, "scratch_map", filling)
    left = count(1000, -1)
    NgramModel(corpus, max_memory=10_000)
    for allowed in range(0, 1000 - next(left) - 4, 3):
        left = count(allowed, -1)
        with pytest.raises(OSError, match="No space left"):
            NgramModel(corpus, max_memory=10_000)
    assert allowed > 20
    gc.collect()
    assert not room._maps


@linux
@pytest.mark.native
def test_a_model_larger_than_a_real_limit_trains_and_is_written(python, tmp_path):
    script = """
import re, resource, sys, numpy as np, fastembed as fe
def status(name):
    return 1024 * int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
corpus, train = fe.Corpus(np.random.default_rng(0).integers(0, 3000, (40_000, 30))), fe.NgramModel
room = 80_000_000
if len(sys.argv) > 2:
    resource.setrlimit(resource.RLIMIT_DATA, (status("VmData") + room, -1))
model = train(corpus, 9, workers=2)
assert 14 * sum(model.counts) > 1.3 * room
model.save(sys.argv[1])
model.save_arpa("/dev/null")
"""
    python(script, tmp_path / "free")
    python(script, tmp_path / "limited", "limit")
    assert_same(fe.load(tmp_path / "limited"), fe.load(tmp_path / "free"))


@pytest.mark.parametrize("smoothing", ["kneser-ney", "mle"])
def test_counts_past_32_bits(monkeypatch, smoothing):
    """As if the text were repeated: at order 1, hubs sum all that shards have counted."""
    times, count_hubs = 2**32 + 2**31, estimating.count_hubs

    def repeat(shards, *others):
        for slab in shards.shelves[COUNTS_SHELF]:
            slab[: len(slab) // 8 * 8].view(np.uint64)[:] *= times
        count_hubs(shards, *others)

    monkeypatch.setattr(estimating, "count_hubs", repeat)
    model = NgramModel(["a a a a b b"] * 1000, 1, smoothing)
    spread = 0 if smoothing == "mle" else 3 * 1.5 / (7000 * times) / 4
    expected = {"<unk>": spread, "a": 4 / 7, "b": 2 / 7, "</s>": 1 / 7}
    assert {w: model.probability(w) for w in expected} == pytest.approx(expected, 1e-2, abs=0)


def sparse(path, dtype, size):
    """Zeros that take no space."""
    array = np.memmap(path, dtype, "w+", shape=size)
    path.unlink()
    return array


@linux
def test_places_past_32_bits_are_read(tmp_path):
    size = 2**32 + 10
    ids = sparse(tmp_path / "ids", np.int32, size)
    ids[[2**31, 2**32 - 1, 2**32, size - 1]] = 1, 2, 3, 4
    text = Text(ids, np.array([0, 2**31, 2**32, size]), np.arange(10, 15, dtype=np.int32))
    assert text.places == size + 3
    found = text.records(np.array([2**31 + 1, 2**32 + 2, size + 2]), 3)
    assert found.tolist() == [[10, END, 11], [12, END, 13], [10, 14, END]]


@linux
def test_nodes_past_32_bits_are_found(tmp_path):
    """After "a b", whose nodes lie beyond 2^32, come "a" and "c"."""
    far, size = 2**32 + 4, 2**32 + 6
    kinds = np.int32, np.float32, np.float32, np.uint32
    words, values, backoffs, starts = (sparse(tmp_path / "a", kind, size + 1) for kind in kinds)
    words[far], values[far], backoffs[far], starts[far + 1 :] = 4, -0.5, -0.125, 2
    firsts = np.array([far] * 4 + [far + 1] * 3, np.uint64)
    unigrams = Level(levels.NO_WORDS, np.full(6, -2, np.float32), np.zeros(6, np.float32), firsts)
    last = np.array([3, 5], np.int32), np.array([-0.25, -0.75], np.float32)
    bigrams = Level(words[:size], values[:size], backoffs[:size], starts)
    trigrams = Level(*last, levels.NO_VALUES, levels.NO_STARTS)
    trie = Trie(KeyTable([*MARKERS, *"abc"]), [unigrams, bigrams, trigrams])
    model = NgramModel.__new__(NgramModel)._hold(trie, None, "whitespace", None, None)
    assert model.score("a b c", False, False) == -2 - 0.5 - 0.75
    assert model.score_batch(["a b b"], False, False) == [-2 - 0.5 - 0.125 - 2]
    assert [word for word, _ in model.predict("a b", 2)] == ["a", "c"]


@pytest.mark.parametrize("mmap", [None, "r"])
def test_wide_starts_give_the_same_answers(monkeypatch, reference, test_lines, tmp_path, mmap):
    narrow = NgramModel(reference / "small.txt", 4)
    monkeypatch.setattr(levels, "MOST_NARROW", 20_000)
    NgramModel(reference / "small.txt", 4).save(tmp_path / "m")
    wide = fe.load(tmp_path / "m", mmap)
    assert [level.starts.itemsize for level in wide._trie.levels[:3]] == [4, 8, 8]
    assert wide.score_batch(test_lines).tolist() == narrow.score_batch(test_lines).tolist()
    assert wide.predict("one of the") == narrow.predict("one of the")
    assert wide.generate(seed=1) == narrow.generate(seed=1)
    for name, model in {"narrow": narrow, "wide": wide}.items():
        model.save_arpa(tmp_path / name)
    assert (tmp_path / "wide").read_bytes() == (tmp_path / "narrow").read_bytes()
