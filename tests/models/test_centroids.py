import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import fastembed as fe
from tests.vectors.test_subword_vectors import built

TEXTS = ["a a b", "a c unknown", "", "b c c c a", "unknown"]
COUNTS = np.array([[2, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0], [1, 1, 3, 0], [0, 0, 0, 0]])
VECTORS = np.array([[1, 0, 2], [0, 3, 1], [-1, 1, 0], [2, 2, 2]], np.float32)
WEIGHTS = {
    "mean": np.ones(4),
    "tfidf": 1 + np.log(6 / np.array([4, 3, 3, 1])),
    "sif": 0.001 / (0.001 + np.array([4, 2, 4, 0]) / 12),
}


def centroids(weighting="mean", tokenize="whitespace"):
    vectors = fe.KeyedVectors.from_arrays(list("abcd"), VECTORS.copy())
    return fe.CentroidVectorizer(vectors, weighting, tokenize)


def by_formula(weighting):
    shares = COUNTS * WEIGHTS[weighting]
    means = shares @ VECTORS / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
    common = np.linalg.svd(means)[2][0] * (weighting == "sif")
    return means - np.outer(means @ common, common)


@pytest.mark.parametrize("weighting", WEIGHTS)
def test_each_weighting_follows_its_formula(weighting):
    model = centroids(weighting)
    for documents in (TEXTS, iter(TEXTS), fe.Corpus(TEXTS), [text.split() for text in TEXTS]):
        result = model.fit_transform(documents)
        np.testing.assert_allclose(result, by_formula(weighting), atol=1e-6)
    assert result.dtype == np.float32
    assert not result[[2, 4]].any()
    if weighting != "mean":
        np.testing.assert_allclose(model.weights_, WEIGHTS[weighting], rtol=1e-6)


@pytest.mark.parametrize("weighting", WEIGHTS)
def test_a_text_has_one_vector_alone_or_in_a_batch(weighting):
    random = np.random.default_rng(0)
    vectors = fe.KeyedVectors.from_arrays(range(50), random.normal(size=(50, 37)))
    documents = random.integers(0, 60, (5000, 9)).tolist()
    model = fe.CentroidVectorizer(vectors, weighting)
    together = model.fit_transform(documents)
    np.testing.assert_array_equal(model.transform(documents), together)
    for i in (0, 1, 4097, 4999):
        np.testing.assert_array_equal(model.transform([documents[i]])[0], together[i])


def test_vectors_that_it_trains_tell_subjects_apart():
    random = np.random.default_rng(0)
    labels = np.arange(600) % 2
    texts = [", ".join(f"W{i}" for i in random.integers(0, 40, 12) + 40 * y) for y in labels]
    model = fe.CentroidVectorizer(weighting="tfidf", n_jobs=1, random_state=0)
    assert (
        cross_val_score(make_pipeline(model, LogisticRegression()), texts, labels, cv=2).min()
        > 0.95
    )
    first, second = model.fit_transform(texts[:50]), clone(model).fit_transform(texts[:50])
    np.testing.assert_array_equal(first, second)
    assert "w1" in model.wv


def test_it_splits_text_as_the_vectors_text_was_split():
    words = fe.Word2Vec(fe.Corpus(["A, b! c"] * 9, tokenize="words"), vector_size=4)
    result = fe.CentroidVectorizer(words).fit_transform(["B?"])
    np.testing.assert_allclose(result[0], words.wv["b"])
    with pytest.raises(ValueError, match="tokenize="):
        centroids(tokenize=None).fit(TEXTS)


@pytest.mark.parametrize(
    ("weighting", "weights"),
    [("mean", np.ones(3)), ("tfidf", 1 + np.log(4 / np.array([2, 4, 1])))],
)
def test_subword_vectors_give_unseen_words_their_share(weighting, weights, tmp_path):
    vectors, words = built(), ["king", "kingdom", "queens"]  # in the store, the fit, and neither
    model = fe.CentroidVectorizer(vectors, weighting, "whitespace")
    model.fit(["king kingdom", "kingdom", "kingdom cat"]).save(tmp_path / "model.fe")
    expected = np.average(vectors[words], axis=0, weights=weights)
    for other in (model, fe.load(tmp_path / "model.fe")):
        np.testing.assert_allclose(other.transform([" ".join(words)])[0], expected, atol=1e-6)


def test_later_keys_of_the_source_change_nothing():
    model = centroids("tfidf").fit(TEXTS)
    model.vectors.index_to_key = list("dcba")
    np.testing.assert_allclose(model.transform(TEXTS), by_formula("tfidf"), atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "documents", "cause"),
    [
        ({"weighting": "max"}, TEXTS, "weighting must be"),
        ({"vectors": "vectors.txt"}, TEXTS, "KeyedVectors or a word model"),
        ({"tokenize": "letters"}, TEXTS, "tokenize must be"),
        ({}, "a text", "not one str"),
        ({}, fe.Corpus(TEXTS, tokenize="words"), "split with tokenize='words'"),
        ({"weighting": "sif"}, ["", ""], "no word"),
    ],
)
def test_mistakes_are_named(arguments, documents, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        centroids().set_params(**arguments).fit(documents)


def test_pandas_output_has_named_columns():
    frame = centroids().set_output(transform="pandas").fit_transform(pd.Series(TEXTS))
    assert frame.columns.tolist() == [f"centroidvectorizer{i}" for i in range(3)]


@pytest.mark.parametrize("weighting", WEIGHTS)
def test_copies_give_the_same_vectors(weighting, tmp_path):
    model = centroids(weighting).fit(TEXTS)
    model.save(tmp_path / "model.fe")
    loaded = fe.load(tmp_path / "model.fe", mmap="r")
    for other in (loaded, clone(loaded).fit(TEXTS), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(other.transform(TEXTS), model.transform(TEXTS))


def test_a_saved_function_must_be_given_again(tmp_path):
    centroids(tokenize=str.split).fit(TEXTS).save(tmp_path / "model.fe")
    loaded = fe.load(tmp_path / "model.fe")
    with pytest.raises(ValueError, match="tokenize="):
        loaded.transform(TEXTS)
    result = loaded.set_params(tokenize=str.split).transform(TEXTS)
    np.testing.assert_allclose(result, by_formula("mean"), atol=1e-6)


def test_a_file_of_the_first_format_opens():
    model = fe.load(Path(__file__).parents[1] / "fixtures" / "centroidvectorizer-1.fe")
    np.testing.assert_allclose(model.transform(TEXTS), by_formula("sif"), atol=1e-6)
