import contextlib
import gzip
import io
import os

import numpy as np
import pytest
from gensim.models import KeyedVectors as Gensim
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.vectors import reading

load = fe.KeyedVectors.load_word2vec_format
ROWS = "the 0.5 -1.25\n고양이 1e-3 2\nend +.5 7.\n"
TEXT = "3 2\n" + ROWS
KEYS, VECTORS = ["the", "고양이", "end"], np.float32([[0.5, -1.25], [1e-3, 2], [0.5, 7]])


def binary(header=b"3 2\n", end=b"\n", keys=KEYS, vectors=VECTORS):
    keys = (key if isinstance(key, bytes) else key.encode() for key in keys)
    return header + b"".join(
        k + b" " + v.tobytes() + end for k, v in zip(keys, vectors, strict=True)
    )


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "v").write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / "v", **options)

    return read


def assert_equal(ours, theirs):
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (TEXT, {}),
        (ROWS, {}),
        (ROWS, {"no_header": True}),
        (TEXT.replace("\n", "\r\n"), {}),
        (TEXT.replace("\n", "\r"), {}),
        (TEXT.replace("\n", " \n"), {}),
        (TEXT.replace(" ", "\t"), {}),
        (TEXT.replace(" ", "  ").replace("\n", "\n "), {}),
        ("\ufeff" + TEXT, {}),
        ("\ufeff" + ROWS, {}),
        (TEXT + "\n \r\n\n", {}),
        (TEXT[:-1], {}),
        (TEXT.encode("cp949"), {"encoding": "cp949"}),
        (TEXT.encode("utf-16"), {"encoding": "utf-16"}),
        (binary(), {"binary": True}),
        (binary(end=b""), {"binary": True}),
        (binary(), {"binary": None}),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_vectors(read, content, options):
    assert_equal(read(content, **options), fe.KeyedVectors.from_arrays(KEYS, VECTORS))


@pytest.mark.parametrize("key", [". . .", "a\xa0b", "at name@domain.com", "\x85", "66", "", "nan"])
@pytest.mark.parametrize("header", ["", "3 2\n"])
def test_odd_keys_stay_whole(read, key, header):
    assert read(header + ROWS.replace("고양이", key)).index_to_key == ["the", key, "end"]
    assert read(header + ROWS.replace("the", key or ". .")).index_to_key[0] == (key or ". .")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            TEXT.replace("end", "route 66"),
            {},
            "line 4: 3 values, but the header promises 2.*route 66",
        ),
        (ROWS.replace(" 2\n", "\n\n"), {}, "line 2: 1 value, but the first row has 2"),
        (ROWS.replace("2\nend", "2 end"), {}, "line 2"),
        (TEXT.replace("7.", "7,5"), {}, "line 4: '7,5' is not"),
        (TEXT.replace("7.", "nan"), {}, "line 4: 'nan' is not"),
        (TEXT.replace("7.", "1e39"), {}, "line 4: '1e39' is not"),
        (TEXT.replace("7.", "1e"), {}, "line 4: '1e' is not"),
        (TEXT.replace(" ", ","), {}, "line 1: expected a header"),
        (TEXT, {"no_header": True}, "line 2: 2 values"),
        ("4 2\n" + ROWS, {}, "promises 4 vectors, but 3 follow"),
        ("2 2\n" + ROWS, {}, "promises 2 vectors, but 3 follow"),
        ("999999999999999 2\n" + ROWS, {}, "promises 999,999,999,999,999 vectors, but 3"),
        ("3 999999\n" + ROWS, {}, "line 1: .*65,536"),
        ("", {}, "empty"),
        (TEXT, {"key_type": int}, "line 2: .*'the'"),
        (TEXT.encode("cp949"), {}, "line 3: .*encoding="),
        (TEXT.encode("utf-16"), {}, "encoding='utf-16'"),
        (gzip.compress(TEXT.encode()), {}, r"compressed: .*\.gz"),
        (TEXT, {"binary": True}, "binary=False"),
        (TEXT, {"datatype": np.float16}, "float32"),
        (binary(), {}, "binary=True"),
        (binary(b"4 2\n"), {"binary": True}, "promises 4 vectors, but 3 follow"),
        (binary(b"2 2\n"), {"binary": True}, "promises 2 vectors, but 3 follow"),
        (binary()[:-3], {"binary": True}, "entry 3: .*after 2 whole vectors.*promises 3"),
        (binary(vectors=VECTORS * np.float32([[1], [np.inf], [1]])), {"binary": True}, "entry 2"),
        (binary(keys=["a", b"\xea\xb3", "c"]), {"binary": True}, "entry 2: .*unicode_errors="),
    ],
)
def test_a_malformed_file_is_refused_with_its_place(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("lee_fasttext.bin", "load_facebook_vectors"),
        ("lee_fasttext_new.bin", "load_facebook_vectors"),
        ("word2vec_3.3", "pickle"),
    ],
)
@pytest.mark.parametrize("is_binary", [False, True])
def test_another_kind_of_file_names_the_right_call(name, remedy, is_binary):
    with pytest.raises(ValueError, match=remedy):
        load(datapath(name), binary=is_binary)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("lee_fasttext.vec", {}),
        ("lee_fasttext.vec", {"limit": 10}),
        ("crime-and-punishment.vec", {}),
        ("pang_lee_polarity_fasttext.vec", {"encoding": "latin-1", "limit": 1500}),
        ("toy-model.vec", {}),
        ("word2vec_pre_kv_c", {}),
        ("high_precision.kv.txt", {}),
        ("high_precision.kv.bin", {"binary": True}),
        ("euclidean_vectors.bin", {"binary": True, "limit": 99}),
        ("poincare_vectors.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
        (
            "w2v_keyedvectors_load_test.modeldata",
            {"unicode_errors": "ignore", "fvocab": datapath("w2v_keyedvectors_load_test.vocab")},
        ),
    ],
)
def test_gensims_samples_read_as_gensim_reads_them(name, options):
    ours, theirs = (
        load(datapath(name), **options),
        Gensim.load_word2vec_format(datapath(name), **options),
    )
    assert_equal(ours, theirs)
    assert_equal(load(datapath(name), **options | {"binary": None}), theirs)
    np.testing.assert_array_equal(ours.expandos["count"], theirs.expandos["count"])


