import json
import subprocess
import sys
from pathlib import Path

import pytest

import fastembed as fe
from fastembed.cli import main

LINES = ["The cat sat.", "", "the cat ran", "a dog sat", "the cat sat"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text("\n".join(LINES))

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()[bool(status)]

    return run


@pytest.mark.parametrize("name", ["m.fe", "m.arpa", "m.arpa.gz"])
def test_train_and_score(run, name):
    run(f"train ngram --prune 0,1 text.txt -o {name} --order 2")
    expected = fe.NgramModel(LINES, 2, prune=[0, 1]).score_batch(LINES)
    assert list(map(float, run(f"score {name} text.txt").split())) == pytest.approx(expected)


def test_shapes_of_output_and_the_models_tokenizer(run):
    run("train ngram text.txt -o m --tokenize words --smoothing add-k --k 0.5")
    model = fe.NgramModel(fe.Corpus(LINES, tokenize="words"), smoothing="add-k", k=0.5)
    terms = model.score_batch(LINES, per_token=True)[0].tolist()
    first = run("score m text.txt --per-token").split("\n")[0]
    assert list(map(float, first.split())) == pytest.approx([sum(terms), *terms], abs=1e-6)
    record = json.loads(run("score m text.txt --per-token --json").split("\n")[0])
    assert record == {"score": sum(terms), "tokens": 4, "unknown": 0, "per_token": terms}
    assert json.loads(run("score m text.txt --perplexity --json --tokenize whitespace")) == {
        "perplexity": pytest.approx(model.perplexity(LINES, tokenize="whitespace")),
        "without_unknown": pytest.approx(model.perplexity(LINES, False, tokenize="whitespace")),
        "tokens": 17,
        "unknown": 2,
    }
    Path("text.jsonl").write_text("\n".join(json.dumps({"body": line}) for line in LINES))
    assert run("score m text.jsonl --field body") == run("score m text.txt")
    assert "order\t3" in run("info m")


def test_lines_that_span_reads_keep_their_place(run):
    run("train ngram text.txt -o m")
    lines = ["the cat " * 100_000, *LINES * 60_000, "a dog"]
    Path("long.txt").write_text("\r\n".join(lines), newline="")
    expected = fe.load("m").score_batch(lines)
    assert run("score m long.txt").split() == [f"{score:.6f}" for score in expected]


def test_each_piped_line_is_answered_before_the_next_arrives(run):
    run("train ngram text.txt -o m")
    command, pipe = [sys.executable, "-m", "fastembed", "score", "m"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        for line in LINES:
            print(line, file=process.stdin, flush=True)
            assert float(process.stdout.readline()) == pytest.approx(fe.load("m").score(line))
    assert process.returncode == 0


def test_errors_are_one_line(run):
    assert "backs off" in run("train ngram text.txt -o m.arpa --smoothing mle", 1)
    assert "no count may be below" in run("train ngram text.txt -o m --prune 1,0", 1)
    run("train ngram text.txt -o m --smoothing mle")
    Path("new.txt").write_text("a dog sat\na dog ran\n")
    assert "sentence 2 has probability 0" in run("score m new.txt", 1)
    assert "cannot be mixed" in run("score m new.txt -", 1)
    fe.Corpus(LINES).save("corpus.fe")
    assert "holds a Corpus" in run("score corpus.fe new.txt", 1)
