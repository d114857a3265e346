from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastembed as fe
from fastembed.vectors.means import corpus_for, mean_vectors


@pytest.mark.parametrize("size", [1, 7, 16, 100, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_means_equal_numpy(isa, size, weighted):
    random = np.random.default_rng(size)
    documents = [random.integers(0, 60, n).tolist() for n in (0, 1, 5, 256, 30_000, 0, 257, 9, 0)]
    documents.append([55])
    vectors, weights = random.normal(size=(50, size)), random.random(50)
    corpus = fe.Corpus(documents)
    rows = [key if key < 50 else -1 for key in corpus.table.tolist()]
    means = mean_vectors(corpus, rows, vectors, weights if weighted else None)
    for document, mean in zip(documents, means, strict=True):
        known = [key for key in document if key < 50]
        scales = weights[known] if weighted else None
        expected = np.average(vectors[known], 0, scales) if known else 0
        np.testing.assert_allclose(mean, expected, atol=1e-5)


def test_rows_beyond_the_vectors_are_refused():
    with pytest.raises(ValueError, match="rows must"):
        mean_vectors(fe.Corpus(["a b"]), [0, 2], np.eye(2))


def test_later_text_never_opens_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("secret")
    assert list(corpus_for(["notes.txt"], "words")) == [["notes", "txt"]]
    for texts in ("notes.txt", Path("notes.txt"), [Path("notes.txt")]):
        with pytest.raises(TypeError, match=r"Corpus\(path\)"):
            corpus_for(texts, "words")


def test_raw_text_needs_a_known_tokenizer():
    texts = pd.Series([None, "a,b"])
    with pytest.raises(ValueError, match="tokenize="):
        corpus_for(texts, None)
    assert list(corpus_for(texts, lambda text: text.split(",")))[1:] == [["a", "b"]]
    assert list(corpus_for(iter([["A b"], None]), "words")) == [["A b"], []]
    assert len(corpus_for([], None)) == 0
