"""What the vectorizers add to scikit-learn's, and how they keep house."""

import copy
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from math import log
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as peer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline

import fastembed as fe
from fastembed.storage.model_file import read_model, write_model

FIXTURES = Path(__file__).parents[1] / "fixtures"
TEXTS = ["aa aa aa bb", "aa cc", "", "aa bb dd dd"]
COUNTS = np.array([[3, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0], [1, 1, 0, 2]])
TF = {
    "raw": ({}, COUNTS),
    "binary": ({"binary": True}, COUNTS > 0),
    "relative": ({"relative_tf": True}, COUNTS / [[4], [2], [1], [4]]),
    "log": (
        {"sublinear_tf": True},
        np.array([[1 + log(3), 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0], [1, 1, 0, 1 + log(2)]]),
    ),
}
IDF = {
    "log(N/df)": [log(4 / 3), log(2), log(4), log(4)],
    "log(N/(1+df))": [0, log(4 / 3), log(2), log(2)],
    "sklearn": [1 + log(5 / 4), 1 + log(5 / 3), 1 + log(5 / 2), 1 + log(5 / 2)],
}


def dense(model, documents):
    return model.transform(documents).toarray().tolist()


@pytest.mark.parametrize("norm", [None, "l2"])
@pytest.mark.parametrize("idf", IDF)
@pytest.mark.parametrize("tf", TF)
def test_each_formula_on_a_worked_example(tf, idf, norm):
    arguments, frequencies = TF[tf]
    expected = frequencies * np.array(IDF[idf])
    if norm:
        expected[[0, 1, 3]] /= np.linalg.norm(expected[[0, 1, 3]], axis=1, keepdims=True)
    model = fe.TfidfVectorizer(idf=idf, norm=norm, **arguments)
    np.testing.assert_allclose(model.fit_transform(TEXTS).toarray(), expected, atol=1e-15)
    np.testing.assert_allclose(dense(model, TEXTS), expected, atol=1e-15)
    np.testing.assert_allclose(model.idf_, IDF[idf], atol=1e-15)


@pytest.mark.parametrize("arguments", [{"idf": "log(N/df)"}, {"smooth_idf": False}])
def test_unseen_terms_and_weightless_rows_stay_finite(arguments):
    model = fe.TfidfVectorizer(vocabulary=["aa", "zz"], **arguments).fit(["aa", "aa"])
    assert dense(model, ["zz"]) == [[0, 1]]
    assert np.isfinite(dense(model, ["aa"])).all()


def test_one_hot_has_a_row_for_each_token():
    vocabulary = fe.Corpus([["b", "a", "b", 7]]).vocabulary()
    rows = vocabulary.one_hot(iter(["a", "unknown", 7, "b", "a"]))
    assert rows.toarray().tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0]]
    assert vocabulary.one_hot([]).shape == (0, 3)
    with pytest.raises(TypeError, match="not one str"):
        vocabulary.one_hot("a b")


@pytest.mark.parametrize("analyzer", ["word", "char_wb"])
@pytest.mark.parametrize("container", [list, iter, pd.Series, pa.array, np.array])
def test_missing_documents_keep_their_rows(container, analyzer):
    texts = [None, "aa aa aa bb", "aa cc", None, "aa bb dd dd"]
    ours = fe.CountVectorizer(analyzer=analyzer).fit_transform(container(texts))
    expected = peer.CountVectorizer(analyzer=analyzer).fit_transform(["", *TEXTS])
    np.testing.assert_array_equal(ours.toarray(), expected.toarray())


def test_a_corpus_keeps_its_tokens_and_its_tokenizer():
    texts = ["I saw the Cat.", "안 saw THE cat.", "the Café"]
    arguments = {"ngram_range": (1, 2), "stop_words": ["saw"], "strip_accents": "unicode"}
    theirs = peer.TfidfVectorizer(token_pattern=r"\S+", **arguments)
    model, expected = fe.TfidfVectorizer(**arguments), theirs.fit_transform(texts).toarray()
    np.testing.assert_allclose(model.fit_transform(fe.Corpus(texts)).toarray(), expected)
    assert model.vocabulary_ == theirs.vocabulary_
    for documents in (texts, fe.Corpus(texts), [text.split() for text in texts]):
        np.testing.assert_allclose(dense(model, documents), expected)
    for fitted in (model, fe.TfidfVectorizer().fit(texts)):
        with pytest.raises(ValueError, match="split with tokenize='words'"):
            fitted.transform(fe.Corpus(texts, tokenize="words"))


