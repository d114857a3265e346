import contextlib
import json
import os
import pickle
import resource
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import fastembed as fe
from fastembed.storage import model_file
from fastembed.storage.model_file import read_model, write_model

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def vectors():
    return fe.KeyedVectors.from_arrays(["a", 5, "한"], np.arange(6).reshape(3, 2))


@pytest.fixture
def path(tmp_path, vectors):
    vectors.save(tmp_path / "v.fe")
    return tmp_path / "v.fe"


def test_one_safetensors_file_with_the_usual_permissions(path, vectors):
    (path.parent / "plain").touch()
    assert sorted(os.listdir(path.parent)) == ["plain", "v.fe"]
    assert path.stat().st_mode == (path.parent / "plain").stat().st_mode
    assert (safetensors.numpy.load_file(path)["vectors"] == vectors.vectors).all()


def test_saving_again_keeps_permissions_and_links(path, vectors):
    path.chmod(0o600)
    link = path.with_name("link.fe")
    link.symlink_to(path)
    vectors.vectors[0] = 9
    vectors.save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert fe.load(path)["a"].tolist() == [9, 9]


def test_a_compressed_name_gives_a_compressed_file(tmp_path, vectors):
    vectors.save(tmp_path / "v.fe.gz")
    assert (tmp_path / "v.fe.gz").read_bytes()[:2] == b"\x1f\x8b"
    assert fe.load(tmp_path / "v.fe.gz", "r")[5].tolist() == [2, 3]


def test_a_mapped_model_is_read_only_and_can_be_saved_over_itself(path):
    mapped = fe.load(path, mmap="r")
    assert type(mapped.vectors) is np.ndarray
    assert not mapped.vectors.flags.writeable
    mapped.save(path)
    fe.load(path, mmap="c").vectors[:] = 0
    assert mapped[5].tolist() == fe.load(path)[5].tolist() == [2, 3]


def test_strided_arrays_are_written_by_value(tmp_path):
    rows = np.arange(12.0).reshape(3, 4)[:, :2]
    write_model(tmp_path / "m", "Test", {"nested": {"rows": rows, "name": "é"}})
    stored = read_model(tmp_path / "m", None).state["nested"]
    assert (stored["rows"].tolist(), stored["name"]) == (rows.tolist(), "é")


def test_arrays_of_every_type_are_aligned_and_as_safetensors_reads_them(tmp_path):
    types = [*model_file.DTYPES.values(), ">i4"]
    arrays = {
        str(i): np.arange(3 * (i % 4)).astype(t).reshape(3, -1 if i % 4 else 0)
        for i, t in enumerate(types)
    }
    write_model(tmp_path / "m", "Test", arrays)
    mapped = read_model(tmp_path / "m", "r").state
    for found in (mapped, safetensors.numpy.load_file(tmp_path / "m")):
        np.testing.assert_equal(found, arrays)
    assert all(array.flags.aligned for array in mapped.values())


def test_what_could_not_be_read_again_is_not_written(path, monkeypatch):
    monkeypatch.setattr(model_file, "LONGEST_HEADER", 999)
    for state, cause in (({"a": np.ones(1, complex)}, "complex"), ({"a": "x" * 999}, "allows 999")):
        with pytest.raises(ValueError, match=f"not written.*{cause}"):
            write_model(path, "Test", state)
    assert len(fe.load(path)) == 3


@pytest.mark.parametrize("text", [b"ab\xf0", b"a\xc3\xa9", b"a\xfeb", b"abc\xfd1"])
def test_keys_that_are_not_utf8_are_refused(path, vectors, text):
    keys = {"bytes": np.frombuffer(text, np.uint8), "offsets": np.array([0, 1, 2, len(text)])}
    write_model(path, "KeyedVectors", vectors._state() | {"keys": keys})
    with pytest.raises(ValueError, match="not valid UTF-8"):
        fe.load(path, "r")


