"""Bad input gets a clear error, and nothing is lost."""

import copy

import numpy as np
import pytest

import fastembed as fe
from tests.models.test_word2vec import SENTENCES, SMALL, same


@pytest.fixture
def model():
    return fe.Word2Vec(SENTENCES, **SMALL)


@pytest.mark.parametrize(
    "setting",
    [
        {"vector_size": 0},
        {"vector_size": 10**6},
        {"vector_size": 1.5},
        {"window": 0},
        {"window": 10**9},
        {"negative": 0},
        {"negative": -1},
        {"alpha": 0},
        {"alpha": float("nan")},
        {"sample": -1},
        {"epochs": 0},
        {"workers": 0},
        {"workers": 10**6},
        {"sg": 2},
        {"sg": "skipgram"},
        {"seed": -1},
        {"null_word": 1},
        {"callbacks": fe.CallbackAny2Vec()},
        {"trim_rule": 5},
        {"vocabulary": ["a", "b"]},
        {"size": 100},
    ],
)
def test_settings_are_checked_before_the_corpus_is_read(setting):
    source = iter(SENTENCES)
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        fe.Word2Vec(source, **setting)
    assert next(source) is SENTENCES[0]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "empty"),
        (["", " "], "empty"),
        (["a b a"], "min_count=5 .* commonest occurs 2 times"),
        (["a", "b"] * 9, "no document has two words"),
    ],
)
def test_a_corpus_that_teaches_nothing_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        fe.Word2Vec(source)


def test_an_empty_file_is_refused(tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(ValueError, match="empty"):
        fe.Word2Vec(tmp_path / "empty")


def test_calls_out_of_order():
    for call in (lambda m: m.train(SENTENCES), lambda m: m.build_vocab(SENTENCES, update=True)):
        with pytest.raises(RuntimeError, match="build_vocab"):
            call(fe.Word2Vec())


def broken_source():
    yield ["new", "words"]
    raise OSError("the database went away")


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.build_vocab([[]]),
        lambda model: model.build_vocab(broken_source(), update=True),
        lambda model: model.train(broken_source(), start_alpha=0.5),
        lambda model: model.train("no such file", epochs=9),
        lambda model: model.train(SENTENCES, corpus_file="a.txt"),
        lambda model: model.train(SENTENCES, epochs=-1, start_alpha=0.5),
    ],
)
def test_a_failed_call_leaves_the_model_as_it_was(model, call):
    untouched = copy.deepcopy(model)
    with pytest.raises((ValueError, TypeError, OSError)):
        call(model)
    for each in (model, untouched):
        each.train(SENTENCES)
    assert same(model, untouched)


@pytest.mark.parametrize("alpha", [5, 1e30])
@pytest.mark.parametrize("sg", [0, 1])
def test_a_model_that_diverges_refuses_queries_and_saves(model, tmp_path, alpha, sg):
    model.sg = sg
    with pytest.raises(ValueError, match=r"diverged in epoch 1.*alpha"):
        model.train(SENTENCES, start_alpha=alpha)
    wv, path = model.wv, tmp_path / "m"
    for call in (
        wv.get_vector,
        wv.most_similar,
        lambda _: model.save(path),
        lambda _: wv.save_word2vec_format(path),
    ):
        with pytest.raises(ValueError, match="diverged"):
            call("w1")
    assert not path.exists()


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: setattr(model.wv, "vectors", model.wv.vectors[:5]),
        lambda model: setattr(model.wv, "vectors", model.wv.vectors[:, :5]),
        lambda model: setattr(model.wv, "index_to_key", model.wv.index_to_key[::-1]),
        lambda model: model.wv.key_to_index.update(w1=10**9),
        lambda model: setattr(model, "syn1neg", model.syn1neg[:5]),
        lambda model: setattr(model, "vector_size", 64),
        lambda model: setattr(model, "hs", 1),
    ],
)
def test_a_model_whose_parts_disagree_is_not_trained(model, edit):
    edit(model)
    with pytest.raises(ValueError, match=r"agree|together|built without"):
        model.train(SENTENCES)


def test_nan_put_into_the_weights_is_refused_before_it_spreads(model):
    model.wv.vectors[3, 0] = np.nan
    with pytest.raises(ValueError, match="vectors holds NaN"):
        model.train(SENTENCES)
    assert np.isnan(model.wv.vectors).sum() == 1


def test_assigned_weights_are_trained_from(model):
    twin = copy.deepcopy(model)
    twin.wv.vectors *= 0.5
    model.wv.vectors, model.syn1neg = (
        model.wv.vectors.astype(float) * 0.5,
        model.syn1neg.astype(float),
    )
    for each in (model, twin):
        each.train(SENTENCES)
    assert same(model, twin)


def test_a_model_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match=r"GB.*vector_size"):
        fe.Word2Vec(np.arange(5_000_000).reshape(-1, 10), vector_size=65_536, min_count=1)
