"""The examples on documents, each on the start of its data set."""

import json
import runpy
from itertools import islice
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(data, tmp_path):
    def run(example, name, lines, *arguments):
        with open(data / name, "rb") as whole:
            (tmp_path / name).write_bytes(b"".join(islice(whole, lines)))
        return runpy.run_path(EXAMPLES / example)["main"](str(tmp_path / name), *arguments)

    return run


def test_each_search_finds_the_article_that_a_query_describes(run, data):
    with open(data / "wiki.jsonl", encoding="utf-8") as wiki:
        assert json.loads(next(wiki))["title"] == "Cotopaxi"
    found = run("search_articles.py", "wiki.jsonl", 400, "a volcano in the Andes that erupts lava")
    assert list(found) == ["TF-IDF", "LSA", "centroids"]
    for name, (hits,) in found.items():
        assert "Cotopaxi" in hits, name


def test_each_kind_of_vector_predicts_subjects(run):
    scores = run("predict_subjects.py", "wiki.jsonl", 600)
    commonest = scores.pop("commonest")
    assert min(scores.values()) > max(0.55, 2 * commonest)


def test_short_words_and_parts_of_words_help_with_ratings(run, capsys):
    errors = run("predict_ratings.py", "ko_reviews.tsv", 40_000)
    assert errors["characters"] < errors["every word"] < errors["default pattern"]
    assert [line[-7:] for line in capsys.readouterr().out.splitlines()[:2]] == [
        "drops 안",
        "keeps 안",
    ]