@contextlib.contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("method", ["save", "save_word2vec_format"])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(path, method):
    large, old = fe.KeyedVectors.from_arrays(range(500), np.ones((500, 9))), path.read_bytes()
    with pytest.raises(OSError, match=r"v\.fe"), full_disk():
        getattr(large, method)(path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (old, ["v.fe"])


def test_a_kill_during_a_save_leaves_the_old_file_and_nothing_else(path):
    script = """
import os, sys, fastembed as fe
os.fsync = lambda _: os.kill(os.getpid(), 9)
fe.KeyedVectors.from_arrays(["new"], [[1]]).save(sys.argv[1])
"""
    assert subprocess.call([sys.executable, "-c", script, path]) == -signal.SIGKILL
    assert (len(fe.load(path)), os.listdir(path.parent)) == (3, ["v.fe"])


def test_nan_is_not_saved(path, vectors):
    vectors.vectors[1, 1] = np.nan
    with pytest.raises(ValueError, match="not written: vectors holds NaN"):
        vectors.save(path)
    assert fe.load(path)[5].tolist() == [2, 3]


def test_no_flipped_bit_or_cut_changes_a_model_silently(path, vectors):
    whole = path.read_bytes()
    for at in range(len(whole)):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(content)
            with pytest.raises(ValueError, match=r"v\.fe"):
                fe.load(path)


def test_a_header_that_promises_too_much_is_refused(tmp_path):
    entry = {"dtype": "F32", "shape": [10**12], "data_offsets": [0, 4 * 10**12]}
    header = json.dumps({"__metadata__": {"fastembed": "{}"}, "vectors": entry}).encode()
    (tmp_path / "m").write_bytes(len(header).to_bytes(8, "little") + header)
    with pytest.raises(ValueError, match="damaged"):
        fe.load(tmp_path / "m")


def test_other_files_are_refused_with_what_to_do(path, vectors, monkeypatch):
    with pytest.raises(ValueError, match=r"holds a KeyedVectors, not a Word2Vec.*fastembed.load"):
        fe.Word2Vec.load(path)
    write_model(path, "load", {})
    with pytest.raises(ValueError, match="upgrade"):
        fe.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        vectors.save(path)
    with pytest.raises(ValueError, match=r"format version 99.*upgrade"):
        fe.load(path)
    path.write_bytes(pickle.dumps({"wv": "x" * 99}))
    with pytest.raises(ValueError, match=r"pickle.*save_word2vec_format"):
        fe.load(path)
    safetensors.numpy.save_file({"a": np.ones(3)}, path)
    with pytest.raises(ValueError, match="not a fastembed model"):
        fe.load(path)


@pytest.mark.parametrize(
    ("name", "values"), [("ids", [0, 7]), ("ids", [-1, 0]), ("offsets", [0, 9, 2])]
)
def test_a_mapped_corpus_with_wild_ids_never_reaches_a_kernel(tmp_path, name, values):
    state = fe.Corpus(["a", "b"])._state()
    write_model(tmp_path / "c", "Corpus", state | {name: np.array(values, state[name].dtype)})
    with pytest.raises(ValueError, match="damaged"):
        fe.Word2Vec(fe.load(tmp_path / "c", mmap="r"), min_count=1)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_files_of_format_1_open_whole(mmap):
    corpus = fe.load(FIXTURES / "corpus-1.fe", mmap)
    assert list(corpus) == [["a", "b", "a"], [], ["고양이", "b", "a"]]
    vocabulary = fe.load(FIXTURES / "vocabulary-1.fe", mmap)
    assert (vocabulary.keys, vocabulary.counts.tolist()) == (["a", "b", "고양이"], [3, 2, 1])
    assert fe.load(FIXTURES / "vectors-1.fe", mmap)[5].tolist() == [2, 3]
    model = fe.load(FIXTURES / "word2vec-1.fe", mmap)
    assert (model.wv.index_to_key, model.wv.tokenize) == (vocabulary.keys, "words")
    assert (model.hs, model.window, len(model.history), model.corpus_count) == (1, 2, 5, 3)
    assert model.syn1.any()
    assert model.syn1neg.any()
    assert model.train(corpus) == (30, 30)
