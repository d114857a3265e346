"""Growing the vocabulary, training on, and frozen words."""

from collections import Counter

import gensim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP

TEXT = (np.random.default_rng(0).zipf(1.3, (400, 12)) % 60).astype(str).tolist()
BASE = [["a", "b"]] * 3
NIGHTS = st.lists(st.lists(st.sampled_from([*"abcdefg", 7, 8]), min_size=1, max_size=8), max_size=6)


def counts(model):
    return {key: model.wv.get_vecattr(key, "count") for key in model.wv.index_to_key}


def rule(word, count, min_count):
    return {"1": RULE_DISCARD, "59": RULE_KEEP}.get(word, RULE_DEFAULT)


@pytest.mark.parametrize("settings", [{"min_count": 30}, {"max_final_vocab": 20}])
@pytest.mark.parametrize("trim_rule", [None, rule])
def test_words_and_counts_are_gensims_through_every_way_of_building(settings, trim_rule):
    models = [package.models.Word2Vec(**settings) for package in (fe, gensim)]
    frequencies = Counter(word for line in TEXT[:200] for word in line)
    for step in (
        lambda model: model.build_vocab_from_freq(dict(frequencies), False, 200, trim_rule),
        lambda model: model.build_vocab(TEXT[200:], None, True, 10, False, trim_rule),
        lambda model: model.build_vocab_from_freq({"new": 99, "2": 5, "rare": 1}, update=True),
        lambda model: model.build_vocab([["once", "new"]], update=True, min_count=1),
    ):
        for model in models:
            step(model)
        assert counts(models[0]) == counts(models[1])
        for name in ("corpus_count", "min_count", "effective_min_count", "sample", "raw_vocab"):
            assert getattr(models[0], name) == getattr(models[1], name), name
        assert models[0].syn1neg.shape == models[1].syn1neg.shape


def test_build_vocab_takes_gensims_further_arguments():
    ours, theirs = (package.models.Word2Vec() for package in (fe, gensim))
    for model in (ours, theirs):
        model.build_vocab(TEXT, keep_raw_vocab=True, min_count=40, sample=0.1)
    assert (counts(ours), ours.raw_vocab) == (counts(theirs), theirs.raw_vocab)
    assert (ours.min_count, ours.sample) == (theirs.min_count, theirs.sample) == (40, 0.1)


@given(NIGHTS)
def test_rare_counts_carry_across_updates_and_saves(tmp_path, nights):
    model, total = fe.Word2Vec(vector_size=2, min_count=3), Counter(a=3, b=3)
    model.build_vocab(BASE, keep_raw_vocab=True)
    for night in nights:
        model.save(tmp_path / "model")
        model = fe.load(tmp_path / "model")
        model.build_vocab([night], update=True, keep_raw_vocab=True)
        total.update(night)
        assert model.raw_vocab == total
        assert counts(model) == {key: count for key, count in total.items() if count >= 3}


def test_rare_words_are_saved_only_while_they_are_asked_for(tmp_path):
    model = fe.Word2Vec(min_count=3)
    for keep, update in ((False, False), (True, True), (False, True)):
        model.build_vocab([*BASE, ["secret"]], update=update, keep_raw_vocab=keep)
        model.save(tmp_path / "model")
        assert (b"secret" in (tmp_path / "model").read_bytes()) == keep


@pytest.mark.parametrize(
    ("frequencies", "error", "message"),
    [
        ([("a", 9)], TypeError, "dict"),
        ({}, ValueError, "empty"),
        ({"a": 9, "b": 0.5}, ValueError, "whole numbers"),
        ({"a": 9, "b": 1}, ValueError, "min_count=5"),
    ],
)
def test_bad_frequencies_are_refused_and_change_nothing(frequencies, error, message):
    model = fe.Word2Vec(TEXT)
    before = counts(model)
    with pytest.raises(error, match=message):
        model.build_vocab_from_freq(frequencies)
    assert counts(model) == before


