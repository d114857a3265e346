import copy
import lzma
import math
import os
import pickle
import resource
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.counts.stanford import RECORD
from fastembed.storage.model_file import read_model, write_model

KIDS = [["kids", "like", "bread", "and", "butter"], ["babies", "like", "kids"]]


def zipf_text(seed, words, lengths):
    random = np.random.default_rng(seed)
    return [(random.zipf(1.2, length) % words).tolist() for length in lengths]


def direct_count(text, keys, window, weighting="harmonic", symmetric=True):
    rows, counts = {key: i for i, key in enumerate(keys)}, np.zeros((len(keys), len(keys)))
    for document in text:
        kept = np.array([rows[key] for key in document if key in rows], int)
        for d in range(1, min(window + 1, len(kept))):
            np.add.at(counts, (kept[:-d], kept[d:]), 1 / d if weighting == "harmonic" else 1)
    return counts + counts.T if symmetric else counts


def same(a, b):
    return a.vocabulary.keys == b.vocabulary.keys and not (a.matrix != b.matrix).nnz


@given(
    st.integers(1, 300),
    st.lists(st.sampled_from([0, 1, 2, 7, 60, 1500]), max_size=8),
    st.sampled_from([1, 2, 10, 17, 700]),
    st.integers(1, 4),
    st.sampled_from(["harmonic", "uniform"]),
    st.booleans(),
    st.sampled_from([1, 2, 7]),
    st.sampled_from([10_000, 50_000, 1e6]),
)
def test_counts_equal_a_direct_count_for_any_workers_and_memory(
    words, lengths, window, min_count, weighting, symmetric, workers, memory
):
    text = [*zipf_text(words, words, lengths), [0] * 4]
    settings = window, min_count, weighting, symmetric
    counts = fe.Cooccurrence(text, *settings, memory, workers=workers)
    expected = direct_count(text, counts.vocabulary.keys, window, weighting, symmetric)
    np.testing.assert_allclose(counts.matrix.toarray(), expected, rtol=1e-8)
    assert counts.matrix.has_canonical_format
    assert counts.matrix.nnz == np.count_nonzero(expected)
    assert same(counts, fe.Cooccurrence(text, *settings, workers=1))
    a, b = counts.vocabulary.keys[0], counts.vocabulary.keys[-1]
    assert [counts.count(a, b), counts.count(b, a)] == pytest.approx(expected[[0, -1], [-1, 0]])


def test_a_large_vocabulary_in_any_order():
    text = np.random.default_rng(0).permutation(20_000).reshape(-1, 2)
    words = fe.Vocabulary(range(20_001), [9] * 20_001)
    counts = fe.Cooccurrence(text, vocabulary=words)
    assert counts.vocabulary.counts.tolist() == [1] * 20_000 + [0]
    assert counts.matrix.nnz == counts.matrix.sum() == 20_000
    assert (counts.matrix[text[:, 0], text[:, 1]] == 1).all()
    assert counts.probability(0, given=20_000) == 0
    assert counts.ppmi().nnz == 20_000


@pytest.mark.parametrize("memory", [None, 100_000])
def test_counts_equal_stanfords_cell_by_cell(shared, tmp_path, memory):
    folder = shared / "reference"
    files = folder / "glove_vocab.txt", folder / "glove_cooccur.bin.xz"
    records = np.frombuffer(lzma.decompress(files[1].read_bytes()), RECORD)
    theirs = fe.Cooccurrence.load_stanford(*files, max_memory=memory)
    ours = fe.Cooccurrence(folder / "small.txt", max_memory=memory)
    rows = ours.vocabulary.table.find_all(theirs.vocabulary.table)
    assert ours.matrix.nnz == theirs.matrix.nnz == len(records) == 82_522
    i, j = records["row"] - 1, records["column"] - 1
    np.testing.assert_allclose(ours.matrix[rows[i], rows[j]].A1, records["value"], rtol=1e-12)
    assert np.array_equal(theirs.matrix[i, j].A1, records["value"])

    ours = fe.Cooccurrence(folder / "small.txt", vocabulary=theirs.vocabulary, max_memory=memory)
    ours.save_stanford(tmp_path / "vocab.txt", tmp_path / "cells.bin")
    assert (tmp_path / "vocab.txt").read_bytes() == files[0].read_bytes()
    written = np.sort(np.fromfile(tmp_path / "cells.bin", RECORD))
    assert (written[["row", "column"]] == records[["row", "column"]]).all()
    np.testing.assert_allclose(written["value"], records["value"], rtol=1e-12)


