import bz2
import gzip
import shutil
import struct
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from gensim.models import fasttext
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.vectors import facebook_file
from fastembed.vectors.facebook import (
    as_facebook_model,
    load_facebook_vectors,
    read_facebook,
    write_facebook,
)
from fastembed.vectors.subword_vectors import FastTextKeyedVectors

TEXT = "the king saw a naïve queen\n이 영화 정말 재미있다 ㅋㅋ\nthe queen 영화를 봤다 😀\n" * 200
SEEN = list(dict.fromkeys(TEXT.split()))
WORDS = [*SEEN, "</s>", "kingdoms", "z", "재미있었다", "영", "naïveté", "x" * 300]
TOY = Path(datapath("toy-model.bin")).read_bytes()
SMALL = "-dim 7 -bucket 211 -minCount 1 -epoch 2 -thread 1 -t 1 -verbose 0"


@pytest.fixture(scope="module")
def program():
    """Runs Facebook's fastText."""
    if not shutil.which("fasttext"):
        pytest.skip("needs the fasttext program")

    def run(*arguments, lines=()):
        command, text = ["fasttext", *map(str, arguments)], "\n".join(lines) + "\n"
        return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout

    return run


@pytest.fixture
def train(program, tmp_path):
    def run(command, text=TEXT):
        (tmp_path / "text").write_text(text, "utf-8")
        mode, *options = command.split()
        files = "-input", tmp_path / "text", "-output", tmp_path / "theirs"
        program(mode, *files, *SMALL.split(), *options)
        return tmp_path / "theirs.bin"

    return run


@pytest.fixture
def assert_prints(program):
    def check(path, wv, words=WORDS):
        lines = program("print-word-vectors", path, lines=words).splitlines()
        theirs = np.array([line.split()[1:] for line in lines], float)
        assert theirs.any()
        np.testing.assert_allclose(wv[words], theirs, rtol=1e-4, atol=1e-7)

    return check


@pytest.fixture
def read(tmp_path):
    def run(content, name="model.bin", **options):
        (tmp_path / name).write_bytes(content)
        return read_facebook(tmp_path / name, **options)

    return run


def made(words=SEEN, size=7, min_n=3, max_n=6, bucket=211, **options):
    wv = FastTextKeyedVectors(size, min_n, max_n, bucket, **options)
    wv.index_to_key = list(words)
    wv.resize_vectors()
    return wv


@pytest.mark.parametrize("command", ["skipgram", "cbow -loss hs -minn 1 -maxn 3"])
def test_a_file_that_fasttext_wrote(train, program, assert_prints, tmp_path, command):
    model = read_facebook(path := train(command), with_output=True)
    assert_prints(path, model.wv)
    assert model.settings.sg == (model.settings.loss == "ns") == (command == "skipgram")
    assert (model.wv.get_vecattr("queen", "count"), model.n_tokens) == (400, 3800)
    sentence = program("print-sentence-vectors", path, lines=["the 영화가 kings"]).split()
    ours = model.wv.get_sentence_vector(["the", "영화가", "kings"])
    np.testing.assert_allclose(ours, np.array(sentence, float), rtol=1e-4)
    write_facebook(tmp_path / "ours.bin", model)
    assert (tmp_path / "ours.bin").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("grams", [(3, 6), (0, 2), (5, 5)])
def test_a_file_that_we_wrote(assert_prints, tmp_path, grams):
    wv = made(SEEN, 7, *grams)
    wv[["kingdoms", "king"]] = np.ones((2, 7))
    write_facebook(tmp_path / "ours.bin", as_facebook_model(wv))
    assert_prints(tmp_path / "ours.bin", wv)
    theirs = fasttext.load_facebook_model(str(tmp_path / "ours.bin")).wv
    np.testing.assert_allclose(theirs.vectors, wv.vectors, atol=1e-5)


@pytest.mark.parametrize("options", ["-maxn 0", "-minn 5 -maxn 2"])
def test_models_without_ngrams(train, assert_prints, tmp_path, options):
    wv = load_facebook_vectors(path := train(f"skipgram {options}"))
    assert_prints(path, wv, SEEN)
    assert (wv.bucket, "kingdoms" in wv) == (0, False)
    for store in (made(bucket=0), fe.KeyedVectors.from_arrays(wv.index_to_key, wv.vectors)):
        write_facebook(tmp_path / "ours.bin", as_facebook_model(store))
        assert_prints(tmp_path / "ours.bin", store, SEEN)


@pytest.mark.parametrize(
    "name",
    ["lee_fasttext", "lee_fasttext_new", "non_ascii_fasttext", "crime-and-punishment", "toy-model"],
)
def test_every_layout_reads_as_in_gensim(name, monkeypatch):
    monkeypatch.setattr(facebook_file, "PIECE", 256)
    path = datapath(f"{name}.bin")
    ours, theirs = read_facebook(path, with_output=True), fasttext.load_facebook_model(path)
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert (ours.wv.expandos["count"] == theirs.wv.expandos["count"]).all()
    assert (ours.output == theirs.syn1neg).all()
    assert ours.settings[:4] == (theirs.window, theirs.epochs, theirs.min_count, theirs.negative)
    words = [word for word in ours.wv.index_to_key + WORDS if word != "</s>"]
    # The longest word sums 1,194 floats, in another order.
    np.testing.assert_allclose(ours.wv[words], theirs.wv[words], rtol=2e-5, atol=1e-6)


