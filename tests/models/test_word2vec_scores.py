import gensim
import numpy as np
import pytest

import fastembed as fe
from fastembed.training.huffman import HuffmanTree

TEXT = (np.random.default_rng(0).zipf(1.3, (300, 12)) % 60).astype(str).tolist()
COUNTS = {"a": 81, "b": 27, "c": 9, "d": 3, "e": 1}


def by_formula(model, tokens):
    tree = HuffmanTree(model.wv.expandos["count"])
    rows, total = [model.wv.get_index(token) for token in tokens if token in model.wv], 0
    for i, word in enumerate(rows):
        around = rows[max(0, i - model.window) : i] + rows[i + 1 : i + 1 + model.window]
        x = model.wv.vectors[around].astype(float)
        if not model.sg:
            x = x.sum(axis=0, keepdims=True) / (max(1, len(x)) if model.cbow_mean else 1)
        nodes, branches = np.transpose(tree.path(word))
        total -= np.logaddexp(0, x @ model.syn1[nodes].T * (2 * branches - 1)).sum()
    return total


@pytest.mark.parametrize("size", [3, 37])
@pytest.mark.parametrize("mode", [{"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}])
def test_score_is_the_log_probability_of_each_path(isa, mode, size):
    model = fe.Word2Vec(TEXT, vector_size=size, hs=1, window=3, sample=0, **mode)
    long = [word for line in TEXT[:200] for word in line]
    documents = [[], TEXT[0], ["?", "2", "?", "5"], ["?"], long, ["7"], []]
    expected = [by_formula(model, tokens) for tokens in documents]
    assert model.score(documents) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("sg", [0, 1])
def test_score_and_predictions_are_gensims_on_the_same_weights(sg):
    settings = {"vector_size": 8, "min_count": 1, "sg": sg, "hs": 1}
    models = ours, theirs = [package.models.Word2Vec(**settings) for package in (fe, gensim)]
    for model in models:
        model.build_vocab_from_freq(dict(COUNTS))
    random, tree = np.random.default_rng(1), HuffmanTree(ours.wv.expandos["count"])
    for model_weights in (ours.wv.vectors, ours.syn1, ours.syn1neg):
        model_weights[:] = random.normal(0, 0.6, model_weights.shape)
    theirs.wv.vectors[:], theirs.syn1neg[:] = ours.wv.vectors, ours.syn1neg
    for row, key in enumerate(COUNTS):
        points, codes = (theirs.wv.get_vecattr(key, name) for name in ("point", "code"))
        for (node, branch), point, code in zip(tree.path(row), points, codes, strict=True):
            theirs.syn1[point] = ours.syn1[node] * (1 if branch == code else -1)

    documents = [list("abcdeabxa"), list("ed"), []]
    # gensim's table of logarithms reads about 0.03 to the left of each score.
    assert ours.score(documents) == pytest.approx(theirs.score(documents), rel=0.025)
    for context in (["a", "x", "c"], [0, "b"]):
        mine, other = (model.predict_output_word(context, topn=3) for model in models)
        assert list(dict(mine)) == list(dict(other))
        assert dict(mine) == pytest.approx(dict(other), rel=1e-5)
    assert ours.predict_output_word(["x"]) is theirs.predict_output_word(["x"]) is None


def test_raw_text_is_split_as_the_training_text_was():
    model = fe.Word2Vec(fe.Corpus(map(" ".join, TEXT), tokenize="words"), hs=1)
    assert model.score(["2, 3!"]) == model.score([["2", "3"]])
    assert model.predict_output_word("2, 3!") == model.predict_output_word(["2", "3"])
    assert len(model.score(iter(TEXT), total_sentences=7)) == 7
    assert model.score([]).shape == (0,)
    with pytest.raises(TypeError, match="one str"):
        model.score("2 3")


def test_large_weights_give_probabilities_and_not_nan():
    model = fe.Word2Vec(TEXT)
    model.syn1neg *= 1e6
    assert sum(dict(model.predict_output_word(["2"], topn=999)).values()) == pytest.approx(1)


def test_keys_edited_between_queries_are_followed_or_refused():
    model = fe.Word2Vec(TEXT, hs=1)
    keys, before = model.wv.index_to_key, model.score([["2", "3"]])
    model.wv.index_to_key = ["two" if key == "2" else key for key in keys]
    assert model.score([["two", "3"]]) == before
    model.wv.index_to_key = model.wv.index_to_key[::-1]
    with pytest.raises(ValueError, match="moved"):
        model.predict_output_word(["3"])


def test_a_missing_or_broken_layer_is_named():
    with pytest.raises(RuntimeError, match="hs=1"):
        fe.Word2Vec(TEXT).score(TEXT)
    model = fe.Word2Vec(TEXT, hs=1, negative=0)
    with pytest.raises(RuntimeError, match="negative"):
        model.predict_output_word(["2"])
    model.syn1[0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.score(TEXT)
    model.syn1 = model.syn1[:3]
    with pytest.raises(ValueError, match="syn1"):
        model.score(TEXT)
