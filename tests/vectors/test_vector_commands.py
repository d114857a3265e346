import gzip
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import fastembed as fe
from fastembed.cli import main


@pytest.fixture
def run(wv, tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    wv.tokenize = "words"
    wv.save("v.fe")
    Path("texts.txt").write_text("King, cat!\n\ndog\n")

    def run(line, stdin=b"", code=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        assert main(line.split()) == code
        return capsysbinary.readouterr()[code]

    return run


@pytest.mark.parametrize("name", ["out", "out.gz"])
@pytest.mark.parametrize(
    "form",
    ["fastembed", "word2vec", "word2vec-binary", "glove", "fasttext", "fasttext-bin", "projector"],
)
def test_every_command_takes_every_format(run, name, form):
    run(f"convert v.fe {name} --to {form}")
    Path("pairs").write_text("king\tqueen\t9\nking\tcat\t1\n")
    for command in (
        "similar {} king",
        "analogy {} king king cat",
        "evaluate {} pairs",
        "embed {} texts.txt --tokenize words",
        "convert {} - --to glove",
    ):
        assert run(command.format(name)) == run(command.format("v.fe")) != b""
    assert json.loads(run(f"info {name} --json"))["keys"] == 3


def test_convert_pipes_and_reads_integer_keys(run):
    assert run("convert v.fe - --to glove") == b"king 1.0 0.0\nqueen 3.0 1.0\ncat 0.0 1.0\n"
    run("convert - items.fe --key-type int --limit 2", b"900 0.5\n5 1\n7 2\n")
    assert fe.load("items.fe").index_to_key == [900, 5]


def test_commands_know_unseen_words_in_a_fasttext_model_and_in_its_bin(run):
    model = fe.FastText(["king queen cat"], vector_size=4, min_count=1, bucket=50, workers=1)
    model.save("m.fe")
    run("convert m.fe m.bin --to fasttext-bin")
    run("convert m.bin wv.fe")
    assert (fe.load_facebook_model("m.bin").syn1neg == model.syn1neg).all()
    for name in ("m.fe", "m.bin", "wv.fe"):
        nearest = json.loads(run(f"similar {name} kings --json"))["kings"]
        assert list(map(tuple, nearest)) == model.wv.most_similar("kings")
        answers = json.loads(run(f"analogy {name} cats dogs kings --json"))
        assert list(map(tuple, answers)) == model.wv.analogy("cats", "dogs", "kings")
        means = json.loads(run(f"embed {name} - --json", b"kings cats"))
        np.testing.assert_allclose(means[0], model.wv[["kings", "cats"]].mean(axis=0), atol=1e-7)
    run("plot m.bin kings cat -o p.html")
    assert "kings" in Path("p.html").read_text("utf-8")
    assert b"either kind of .bin" in run("convert m.fe other.bin", code=1)
    assert b"do not apply" in run("similar m.bin king --limit 1", code=1)


def test_tags_choose_the_documents_of_a_doc2vec(run):
    model = fe.Doc2Vec(["a king", "a queen", "a cat"], vector_size=4, min_count=1, workers=1)
    model.save("m.fe")
    nearest = json.loads(run("similar m.fe 2 --tags 1 --json"))["2"]
    assert list(map(tuple, nearest)) == model.dv.most_similar(2)
    run("convert m.fe dv.fe --tags 1")
    assert (fe.load("dv.fe").vectors == model.dv.vectors).all()
    run("plot m.fe --tags 1 -o p.html")
    assert Path("p.html").read_text("utf-8").count("</span>") == 3


def test_embed_keeps_a_row_for_each_line(run):
    expected = [[0.5, 0.5], [0, 0], [0, 0]]
    assert run("embed v.fe texts.txt") == b"0.5\t0.5\n0.0\t0.0\n0.0\t0.0\n"
    assert json.loads(run("embed v.fe - --json", b"cat\n" * 5000)) == [[0, 1]] * 5000
    run("embed v.fe texts.txt -o means.npy")
    run("embed v.fe texts.txt -o means.npy.gz")
    assert np.load("means.npy").tolist() == expected
    assert gzip.decompress(Path("means.npy.gz").read_bytes()) == Path("means.npy").read_bytes()


def test_plot_writes_a_page_an_image_and_the_loss(run):
    pytest.importorskip("matplotlib")
    run("plot v.fe cat --arrow king queen -o p.html")
    assert Path("p.html").read_text("utf-8").count("</span>") == 3
    run("train word2vec texts.txt -o m.fe --min-count 1")
    for line in ("plot v.fe --top 2 -o p.png", "plot m.fe --loss -o loss.png"):
        run(line)
        assert Path(line.split()[-1]).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("convert v.fe out", "--to"),
        ("convert v.fe v.fe", "also an input"),
        ("convert v.fe - --to projector", "standard output"),
        ("similar v.fe king --limit 2", "--limit applies to vector files"),
        ("similar v.fe king --tags 1", "needs a Doc2Vec"),
        ("similar texts.txt king", "line 1"),
        ("embed - texts.txt", "--tokenize"),
        ("embed v.fe texts.txt -o texts.txt", "also an input"),
        ("plot v.fe --loss -o p.png", "no loss"),
    ],
)
def test_errors_name_the_cause(run, line, message):
    assert message in run(line, b"a 0.5\n", code=1).decode()


@pytest.mark.parametrize("model", [fe.CentroidVectorizer(weighting="sif"), fe.LSA(2)], ids=type)
def test_embed_applies_a_document_models_own_weights(run, model):
    model.fit(["king queen cat", "cat cat dog", "dog king", "queen"]).save("m.fe")
    run("embed m.fe texts.txt -o rows.npy")
    expected = model.transform(["King, cat!", "", "dog"])
    np.testing.assert_allclose(np.load("rows.npy"), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "module"), [("m.fe.zst", "backports.zstd"), ("s3://b/m", "boto3")]
)
def test_an_output_that_needs_a_missing_package_is_refused_before_any_work(python, name, module):
    script = """
import sys
from fastembed.storage.atomic import check_output
sys.modules.update(dict.fromkeys([sys.argv[2], "compression", "zstandard"]))
try:
    check_output(sys.argv[1])
except ImportError as error:
    print(error)
"""
    assert 'pip install ".[remote]"' in python(script, name, module)
