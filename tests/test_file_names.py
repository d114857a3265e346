"""Every reader and writer, under the names that people and other systems give to files."""

import os
from pathlib import Path

import pytest

import fastembed as fe
from fastembed.cli import main
from fastembed.storage.atomic import open_output

NAMES = [
    "two words",
    " padded ",
    "한국어 é 😀",
    os.fsdecode(b"latin-1 \xe9"),
    "[a]*?{b}",
    "-dash",
    "~tilde",
    ".hidden",
    "a\nb",
    "100%20#?x=1&y",
    "c:\\d",
    "'\"$(x);`",
    "x" * 255,
    "한" * 85,
    "UPPER.GZ",
    os.fsdecode(b"\xe9.gz"),
]
TEXT = ["a b c", "b c d d"]
VECTORS = fe.KeyedVectors.from_arrays(list("abcd"), [[1, 0], [1, 1], [0, 1], [-1, 3]])


@pytest.fixture(params=NAMES, ids=lambda name: ascii(name[:20]))
def name(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").write_text("what a glob would match")
    return request.param


def write(name, text):
    with open_output(name) as file:
        file.write(text.encode())


@pytest.mark.parametrize("form", [str, Path])
def test_what_is_written_under_a_name_is_read_from_it(name, form):
    path = form(name)
    VECTORS.save(path)
    assert fe.load(path)["d"].tolist() == fe.load(path, "r")["d"].tolist() == [-1, 3]
    VECTORS.save_word2vec_format(path)
    assert fe.KeyedVectors.load_word2vec_format(path)["d"].tolist() == [-1, 3]
    model = fe.NgramModel(TEXT)
    model.save_arpa(path)
    assert fe.NgramModel.load_arpa(path).score("a b") == pytest.approx(model.score("a b"))
    write(path, "a\tb\t2\na\tc\t1\na\td\t0\n")
    assert VECTORS.evaluate_word_pairs(path)[1][0] == pytest.approx(1)
    write(path, "\n".join(TEXT))
    assert list(fe.Corpus(path)) == list(fe.LineSentence(path)) == list(map(str.split, TEXT))
    assert sorted(os.listdir()) == sorted(["a", name])


def test_the_command_line_takes_the_name(name, capsys):
    write(name, "\n".join(TEXT))
    os.mkdir("out")
    assert not main(["train", "glove", "--min-count", "1", "-o", f"out/{name}", "--", name])
    assert not main(["similar", "--", f"out/{name}", "a"])
    assert "d" in capsys.readouterr().out.split()
