"""Many threads on few cores, switched between scoring and updating as many cores would overlap."""

import numpy as np
import pytest

import fastembed as fe
from fastembed._core import word2vec as kernel
from tests.training.hard_inputs import hard_inputs

MODES = {
    "cbow": {},
    "skip-gram": {"sg": 1},
    "cbow tree": {"hs": 1, "negative": 0},
    "skip-gram tree": {"sg": 1, "hs": 1, "negative": 0},
}
INPUTS = hard_inputs(600_000)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", INPUTS)
def test_hard_inputs_reach_one_threads_loss(monkeypatch, name, mode):
    source, settings = INPUTS[name]
    corpus, settings = fe.Corpus(source), settings | MODES[mode] | {"epochs": 2, "vector_size": 32}
    alone = fe.Word2Vec(corpus, workers=1, **settings)
    monkeypatch.setattr(kernel, "interleave", 50)
    for workers in (2, 3, 8, 32, 64):
        model = fe.Word2Vec(corpus, workers=workers, **settings)
        assert np.isfinite(model.wv.vectors).all()
        assert model.history[-1] < 1.15 * alone.history[-1], workers


@pytest.mark.parametrize("mode", MODES)
def test_quality_on_real_text_holds_with_many_threads(wiki, shared, monkeypatch, mode):
    def quality(workers):
        model = fe.Word2Vec(wiki[:80_000], workers=workers, epochs=3, vector_size=48, **MODES[mode])
        return model.wv.evaluate_word_pairs(shared / "eval" / "men3000.tsv")[1][0]

    alone = quality(1)
    assert alone > 0.35
    monkeypatch.setattr(kernel, "interleave", 200)
    for workers in (8, 32, 64):
        assert quality(workers) > alone - 0.03, workers
