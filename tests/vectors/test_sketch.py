"""Repeated searches use a sketch of the vectors. It must never change an answer."""

import copy
import pickle

import numpy as np
import pytest

import fastembed as fe
from fastembed.vectors import contents

RANDOM = np.random.default_rng(0)
KINDS = {
    "normal": lambda x: x,
    "nearly parallel": lambda x: 1 + x / 300,
    "one large number": lambda x: x + 200 * (np.arange(x.shape[1]) == 0),
    "ties and zeros": lambda x: np.round(x / 2)[RANDOM.integers(0, 300, len(x))],
    "any length": lambda x: x * 10.0 ** RANDOM.integers(-30, 17, (len(x), 1)),
    "just below half a step": lambda x: np.clip(np.round(x * 60) + 0.49, -126, 126),
}


@pytest.fixture(autouse=True)
def _sketch_at_once(monkeypatch):
    monkeypatch.setattr(contents, "PATIENCE", 1)
    monkeypatch.setattr(contents, "LEAST_SKETCHED", 0)


def store(size=20, rows=3001, kind="normal"):
    vectors = KINDS[kind](RANDOM.normal(size=(rows, size))).astype(np.float32)
    return fe.KeyedVectors.from_arrays(range(rows), vectors)


def is_sketched(wv):
    wv.most_similar(0)
    return wv.contents.sketch is not None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [1, 3, 20, 131])
def test_answers_are_exactly_those_of_a_scan(isa, size, kind):
    wv = store(size, 6001, kind)
    scanned = fe.KeyedVectors.from_arrays(range(len(wv)), held := wv.vectors.copy())
    assert (is_sketched(wv), is_sketched(scanned)) == (True, False)
    for query in (*range(20), np.ones(size), np.zeros(size), -held[5]):
        for options in ({"topn": 1}, {"topn": 40}, {"restrict_vocab": 1000}, {"clip_start": 70}):
            assert wv.most_similar(query, **options) == scanned.most_similar(query, **options)
    assert wv.most_similar_batch([1, 2, 3]) == scanned.most_similar_batch([1, 2, 3])


@pytest.mark.parametrize(
    "edit",
    [
        lambda wv, v: wv.vectors.__setitem__(2999, v),
        lambda wv, v: wv.__setitem__(2999, v),
        lambda wv, v: list(wv)[2999].__setitem__(..., v),
        lambda wv, v: copy.copy(wv).vectors.__setitem__(2999, v),
        lambda wv, v: setattr(wv, "vectors", np.vstack([wv.vectors[:2999], v, -v])),
    ],
)
def test_an_edit_is_seen(edit):
    wv = store()
    assert is_sketched(wv)
    edit(wv, wv[0])
    assert wv.most_similar(0)[0] == (2999, pytest.approx(1))


@pytest.mark.parametrize(
    "reach", [lambda x: x, lambda x: x[2999:], lambda x: x.data, lambda x: x.base], ids=list("avmb")
)
def test_vectors_that_someone_else_can_reach_are_not_sketched(reach, tmp_path):
    store().save(tmp_path / "v")
    wv = fe.load(tmp_path / "v")
    held = reach(wv.vectors)
    assert not is_sketched(wv)
    del held
    assert is_sketched(wv)
    assert not is_sketched(fe.load(tmp_path / "v", mmap="r"))


def test_other_queries_keep_the_sketch_and_pickles_leave_it_out():
    wv = store()
    assert is_sketched(wv)
    sketch = wv.contents.sketch
    assert wv[[1, 2]].shape == (2, wv.vector_size)
    wv.similarity(1, 2), wv.distances(1), wv.rank(1, 2), wv.most_similar_cosmul(1), wv.norms
    assert wv.contents.sketch is sketch
    twin = pickle.loads(pickle.dumps(wv))
    assert (twin.contents.sketch, is_sketched(twin)) == (None, True)


def test_none_is_made_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(contents, "spare_memory", lambda: 100_000)
    assert not is_sketched(store())


def test_nan_is_still_refused():
    wv = store()
    wv.vectors[2000, 3] = np.nan
    for _ in range(2):
        with pytest.raises(ValueError, match="NaN"):
            wv.most_similar(0)
    assert wv.contents.sketch.ready


def test_a_model_is_searched_as_it_trains():
    words = RANDOM.integers(0, 2000, (2000, 10))
    model = fe.Word2Vec(words, vector_size=10, min_count=1, epochs=1, workers=1)
    assert is_sketched(model.wv)
    model.train(words, epochs=3)
    plain = fe.KeyedVectors.from_arrays(model.wv.index_to_key, model.wv[model.wv.index_to_key])
    assert model.wv.most_similar(0) == plain.most_similar(0)