def test_reset_from_gives_the_same_words_and_fresh_weights():
    first, second = fe.Word2Vec(TEXT, workers=1), fe.Word2Vec(workers=1)
    second.reset_from(first)
    assert (counts(second), second.corpus_count) == (counts(first), 400)
    second.train(TEXT)
    assert np.array_equal(second.wv.vectors, first.wv.vectors)
    assert second.estimate_memory()["syn1neg"] == second.syn1neg.nbytes


def test_queries_follow_an_update_and_more_training():
    model = fe.Word2Vec(TEXT, vector_size=16, sg=1, sample=0, workers=1)
    assert "new" not in dict(model.wv.most_similar("5", topn=99))
    more = [[twin, "x", "y"] for twin in ("5", "new")] * 500
    model.build_vocab(more, update=True)
    model.train(more)
    unit = model.wv.vectors / np.linalg.norm(model.wv.vectors, axis=1, keepdims=True)
    cosines = dict(zip(model.wv.index_to_key, unit @ unit[model.wv.get_index("5")], strict=True))
    del cosines["5"]
    assert dict(model.wv.most_similar("5", topn=99)) == pytest.approx(cosines, abs=1e-5)
    assert model.wv.most_similar("5")[0][0] == "new"


def built(**settings):
    model = fe.Word2Vec(**{"vector_size": 20, "workers": 1} | settings)
    model.build_vocab(TEXT)
    return model


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("mode", [{"sg": 0}, {"sg": 1}, {"sg": 1, "hs": 1}])
def test_frozen_words_keep_their_vectors_exactly(isa, mode, workers):
    model = built(workers=workers, **mode)
    frozen = np.arange(len(model.wv)) % 2 == 0
    model.wv.vectors[frozen] *= 500  # large enough to set off the guard against runaway scores
    model.wv.vectors_lockf = np.where(frozen, 0, 1)
    before = model.wv.vectors.copy()
    model.train(TEXT * 4, start_alpha=0.002)
    assert np.array_equal((model.wv.vectors == before).all(axis=1), frozen)


@pytest.mark.parametrize("sg", [0, 1])
def test_a_lock_scales_the_change_of_its_own_row(isa, sg):
    changes = []
    for graded in (False, True):
        model = built(sg=sg, sample=0)
        model.syn1neg[:] = np.random.default_rng(0).normal(size=model.syn1neg.shape)
        model.wv.vectors[:] = 0
        shares = np.linspace(0, 2, len(model.wv))
        if graded:
            model.wv.vectors_lockf = shares
        model.train(TEXT, epochs=1, start_alpha=1e-8, end_alpha=1e-8)
        changes.append(model.wv.vectors * 1e8)
    assert np.allclose(changes[1], shares[:, None] * changes[0], rtol=1e-2, atol=0.5)


def test_pretrained_words_stay_frozen_through_a_save_and_an_update(tmp_path):
    given = fe.KeyedVectors.from_arrays(["2", "3", "other"], np.eye(3, 20))
    given.save_word2vec_format(tmp_path / "given.txt")
    model = built()
    model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
    model.wv.intersect_word2vec_format(tmp_path / "given.txt", lockf=0.0)
    model.save(tmp_path / "model")
    model, more = fe.load(tmp_path / "model"), TEXT + [["new", "2", "5"]] * 200
    model.build_vocab(more, update=True)
    start = model.wv["new"]
    model.train(more)
    assert np.array_equal(model.wv[["2", "3"]], np.eye(2, 20))
    assert not np.allclose(model.wv["new"], start)


@pytest.mark.parametrize("locks", [[1, 0], [np.nan], [-1]])
def test_locks_that_do_not_fit_are_refused(locks):
    model = built()

    def train():
        model.wv.vectors_lockf = np.array(locks, np.float32)
        model.train(TEXT)

    with pytest.raises(ValueError, match="vectors_lockf"):
        train()
    assert model.history == []


def test_an_update_keeps_attributes_and_a_new_vocabulary_drops_them():
    model = fe.Word2Vec([["a", "b"]], min_count=1)
    model.wv.set_vecattr("b", "part", "noun")
    model.build_vocab([["c", "a"]], update=True)
    assert model.wv.get_vecattr("b", "part") == "noun"
    model.build_vocab([["x", "y", "z"]])
    assert list(model.wv.expandos) == ["count"]