@pytest.mark.parametrize(
    "options", [{"encoding": "cp852"}, {"unicode_errors": "backslashreplace"}], ids=str
)
def test_words_in_another_encoding_keep_fasttexts_vectors(program, tmp_path, options):
    words = "řeka příliš žluťoučký kůň plain".encode("cp852")
    (tmp_path / "text").write_bytes((words + b"\n") * 99)
    program("cbow", "-input", tmp_path / "text", "-output", tmp_path / "m", *SMALL.split())
    with pytest.raises(
        ValueError, match=r"word \d, b'.*not valid utf-8.*encoding=.*unicode_errors="
    ):
        load_facebook_vectors(tmp_path / "m.bin")
    ours = load_facebook_vectors(tmp_path / "m.bin", **options)
    theirs = fe.KeyedVectors.load_word2vec_format(tmp_path / "m.vec", **options)
    np.testing.assert_allclose(ours[theirs.index_to_key], theirs.vectors, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("ending", [".gz", ".bz2"])
def test_compressed(read, tmp_path, ending):
    plain, module = read(TOY, with_output=True), {".gz": gzip, ".bz2": bz2}[ending]
    write_facebook(tmp_path / f"m.bin{ending}", plain)
    packed = (tmp_path / f"m.bin{ending}").read_bytes()
    assert module.decompress(packed) == TOY
    assert (read(packed, f"m.bin{ending}").wv.vectors == plain.wv.vectors).all()
    with pytest.raises(OSError, match="damaged"):
        read(packed[:-9], f"m.bin{ending}")


def test_classifiers_are_refused(train, program, tmp_path):
    labelled = "__label__a " + " ".join(map(str, range(300))) + "\n__label__b no\n"
    with pytest.raises(ValueError, match="2 labels"):
        load_facebook_vectors(train("skipgram", labelled))
    path = train("supervised", labelled)
    program("quantize", "-input", tmp_path / "text", "-output", tmp_path / "theirs")
    for name in (path, path.with_suffix(".ftz")):
        with pytest.raises(ValueError, match=r"supervised .*quantized"):
            load_facebook_vectors(name)


MATRIX = TOY.index(struct.pack("<2q", 122, 5))


@pytest.mark.parametrize(
    ("at", "layout", "value", "message"),
    [
        (0, "8s", b"3 2\nthe ", "not a fastText .bin.*load_word2vec_format"),
        (4, "i", 13, "version 13"),
        (8, "i", 0, "dim must be at least 1"),
        (8, "i", 6, r"input matrix has shape \(122, 5\).*\(122, 6\)"),
        (32, "i", 9, "loss must be"),
        (40, "i", 2**31 - 1, "input matrix has shape"),
        (48, "i", 10**6, "max_n must be at most"),
        (68, "i", 23, "22 entries, 23 words"),
        (84, "q", 0, "pruned"),
        (96, "q", -1, "entry 1 is not a word"),
        (92, "3s", b"and", "'and' occurs twice"),
        (MATRIX - 1, "?", True, "quantized"),
        (MATRIX + 16, "f", np.nan, "input matrix holds NaN"),
        (len(TOY), "x?", False, "more follows"),
    ],
)
def test_a_file_that_lies_is_refused(read, at, layout, value, message):
    lie = struct.pack("<" + layout, value)
    with pytest.raises(ValueError, match=r"model\.bin .*" + message):
        read(TOY[:at] + lie + TOY[at + len(lie) :])


@pytest.mark.parametrize("name", ["m.bin", "m.bin.gz"])
def test_a_file_that_is_cut_anywhere_is_refused(read, name):
    for length in (*range(12, len(TOY), 17), len(TOY) - 1):
        with pytest.raises(ValueError, match="cut short"):
            read(gzip.compress(TOY[:length]) if name.endswith(".gz") else TOY[:length], name)


@given(st.integers(0, MATRIX + 20), st.binary(min_size=1, max_size=4))
def test_damage_gives_an_error_or_finite_vectors(read, at, noise):
    try:
        wv = read(TOY[:at] + noise + TOY[at + len(noise) :]).wv
    except ValueError as error:
        assert "model.bin " in str(error)  # noqa: PT017
    else:
        assert np.isfinite(wv.vectors).all()


def test_what_fasttext_would_misread_is_not_written(tmp_path):
    (path := tmp_path / "m.bin").write_bytes(b"old")
    edited = made()
    edited.vectors[2] += 0.01
    for wv, message in (
        (made(jamo=True), "jamo"),
        (made([]), "no words"),
        (made(["a\0b"]), "zero byte"),
        (made([5, "5"]), "beside"),
        (edited, "'saw' is not what"),
    ):
        with pytest.raises(ValueError, match=message):
            write_facebook(path, as_facebook_model(wv))
    model = as_facebook_model(made())
    for output, message in ((np.ones((2, 7)), "shape"), (model.wv.vectors * np.inf, "infinity")):
        with pytest.raises(ValueError, match=message):
            write_facebook(path, model._replace(output=output))
    assert path.read_bytes() == b"old"


def test_the_table_is_never_copied(tmp_path):
    wv = made(size=10, bucket=1_000_000)
    for call, tables in (
        (lambda: write_facebook(tmp_path / "m.bin", as_facebook_model(wv)), 0),
        (lambda: wv.save(tmp_path / "m.fe"), 0),
        (lambda: (wv.adjust_vectors(), wv.embed([WORDS]), wv.add_vector("new", np.ones(10))), 0),
        (lambda: load_facebook_vectors(tmp_path / "m.bin"), 1),
    ):
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < (tables + 0.5) * wv.vectors_ngrams.nbytes