def test_a_frequent_pair_grows_past_float32():
    counts = fe.Cooccurrence(np.zeros((1, 200_000), int), window=101, weighting="uniform")
    assert counts.count(0, 0) == 2 * sum(200_000 - d for d in range(1, 102)) > 2**25


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize(("smoothing", "shift"), [(1, 1), (0.75, 1), (0, 0.5), (0.75, 2)])
def test_probabilities_and_pmi_follow_the_formula(symmetric, smoothing, shift):
    counts = fe.Cooccurrence(KIDS, 2, 1, "uniform", symmetric)
    keys = counts.vocabulary.keys
    joint = direct_count(KIDS, keys, 2, "uniform", symmetric)
    joint /= joint.sum()
    rows, columns = joint.sum(axis=1), joint.sum(axis=0)
    contexts = np.where(columns > 0, columns**smoothing, 0)
    expected = np.zeros_like(joint)
    for i, j in zip(*joint.nonzero(), strict=True):
        assert counts.probability(keys[j], given=keys[i]) == pytest.approx(joint[i, j] / rows[i])
        pmi = math.log(joint[i, j] / rows[i] / columns[j])
        assert counts.pmi(keys[i], keys[j]) == pytest.approx(pmi)
        expected[i, j] = max(0, pmi + math.log(columns[j] * contexts.sum() / contexts[j] / shift))
    ppmi = counts.ppmi(smoothing, shift)
    np.testing.assert_allclose(ppmi.toarray(), expected, atol=1e-12)
    assert ppmi.nnz == (expected > 1e-9).sum()


def test_the_worked_example():
    counts = fe.Cooccurrence(KIDS, window=1, min_count=1)
    assert (counts.count("kids", "like"), counts.count("kids", "bread")) == (2, 0)
    assert counts.pmi("kids", "like") == pytest.approx(math.log((2 / 12) / (2 / 12 * 4 / 12)))
    with pytest.raises(ValueError, match="never share a window"):
        counts.pmi("kids", "bread")
    with pytest.raises(KeyError, match="'jam' is not among the 6 words"):
        counts.count("kids", "jam")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ([], {}, "corpus is empty"),
        (KIDS, {}, "min_count=5 leaves no words.*occurs 2 times"),
        (["a", "b"] * 9, {}, "no pairs"),
        (KIDS, {"vocabulary": fe.Vocabulary(["jam"], [1])}, "no pairs"),
        (KIDS, {"vocabulary": fe.Vocabulary([], [])}, "vocabulary is empty"),
        ("missing.txt", {"window": 0}, "window must be at least 1"),
        ("missing.txt", {"weighting": "linear"}, "weighting must be one of"),
        ("missing.txt", {"max_memory": 4.0}, "max_memory is in bytes"),
    ],
)
def test_errors_name_the_cause(text, options, message):
    with pytest.raises(ValueError, match=message):
        fe.Cooccurrence(text, **options)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("memory", [None, 30_000])
def test_long_rows_that_threads_share_come_out_the_same(monkeypatch, symmetric, memory):
    text = fe.Corpus(zipf_text(0, 500, [5000, 70]))
    whole = fe.Cooccurrence(text, symmetric=symmetric, workers=1)
    monkeypatch.setattr("fastembed.counts.windows.SHORTEST_PART", 1)
    assert same(fe.Cooccurrence(text, symmetric=symmetric, max_memory=memory, workers=16), whole)


