import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastembed as fe
from fastembed.cli import main

LINES = ["A  cat, café!", "", "dogs"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("texts.txt").write_text("\r\n".join(LINES), "utf-8-sig")
    fe.KeyedVectors.from_arrays(["cat"], [[1, 0]]).save("word-vectors")

    def run(line, stdin=b"", code=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        assert main(["embed", *line.split()]) == code
        printed = capsys.readouterr()
        assert not printed[1 - code]
        return printed[code]

    return run


def test_a_hub_model_embeds_each_line(run, real, minilm):
    Path("out.npy").touch()
    run(f"{real()} texts.txt -o out.npy")
    assert_allclose(np.load("out.npy"), minilm.encode(LINES), atol=1e-6)


def test_a_folder_takes_the_options_of_bert(run, tiny):
    expected = fe.Bert(tiny(), precision="int8").encode(LINES, "cls", post_normalize=True)
    records = "\n".join(json.dumps({"text": line}, ensure_ascii=False) for line in LINES)
    options = "--pooling cls --precision int8 --device cpu --post-normalize 1 --workers 1 --json"
    printed = run(f"bert - --field text --encoding latin-1 {options}", records.encode("latin-1"))
    assert_allclose(json.loads(printed), expected, atol=1e-6)


def test_doc2vec_infers_each_line(run):
    model = fe.Doc2Vec(fe.Corpus(LINES * 5), vector_size=4, min_count=1, workers=1)
    model.save("documents.fe")
    expected = model.infer_vectors(LINES)
    assert_allclose(json.loads(run("documents.fe texts.txt --json")), expected, atol=1e-7)
    units = json.loads(run("documents.fe texts.txt --json --post-normalize 1"))
    assert_allclose(units[0], expected[0] / np.linalg.norm(expected[0]), atol=1e-6)
    assert "does not apply" in run("documents.fe texts.txt --pre-normalize 1", code=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("owner/model texts.txt --tokenize words", "--tokenize does not apply"),
        ("owner/model texts.txt --limit 5", "--limit applies to vector files"),
        ("owner/model texts.txt --encoding none", "unknown encoding"),
        ("owner/model missing.txt", "No such file"),
        ("owner/model texts.txt -o texts.txt", "also an input"),
        ("word-vectors texts.txt --precision int8", "--precision does not apply"),
        ("out/word-vectors.fe texts.txt", "No such file"),
        ("vectors texts.txt", "No such file"),
    ],
)
def test_mistakes_are_found_before_any_download(run, monkeypatch, line, message):
    monkeypatch.setattr("fastembed.models.bert.model.needs_extra", lambda *_: pytest.fail("opened"))
    assert message in run(line, code=1)
