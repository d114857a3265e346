import numpy as np
import pytest

import fastembed as fe
from fastembed import distributed as fd
from tests.distributed.conftest import write_text
from tests.models.test_glove import exact_cost


@pytest.fixture(scope="module")
def counts(text):
    return fe.Cooccurrence(text)


def test_the_cost_is_one_machines_and_the_model_an_ordinary_one(client, text, counts, tmp_path):
    model, alone = fd.glove(text, client, vector_size=20, epochs=8), fe.GloVe(counts, 20, epochs=8)
    assert model.history[2:] == pytest.approx(alone.history[2:], rel=0.05)
    assert exact_cost(model) == pytest.approx(exact_cost(alone), rel=0.05)
    assert (model.wv.vectors == model.word_vectors + model.context_vectors).all()
    model.save(tmp_path / "g.fe")
    loaded = fe.GloVe.load(tmp_path / "g.fe")
    loaded.train(1)
    assert loaded.history[-1] < model.history[-1]


@pytest.mark.parametrize("words", [2, 7, 2000])
@pytest.mark.parametrize("options", [{}, {"symmetric": False}, {"max_memory": 1e6}], ids=str)
def test_an_epoch_has_every_cell_once(client, words, options):
    """With scores that do not move, the cost is a sum over the cells."""
    counts = fe.Cooccurrence(np.random.default_rng(0).integers(words, size=(50, 500)), **options)

    class Freeze(fe.CallbackAny2Vec):
        def on_train_begin(self, model):
            model._layout()[:, :, 1] = 1e30
            model.word_vectors[:] = np.random.default_rng(0).normal(size=model.word_vectors.shape)
            model.context_vectors[:] *= 10

    model = fd.glove(counts, client, vector_size=5, epochs=2, seed=None, callbacks=[Freeze()])
    assert model.history == pytest.approx([exact_cost(model)] * 2, rel=2e-5)


def test_threads_callbacks_and_counting_beforehand_change_nothing(client, text, counts):
    seen = []

    class Watch(fe.CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.wv.vectors.copy())

    options = {"vector_size": 20, "epochs": 2}
    plain = fd.glove(text, client, **options)
    fd.glove(counts, client, **options, callbacks=[Watch()], workers=2)
    assert (seen[1] == plain.wv.vectors).all()
    assert (seen[0] != seen[1]).any()


def test_fewer_lines_and_words_than_workers(client, tmp_path):
    model = fd.glove(write_text(tmp_path / "a.txt", [[1, 2] * 9]), client, vector_size=3)
    assert model.history[-1] < model.history[0] / 2


def test_divergence_is_an_error(client, counts):
    with pytest.raises(ValueError, match=r"diverged in epoch \d: lower learning_rate"):
        fd.glove(counts, client, vector_size=20, learning_rate=1e6)


def test_options_for_text_are_refused_with_counts(client, counts):
    with pytest.raises(ValueError, match="counted already"):
        fd.glove(counts, client, tokenize="words")
