import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import fastembed as fe
from fastembed.cli import main
from tests.models.test_word2vec import SENTENCES, same

TEXT = "\n".join(map(" ".join, SENTENCES))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text(TEXT)
    keys = ["man", "woman", "king", "queen", 7, "\x1b[2J\n"]
    rows = [[1, 0, 0], [1, 1, 0], [1, 0, 2], [1, 1, 2], [0, 0, 1], [-1, 0, 0]]
    fe.KeyedVectors.from_arrays(keys, rows).save("v.fe")

    def run(line, status=0):
        try:
            assert main(line.split()) == status
        except SystemExit as stop:
            assert stop.code == status  # noqa: PT017
        out, err = capsys.readouterr()
        assert (err if status == 0 else out) == ""
        assert status == 0 or err.count("\n") == 1
        return out or err

    return run


@pytest.mark.parametrize("source", ["a.txt", "-", "a.jsonl --field text"])
def test_training_equals_the_python_call(run, monkeypatch, source):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    Path("a.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in TEXT.upper().split("\n")))
    options = (
        "--sg 1 --vector-size 8 --alpha 0.03 --shrink-windows false --workers 1 --tokenize words"
    )
    run(f"train word2vec {source} -o m.fe {options}")
    expected = fe.Word2Vec(
        SENTENCES, sg=1, vector_size=8, alpha=0.03, shrink_windows=False, workers=1
    )
    assert same(fe.load("m.fe"), expected)
    info = json.loads(run("info m.fe --json"))
    assert (info["kind"], info["sg"], info["keys"], info["tokenize"]) == (
        "Word2Vec",
        1,
        200,
        "words",
    )
    assert run("similar m.fe w1 --topn 1").split()[1] == expected.wv.most_similar("w1")[0][0]


def test_queries(run):
    assert run("similar v.fe king 7 --topn 1") == "king\tqueen\t0.9129\n7\tking\t0.8944\n"
    assert json.loads(run("analogy v.fe man king woman --json --topn 1"))[0][0] == "queen"
    assert run("similar v.fe man").splitlines()[-1] == "man\t\\x1b[2J\\n\t-1.0000"


def test_evaluate_tells_the_two_kinds_of_file_apart(run):
    Path("q").write_text(": royals\nman king woman queen\nman woman 7 king\nman woman uncle aunt\n")
    Path("p").write_text("king,queen,9\nman,woman,8\nman,7,1\n")
    scores = json.loads(run("evaluate v.fe q p --delimiter , --json"))
    assert scores["q"] == {"accuracy": 0.5, "questions": 2}
    assert scores["p"]["spearman"] == pytest.approx(1)


def test_help_comes_from_the_python_api(run):
    text = " ".join(run("train word2vec --help").split())
    assert "--min-count INT words that occur less often are left out. (default: 5)" in text
    assert "--batch-words" not in text


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train word2vec missing.txt -o m.fe", 1, "missing.txt"),
        ("train word2vec - -o no/folder/m.fe", 1, "no/folder/m.fe"),
        ("train word2vec - -o .", 1, "not a folder"),
        ("train word2vec - -o m.fe --window 0", 1, "window must be at least 1"),
        ("train word2vec a.txt -o a.txt", 1, "also an input"),
        ("train word2vec a.txt -o m.fe --size 5", 2, "--size"),
        ("similar v.fe kng", 1, "Did you mean 'king'"),
        ("similar v.fe 0", 1, "'0' not present"),
        ("info a.txt", 1, "a.txt"),
        ("", 2, "COMMAND"),
    ],
)
def test_an_error_is_one_line_and_comes_before_any_reading(run, line, status, message):
    assert message in run(line, status)
    assert Path("a.txt").read_text() == TEXT
    assert not Path("m.fe").exists()


@pytest.mark.parametrize("with_file", [False, True])
def test_the_demo_shows_neighbours(tmp_path, with_file):
    (tmp_path / "a b.txt").write_text(TEXT)
    demo = Path(__file__).parents[2] / "examples" / "demo.py"
    out = subprocess.check_output(
        [sys.executable, demo, *[tmp_path / "a b.txt"] * with_file], text=True
    )
    assert sum(line.count(", ") == 5 for line in out.splitlines()) >= 5