@pytest.mark.parametrize("name", ["v", "v.gz"])
@pytest.mark.parametrize("is_binary", [False, True])
def test_each_side_reads_what_the_other_writes(pair, tmp_path, name, is_binary):
    ours = pair[0].vectors_for_all(pair[0].index_to_key[:500], copy_vecattrs=True)
    files = str(tmp_path / name), str(tmp_path / "counts"), is_binary
    ours.save_word2vec_format(*files)
    theirs = Gensim.load_word2vec_format(*files)
    assert_equal(ours, theirs)
    theirs.save_word2vec_format(*files)
    assert_equal(load(*files), ours)
    assert (load(*files).expandos["count"] == ours.expandos["count"]).all()


def test_options_write_what_gensim_writes(tmp_path):
    for kind, name in ((fe.KeyedVectors, "ours"), (Gensim, "theirs")):
        wv = kind(2)
        wv.add_vectors(KEYS, VECTORS)
        wv.set_vecattr("end", "count", 4)
        files = str(tmp_path / name), str(tmp_path / f"{name}.counts")
        wv.save_word2vec_format(*files, total_vec=6)
        wv.save_word2vec_format(*files, write_header=False, prefix="*dt_", append=True)
    for ending in ("", ".counts"):
        assert (tmp_path / f"ours{ending}").read_bytes() == (
            tmp_path / f"theirs{ending}"
        ).read_bytes()


def test_numbers_are_the_shortest_that_read_back_exactly():
    random = np.random.default_rng(0)
    powers = np.arange(255, dtype=np.uint32) << 23
    bits = [random.integers(0, 2**32, 200_000, np.uint32), powers, powers + 1, powers[1:] - 1]
    usual = np.float32(random.normal(size=20_000) * 10.0 ** random.integers(-6, 5, 20_000))
    numbers = np.concatenate([usual, np.concatenate(bits).view(np.float32), -powers.view("f4")])
    numbers = numbers[np.isfinite(numbers)]
    fe.KeyedVectors.from_arrays(range(len(numbers)), numbers[:, None]).save_word2vec_format(
        file := io.BytesIO()
    )
    written = file.getvalue().decode().split()[3::2]
    assert np.array(written, float).astype(np.float32).tobytes() == numbers.tobytes()
    assert load(io.BytesIO(file.getvalue())).vectors.tobytes() == numbers.tobytes()
    assert list(map(float, written[: len(usual)])) == [float(str(x)) for x in usual]


@given(
    st.lists(st.from_regex(r"[+-]?[0-9]{1,25}(\.[0-9]{0,30})?([eE]-?[01]?[0-9])?", fullmatch=True))
)
def test_any_decimal_is_read_as_python_reads_it(texts):
    texts = [text for text in ["0.5", *texts] if abs(float(text)) < 3e38]
    read = load(io.StringIO("key " + " ".join(texts)))
    assert read.vectors.tobytes() == np.float32(list(map(float, texts))).tobytes()