@pytest.mark.parametrize("room", [100, 30_000])
@pytest.mark.parametrize("train", [False, True])
def test_a_full_disk_is_named_and_leaves_nothing(tmp_path, monkeypatch, room, train):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    text = fe.Corpus(zipf_text(0, 500, [5000]))
    job, source = (fe.GloVe, fe.Cooccurrence(text)) if train else (fe.Cooccurrence, text)
    limits, open_files = resource.getrlimit(resource.RLIMIT_FSIZE), set(os.listdir("/dev/fd"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match=r"for temporary data.*TMPDIR") as failure:
            job(source, max_memory=10_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.filename == str(tmp_path)
    assert os.listdir(tmp_path) == []
    assert len(os.listdir("/dev/fd")) <= len(open_files)


@pytest.mark.parametrize("memory", [None, 10_000])
def test_saving_and_copying(tmp_path, memory):
    counts = fe.Cooccurrence(zipf_text(0, 200, [999]), 3, 2, max_memory=memory)
    assert counts._cells.values.on_disk == bool(memory)
    counts.save(tmp_path / "c.fe")
    copies = [fe.load(tmp_path / "c.fe", mmap) for mmap in (None, "r")]
    for other in [*copies, copy.deepcopy(counts), pickle.loads(pickle.dumps(counts))]:
        assert same(other, counts)
        assert other._summary() == counts._summary()
        assert other.pmi(1, 2) == counts.pmi(1, 2)


def test_a_file_of_the_first_format_opens():
    counts = fe.load(Path(__file__).parents[1] / "fixtures" / "cooccurrence-1.fe")
    assert same(counts, fe.Cooccurrence(KIDS, min_count=1))


@pytest.mark.parametrize(
    ("name", "value"), [("columns", 99), ("columns", -1), ("values", 0), ("starts", 10**9)]
)
def test_damaged_cells_never_reach_a_kernel(tmp_path, name, value):
    fe.Cooccurrence(KIDS, min_count=1).save(path := tmp_path / "c.fe")
    kind, state = read_model(path, None)
    state["cells"][name][3] = value
    write_model(path, kind, state)
    for use in (lambda c: c.matrix, lambda c: c.count("kids", "like"), fe.GloVe, fe.PPMI):
        with pytest.raises(ValueError, match="damaged"):
            use(fe.load(path, mmap="r"))


def stanford_files(folder, words, records, cut=0):
    (folder / "vocab.txt").write_bytes(words.encode())
    (folder / "cells.bin").write_bytes(np.array(records, RECORD).tobytes()[cut:])
    return folder / "vocab.txt", folder / "cells.bin"


def test_stanford_records_come_in_any_order_and_add_up(tmp_path):
    words, records = "\ufeffa\xa0b 7\r\nc 5 \r\n\r\n", [(2, 1, 0.5), (1, 1, 3), (2, 1, 2)]
    counts = fe.Cooccurrence.load_stanford(*stanford_files(tmp_path, words, records))
    assert counts.vocabulary.keys == ["a\xa0b", "c"]
    assert counts.matrix.toarray().tolist() == [[3, 0], [2.5, 0]]


@pytest.mark.parametrize(
    ("words", "records", "cut", "message"),
    [
        ("a 1\nb\n", [(1, 1, 1)], 0, "line 2: expected a word and its count"),
        ("a 1\na 1\n", [(1, 1, 1)], 0, "line 2: 'a' is listed twice"),
        ("", [(1, 1, 1)], 0, "vocab.txt is empty"),
        ("a 1\n", [], 0, "no records"),
        ("a 1\n", [(1, 1, 1)], 1, "ends inside record 1"),
        ("a 1\n", [(1, 1, 1), (1, 2, 1)], 0, "record 2: .* ids from 1 to 1"),
        ("a 1\n", [(0, 1, 1)], 0, "record 1"),
        ("a 1\n", [(1, 1, np.nan)], 0, "positive count"),
    ],
)
def test_bad_stanford_files_are_refused(tmp_path, words, records, cut, message):
    with pytest.raises(ValueError, match=message):
        fe.Cooccurrence.load_stanford(*stanford_files(tmp_path, words, records, cut))


@pytest.mark.parametrize(
    ("tokens", "second", "message"),
    [
        (["new york", "a"], "b", "'new york'"),
        (["5", 5], "b", "integer keys"),
        (["x", "y"], "a", "two files"),
    ],
)
def test_what_stanfords_files_cannot_hold_is_refused(tmp_path, tokens, second, message):
    with pytest.raises(ValueError, match=message):
        fe.Cooccurrence([tokens], min_count=1).save_stanford(tmp_path / "a", tmp_path / second)
    assert os.listdir(tmp_path) == []


def test_min_count_beside_a_vocabulary_is_refused():
    with pytest.raises(ValueError, match="drop min_count"):
        fe.Cooccurrence(["a b"], min_count=50, vocabulary=fe.Vocabulary(["a", "b"], [1, 1]))
