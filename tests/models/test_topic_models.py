"""What LSA and LDA both promise."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import fastembed as fe
from fastembed.storage.model_file import read_model, write_model

SUBJECTS = [
    ["cat", "dog", "horse", "sheep", "goat"],
    ["piano", "violin", "flute", "drum"],
    ["서울", "부산", "대구"],
]
_random = np.random.default_rng(0)
LABELS = np.arange(90) % 3
TEXTS = [f"The {', '.join(_random.choice(SUBJECTS[s], 6)).title()}. 그리고 12" for s in LABELS]
TOKENS = list(fe.Corpus(TEXTS, tokenize="words"))
WORDS = {word for subject in SUBJECTS for word in subject}
COUNTS = CountVectorizer(vocabulary=sorted(WORDS)).transform(TEXTS)
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=["LSA", "LDA"])
def model(request):
    own = {"max_iter": 50} if request.param == "LDA" else {}
    return getattr(fe, request.param)(3, random_state=0, **own)


def subjects_of(model):
    return sorted(
        next(n for n, subject in enumerate(SUBJECTS) if {w for w, _ in topic} <= set(subject))
        for topic in model.topics(3)
    )


def test_raw_text_gives_its_subjects(model):
    assert set(model.fit(TEXTS).words_) == WORDS
    assert subjects_of(model) == [0, 1, 2]
    assert len(model.topics(99)[0]) == len(WORDS) == model.n_features_in_


def test_every_kind_of_input_gives_one_result(model, tmp_path):
    texts = [*TEXTS, None, ""]
    expected, path = model.fit_transform(texts), tmp_path / "a.txt"
    assert len(expected) == len(texts)
    path.write_text("\n".join(TEXTS) + "\n\n\n", "utf-8")
    corpus = fe.Corpus(texts, tokenize="words")
    for source in (pd.Series(texts), pa.array(texts), np.array(texts), path, [path], corpus):
        assert (clone(model).fit_transform(source) == expected).all()
        assert (model.transform(source) == expected).all()
    assert (clone(model).fit_transform(iter(texts)) == expected).all()
    assert (model.transform(TOKENS) == expected[:-2]).all()


def test_every_kind_of_matrix_gives_one_result(model):
    expected, dense = model.fit_transform(COUNTS), COUNTS.toarray()
    assert model.words_ == list(range(len(WORDS)))
    frame = pd.DataFrame(dense, columns=sorted(WORDS))
    lists, objects = dense.tolist(), dense.astype(object)
    for source in (dense, lists, objects, sparse.coo_array(dense * 1.0), COUNTS.tocsc(), frame):
        np.testing.assert_allclose(model.fit_transform(source), expected, atol=1e-9)
    assert subjects_of(model) == [0, 1, 2]
    with pytest.raises(ValueError, match="in their order"):
        model.transform(frame.iloc[:, ::-1])
    assert subjects_of(model.fit(COUNTS, feature_names=np.array(sorted(WORDS)))) == [0, 1, 2]


def test_integer_tokens(model):
    model.fit(fe.Corpus([[5, 900], [7, 5, 5], [900, 7, 3]]))
    assert sorted(model.words_) == [3, 5, 7, 900]
    assert (model.transform([[5, 900]]) == model.transform(fe.Corpus([[900, 5, 1]]))).all()


def test_a_document_gets_one_answer_alone_or_in_a_batch(model):
    batch = model.fit(TEXTS).transform(TEXTS * 400)
    assert (batch == np.tile(model.set_params(n_jobs=1).transform(TEXTS), (400, 1))).all()
    assert all((model.transform([TEXTS[i]]) == batch[i]).all() for i in range(5))
    assert model.transform([]).shape == (0, 3)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"stop_words": None}, WORDS | {"the", "그리고", "12"}),
        ({"stop_words": "english"}, WORDS | {"그리고", "12"}),
        ({"stop_words": "korean"}, WORDS | {"the", "12"}),
        ({"stop_words": ["THE", "Cat", "12"]}, WORDS - {"cat"} | {"그리고"}),
        ({"stop_words": None, "max_df": 89}, WORDS),
        ({"stop_words": None, "max_df": 0.9}, WORDS),
        ({"stop_words": None, "min_df": 90}, {"the", "그리고", "12"}),
        ({"stop_words": None, "min_df": 1.0}, {"the", "그리고", "12"}),
    ],
)
def test_choosing_words(model, options, expected):
    assert set(model.set_params(**options).fit(TEXTS).words_) == expected


def test_auto_drops_the_common_words_of_any_language(model):
    texts = [f"und der w{i // 2} " + " ".join(f"x{i}y{j}" for j in range(40)) for i in range(60)]
    texts[:3] = [text + " film" * 20 for text in texts[:3]]  # in few documents, but 2% of all
    assert set(model.fit(texts).words_) == {f"w{i}" for i in range(30)}
    assert "und" in clone(model).set_params(stop_words=None).fit(texts).words_
    assert "film" in model.set_params(max_df=0.9).fit(texts).words_


@pytest.mark.parametrize(
    ("options", "source", "message"),
    [
        ({}, "a.txt", "not one str"),
        ({}, [], "vocabulary is empty"),
        ({}, ["the of", "and"], "vocabulary is empty.*stop_words=None"),
        ({}, pd.DataFrame({"text": TEXTS}), "text column"),
        ({}, [[1, 2], [3]], r"Corpus\(documents\)"),
        ({}, np.full((4, 4), np.nan), "NaN"),
        ({}, sparse.csr_array(([1], [9], [0, 1]), shape=(1, 3)), "indices|index"),
        ({}, sparse.csr_array(([1], [0], [0, 9, 0]), shape=(2, 3)), "indices|indptr"),
        ({"n_components": 1000}, TEXTS, "n_components is 1,000, but"),
        ({"n_components": 0}, TEXTS, "n_components must be at least 1"),
        ({"min_df": 2}, COUNTS, "apply to texts"),
        ({"max_df": 1}, COUNTS, "apply to texts"),
        ({"stop_words": "english"}, COUNTS, "apply to texts"),
        ({"stop_words": "french"}, TEXTS, "stop_words must be one of"),
        ({"max_df": 1.5}, TEXTS, "max_df must be at most 1"),
        ({"random_state": "a"}, TEXTS, "random_state"),
        ({"n_jobs": 0}, TEXTS, "n_jobs"),
        ({"tokenize": "words"}, fe.Corpus(TEXTS), "split with tokenize='whitespace'"),
    ],
)
def test_a_refused_fit_leaves_the_model_as_it_was(model, options, source, message):
    before, settings = model.fit_transform(TEXTS), model.get_params()
    with pytest.raises((ValueError, TypeError), match=message):
        model.set_params(**options).fit(source)
    assert (model.set_params(**settings).transform(TEXTS) == before).all()


def test_documents_must_match_the_fit(model, tmp_path):
    for call in (lambda: model.transform(TEXTS), model.topics, lambda: model.save(tmp_path / "m")):
        with pytest.raises(NotFittedError):
            call()
    with pytest.raises(ValueError, match="read it with tokenize='words'"):
        model.fit(TEXTS).transform(fe.Corpus(TEXTS))
    with pytest.raises(ValueError, match="fitted on a matrix"):
        model.fit(COUNTS).transform(TEXTS)
    with pytest.raises(ValueError, match="X has 5 features"):
        model.transform(COUNTS[:, :5])
    with pytest.raises(ValueError, match="does not know how its text was split"):
        model.fit(TOKENS).transform(TEXTS)


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize("source", [TEXTS, COUNTS], ids=["texts", "matrix"])
def test_saving_and_copying(model, tmp_path, source, mmap):
    expected = model.fit_transform(source)
    model.save(tmp_path / "m.fe")
    pickled = pickle.dumps(model)
    assert TEXTS[0].encode() not in pickled + (tmp_path / "m.fe").read_bytes()
    for other in (fe.load(tmp_path / "m.fe", mmap), pickle.loads(pickled), copy.deepcopy(model)):
        assert (other.transform(source) == expected).all()
        assert (other.topics(), other.get_params()) == (model.topics(), model.get_params())
        assert vars(other).keys() == vars(model).keys() - {"_fitted_on"}
        with pytest.raises(ValueError, match="pass X"):
            other.coherence()


def test_a_saved_model_asks_for_its_tokenizer(model, tmp_path):
    expected = model.set_params(tokenize=lambda text: text.split(", ")).fit_transform(TEXTS)
    model.save(tmp_path / "m.fe")
    loaded = fe.load(tmp_path / "m.fe")
    with pytest.raises(ValueError, match=r"set_params\(tokenize="):
        loaded.transform(TEXTS)
    assert (loaded.set_params(tokenize=model.tokenize).transform(TEXTS) == expected).all()


def test_a_file_of_the_first_format_opens(model):
    assert subjects_of(fe.load(FIXTURES / f"{model.kind.lower()}-1.fe")) == [0, 1, 2]


def test_a_file_whose_parts_disagree_is_refused(model, tmp_path):
    state = read_model(FIXTURES / f"{model.kind.lower()}-1.fe", None).state
    for name in state.keys() - {"history"}:
        if isinstance(state[name], np.ndarray):
            write_model(tmp_path / "m.fe", model.kind, state | {name: state[name][:-1]})
            with pytest.raises(ValueError, match="is damaged"):
                fe.load(tmp_path / "m.fe", "r")


def test_in_a_pipeline_and_a_search(model):
    name = model.kind.lower()
    search = GridSearchCV(
        make_pipeline(model, LogisticRegression()), {f"{name}__n_components": [1, 3]}, cv=2
    )
    assert search.fit(TEXTS, LABELS).best_score_ == 1
    frame = model.set_output(transform="pandas").fit_transform(TEXTS)
    assert list(frame.columns) == [f"{name}{i}" for i in range(3)]


def test_coherence_by_its_formulas_and_by_gensim(model):
    tops = [[word for word, _ in topic] for topic in model.fit(TEXTS).topics(4)]
    mixed = [a + b[:3] for a, b in zip(TOKENS * 2, TOKENS[1:] + TOKENS[2:], strict=False)]
    peer = CoherenceModel(
        topics=tops, texts=mixed, dictionary=Dictionary(mixed), coherence="c_npmi",
        window_size=99, topn=4, processes=1,
    )  # fmt: skip
    ours = model.coherence(mixed, topn=4, per_topic=True)
    np.testing.assert_allclose(ours, peer.get_coherence_per_topic(), atol=1e-6)

    def documents(*words):
        return sum(set(words) <= set(tokens) for tokens in mixed)

    pairs = [(top[i], later) for top in tops for i in range(4) for later in top[i + 1 :]]
    umass = np.mean([np.log((documents(a, b) + 1) / documents(a)) for a, b in pairs])
    assert model.coherence(mixed, "umass", 4) == pytest.approx(umass)


@pytest.mark.parametrize(("measure", "worst"), [("npmi", -1), ("umass", -np.log(60))])
def test_top_words_that_never_occur_get_the_worst_coherence(model, measure, worst):
    others = [text for text, label in zip(TEXTS, LABELS, strict=True) if label]
    scores = np.sort(model.fit(TEXTS).coherence(others, measure, 3, per_topic=True))
    assert scores[0] == pytest.approx(worst)
    assert scores[1] > worst + 1
    with pytest.raises(ValueError, match="none of the topics' top words"):
        model.coherence(["zebra"], measure)
