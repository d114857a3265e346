import json
from pathlib import Path

import pytest

import fastembed as fe
from tests.cli.test_commands import run  # noqa: F401
from tests.models.test_topic_models import TEXTS, WORDS

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def corpus(run):
    Path("t.txt").write_text("\n".join(TEXTS), "utf-8")


@pytest.mark.parametrize("kind", ["lsa", "lda"])
def test_training_and_topics_equal_the_python_calls(run, kind):
    run(f"train {kind} t.txt -o m.fe --n-components 3 --random-state 0 --workers 1")
    model = getattr(fe, kind.upper())(3, random_state=0).fit(TEXTS)
    assert fe.load("m.fe").n_jobs == 1
    lines = [f"{n}\t{a} {b}" for n, ((a, _), (b, _)) in enumerate(model.topics(2))]
    assert run("topics m.fe --topn 2").splitlines() == lines
    shown = json.loads(run("topics m.fe t.txt --json"))
    assert [list(map(tuple, topic["words"])) for topic in shown] == model.topics()
    assert [topic["npmi"] for topic in shown] == model.coherence(TEXTS, per_topic=True).tolist()
    assert "topics\t3" in run("info m.fe")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--min-df 1", WORDS),
        ("--min-df 1.0 --stop-words none", {"the", "그리고", "12"}),
        ("--min-df 1.0 --stop-words none --tokenize whitespace", {"The", "그리고", "12"}),
        ("--stop-words stop.txt", WORDS - {"cat"} | {"그리고", "12"}),
    ],
)
def test_choosing_words(run, options, expected):
    Path("stop.txt").write_text("The\nCat\n")
    run(f"train lsa t.txt -o m.fe --n-components 1 {options}")
    assert set(fe.load("m.fe").words_) == expected


def test_the_report_and_refusals(run):
    run("train lda t.txt -o lda.fe --n-components 3 --max-iter 20")
    run("train lsa t.txt -o lsa.fe --n-components 3")
    run("topics lda.fe t.txt --report r.html")
    assert "그리고" in Path("r.html").read_text("utf-8")
    assert "dog" in run("similar lsa.fe cat")
    assert "has no report" in run("topics lsa.fe --report r.html", 1)
    assert "has no topics" in run("topics v.fe", 1)
    assert "--field applies to a CORPUS" in run("topics lda.fe --field text", 1)
    for name in ("t.txt", "lda.fe"):
        assert "another name" in run(f"topics lda.fe t.txt --report {name}", 1)
    assert "max_iter must be at least 1" in run("train lda missing.txt -o m.fe --max-iter 0", 1)
    assert "stop.txt" in run("train lda t.txt -o m.fe --stop-words stop.txt", 1)