def test_after_token_lists_raw_text_needs_a_tokenizer():
    model = fe.CountVectorizer().fit([["b", "a"], ["a"]])
    with pytest.raises(ValueError, match="tokenizer="):
        model.transform(["a b"])
    assert dense(model.set_params(tokenizer=str.split), ["a a b"]) == [[2, 1]]
    assert fe.CountVectorizer().fit([[10, 9], [100]]).vocabulary_ == {9: 0, 10: 1, 100: 2}


@pytest.mark.parametrize(
    ("arguments", "documents", "cause"),
    [
        ({}, "a text", "string object received"),
        ({}, [], "empty vocabulary"),
        ({"stop_words": "english", "ngram_range": (1, 2)}, ["the of", "a"], "empty vocabulary"),
        ({"min_df": 4}, TEXTS, "no terms remain"),
        ({"min_df": 3, "max_df": 2}, TEXTS, "max_df corresponds"),
        ({}, pd.DataFrame({"text": TEXTS}), "its text column"),
        ({}, ["aa", 5], "document 1 is of type int"),
        ({}, [Path("a.txt")], "input='filename'"),
        ({"ngram_range": (1, 2)}, [[1, 2]], "joined from str tokens"),
        ({"ngram_range": (2, 1)}, TEXTS, "ngram_range"),
        ({"idf": "log"}, TEXTS, "idf must be one of"),
        ({"idf": "log(N/df)", "use_idf": False}, TEXTS, "needs use_idf"),
        ({"relative_tf": True, "sublinear_tf": True}, TEXTS, "a TF of its own"),
        ({"norm": "l3"}, TEXTS, "norm"),
        ({"n_jobs": 0}, TEXTS, "n_jobs"),
        ({"vocabulary": ["aa", "aa"]}, TEXTS, "Duplicate term"),
        ({"vocabulary": {"aa": 1}}, TEXTS, "the columns 0 to 0"),
        ({"vocabulary": []}, TEXTS, "empty vocabulary"),
        ({"ngram_range": (2, 2), "min_df": 2}, ["aa bb", "cc dd"], "no terms remain"),
        ({"vocabulary": ["aa"]}, [], "no documents"),
        ({"analyzer": "char"}, fe.Corpus(TEXTS), "analyzer='word'"),
        ({"token_pattern": r"\w+"}, fe.Corpus(TEXTS), "token_pattern cannot apply"),
        ({"preprocessor": str.upper}, fe.Corpus(TEXTS), "preprocessor cannot apply"),
    ],
)
def test_a_failed_fit_names_its_cause_and_leaves_the_last_one(arguments, documents, cause):
    model = fe.TfidfVectorizer().fit(["xx yy", "yy"])
    before, defaults = dense(model, ["xx yy"]), model.get_params()
    with pytest.raises((ValueError, TypeError), match=cause):
        model.set_params(**arguments).fit(documents)
    assert dense(model.set_params(**defaults), ["xx yy"]) == before


@pytest.mark.parametrize("cls", [fe.CountVectorizer, fe.TfidfVectorizer, fe.CentroidVectorizer])
def test_nothing_works_before_a_fit(cls, tmp_path):
    for call in (lambda: cls().transform(TEXTS), lambda: cls().save(tmp_path / "model.fe")):
        with pytest.raises(NotFittedError):
            call()
    assert not hasattr(cls(), "vocabulary_")


def test_edits_after_the_fit_are_followed():
    model = fe.CountVectorizer(stop_words=["zz"]).fit(TEXTS)
    assert dense(model, ["AA bb ee"]) == [[1, 1, 0, 0]]
    model.vocabulary_["ee"] = 4
    assert dense(model, ["AA bb ee"]) == [[1, 1, 0, 0, 1]]
    model.stop_words.append("bb")
    assert dense(model, ["AA bb ee"]) == [[1, 0, 0, 0, 1]]
    assert dense(model.set_params(lowercase=False), ["AA bb ee"]) == [[0, 0, 0, 0, 1]]
    model.vocabulary_ = {"ee": 1, "AA": 0}
    assert dense(model, ["AA AA ee"]) == [[2, 1]]
    assert model.inverse_transform([[0, 3]])[0].tolist() == ["ee"]
    del model.vocabulary_["AA"]
    with pytest.raises(ValueError, match="the columns 0 to 0"):
        model.transform(["ee"])