@given(st.sampled_from([TEXT.encode(), ROWS.encode(), binary()]), st.data())
def test_a_damaged_file_is_read_or_refused(content, data):
    at = data.draw(st.integers(0, len(content)))
    damaged = content[:at] + data.draw(st.binary(max_size=3)) + content[at + 2 :]
    with contextlib.suppress(ValueError):
        assert np.isfinite(load(io.BytesIO(damaged), binary=None).vectors).all()


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
@pytest.mark.parametrize("block", [997, 1 << 19])
def test_rows_may_straddle_blocks(monkeypatch, tmp_path, options, block):
    wv = fe.KeyedVectors.from_arrays(range(-5, 8995), np.random.default_rng(0).random((9000, 9)))
    wv.save_word2vec_format(tmp_path / "v", **options)
    monkeypatch.setattr(reading, "BLOCK", block)
    assert_equal(load(tmp_path / "v", binary=None, key_type=int), wv)
    assert load(tmp_path / "v", binary=None, limit=8000).index_to_key[-1] == "7994"
    with open(tmp_path / "v", "ab") as file:
        file.write(b"last 1\n")
    with pytest.raises(ValueError, match=f" {9002 - bool(options)}: "):
        load(tmp_path / "v", binary=None)


def test_control_characters_in_keys_do_not_make_text_binary(read):
    assert read("2 2\na 1 0\n\x01 0 1\n").index_to_key == ["a", "\x01"]


def test_a_repeated_key_keeps_its_first_vector(read, caplog):
    wv = read("4 1\na 1\nb 2\na 3\nc 4\n")
    assert (wv.index_to_key, wv.vectors.tolist()) == (["a", "b", "c"], [[1], [2], [4]])
    assert "line 4" in caplog.text


@pytest.mark.parametrize("key", ["new york", "a\nb", "", "\ud800", 5])
def test_a_key_that_the_format_cannot_hold_is_refused(tmp_path, key):
    with pytest.raises(ValueError, match="cannot hold the key"):
        fe.KeyedVectors.from_arrays(["5", key], np.eye(2)).save_word2vec_format(tmp_path / "v")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{}, {"append": True, "write_header": False}])
def test_a_failed_save_leaves_the_old_file(wv, tmp_path, monkeypatch, options):
    wv.save_word2vec_format(tmp_path / "v")
    before = (tmp_path / "v").read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match="No space"):
            wv.save_word2vec_format(tmp_path / "v", **options)
    wv.vectors[2, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        wv.save_word2vec_format(tmp_path / "v", **options)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_intersect_equals_gensim(tmp_path):
    (tmp_path / "v").write_text(TEXT, "utf-8")
    stores = fe.KeyedVectors(2), Gensim(2)
    stores[1].vectors_lockf = np.ones(3, np.float32)
    for wv in stores:
        wv.add_vectors(["end", "other", "the"], np.ones((3, 2)))
        wv.intersect_word2vec_format(str(tmp_path / "v"), lockf=0.25)
    assert_equal(*stores)
    assert stores[0].vectors_lockf.tolist() == stores[1].vectors_lockf.tolist() == [0.25, 1, 0.25]
    with pytest.raises(ValueError, match="build_vocab"):
        fe.KeyedVectors(2).intersect_word2vec_format(tmp_path / "v")


def test_projector_files(tmp_path):
    wv = fe.KeyedVectors.from_arrays(["new york", "고양이", '"'], VECTORS)
    wv.save_projector(tmp_path / "p")
    numbers, labels = tmp_path / "p" / "tensors.tsv", tmp_path / "p" / "metadata.tsv"
    np.testing.assert_array_equal(np.loadtxt(numbers, np.float32, delimiter="\t"), VECTORS)
    assert_equal(fe.KeyedVectors.load_projector(tmp_path / "p"), wv)
    labels.write_text("id\tname\n7 \ta\n8\tb\n9\tc\n")
    assert fe.KeyedVectors.load_projector(numbers, labels, key_type=int).index_to_key == [7, 8, 9]
    labels.write_text("a\nb\n")
    with pytest.raises(ValueError, match=r"2 labels, but .* 3 vectors"):
        fe.KeyedVectors.load_projector(tmp_path / "p")
    for key in ("a\tb", "\xa0", "a "):
        with pytest.raises(ValueError, match="cannot hold the key"):
            fe.KeyedVectors.from_arrays([key], [[1]]).save_projector(tmp_path / "p")