def test_a_fit_of_scikit_learns_can_be_carried_over():
    theirs = peer.TfidfVectorizer().fit(TEXTS)
    ours = fe.TfidfVectorizer(vocabulary=theirs.vocabulary_)
    ours.idf_ = theirs.idf_
    np.testing.assert_allclose(dense(ours, TEXTS), dense(theirs, TEXTS))
    with pytest.raises(ValueError, match="idf length = 1"):
        ours.idf_ = [1.0]


def test_results_share_nothing_between_calls_or_threads():
    model = fe.CountVectorizer().fit(TEXTS)
    batches = [[text * (i % 3)] for i, text in enumerate([f"{t} é " for t in TEXTS] * 300)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.transform, batches))
    for i, result in enumerate(results):
        assert result.toarray().tolist() == [(COUNTS[i % 4] * (i % 3)).tolist()]


@pytest.mark.parametrize("split", [list, fe.Corpus])
def test_a_grid_search_finds_that_bigrams_matter(split):
    texts, labels = ["not bad but good", "not good but bad"] * 6, [1, 0] * 6
    pipeline = Pipeline([("terms", fe.TfidfVectorizer()), ("model", MultinomialNB())])
    grid = {"terms__ngram_range": [(1, 1), (1, 2)]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(split(texts), labels)
    assert search.best_params_ == {"terms__ngram_range": (1, 2)}
    assert search.predict(["not good"]).tolist() == [0]


def test_a_column_transformer_names_the_terms():
    columns = ColumnTransformer([("t", fe.CountVectorizer(), "text")])
    assert columns.fit_transform(pd.DataFrame({"text": TEXTS})).shape == (4, 4)
    assert columns.get_feature_names_out().tolist() == ["t__aa", "t__bb", "t__cc", "t__dd"]


@pytest.mark.parametrize(
    "model",
    [
        fe.CountVectorizer(ngram_range=(1, 2), stop_words=["cc"], dtype=np.int32),
        fe.CountVectorizer(vocabulary={"dd": 0, "aa": 1}),
        fe.TfidfVectorizer(analyzer="char", dtype=np.float32, idf="log(N/df)", relative_tf=True),
        fe.TfidfVectorizer(use_idf=False, min_df=2, max_df=1.0),
    ],
)
def test_copies_give_the_same_matrix(model, tmp_path):
    expected = dense(model.fit(TEXTS), TEXTS)
    model.save(tmp_path / "model.fe")
    loaded = [fe.load(tmp_path / "model.fe", mmap=mode) for mode in (None, "r")]
    refitted = [clone(other).fit(TEXTS) for other in (model, loaded[0])]
    for other in [*loaded, *refitted, copy.deepcopy(model), pickle.loads(pickle.dumps(model))]:
        assert (type(other), dense(other, TEXTS)) == (type(model), expected)
        assert other.vocabulary_ == model.vocabulary_


def test_a_saved_function_must_be_given_again(tmp_path):
    fe.CountVectorizer(analyzer=str.split).fit(TEXTS).save(tmp_path / "model.fe")
    loaded = fe.load(tmp_path / "model.fe")
    with pytest.raises(ValueError, match=r"set_params\(analyzer="):
        loaded.transform(TEXTS)
    assert dense(loaded.set_params(analyzer=str.split), TEXTS) == COUNTS.tolist()
    own = type("Own", (fe.CountVectorizer,), {"build_tokenizer": lambda self: str.split})
    with pytest.raises(TypeError, match="own build_tokenizer"):
        own().fit(TEXTS).save(tmp_path / "model.fe")


def test_a_file_with_too_few_weights_is_refused(tmp_path):
    state = read_model(FIXTURES / "tfidfvectorizer-1.fe", None).state
    write_model(tmp_path / "bad.fe", "TfidfVectorizer", state | {"idf": state["idf"][:2]})
    with pytest.raises(ValueError, match="damaged: idf"):
        fe.load(tmp_path / "bad.fe")


def test_files_of_the_first_format_open():
    assert dense(fe.load(FIXTURES / "countvectorizer-1.fe"), TEXTS) == COUNTS.tolist()
    weights = dense(fe.load(FIXTURES / "tfidfvectorizer-1.fe"), TEXTS)
    np.testing.assert_allclose(weights, COUNTS * np.array(IDF["log(N/df)"]))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a POSIX timer")
def test_ctrl_c_stops_a_fit_and_leaves_the_last_one():
    corpus = fe.Corpus(["aa bb " * 1500] * 1000)  # half a billion n-grams, and few distinct ones
    model = fe.CountVectorizer().fit(TEXTS)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.set_params(ngram_range=(1, 200)).fit(corpus)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert dense(model, TEXTS) == COUNTS.tolist()
