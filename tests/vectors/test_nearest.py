import numpy as np
import pytest

import fastembed as fe


@pytest.mark.parametrize("size", [1, 7, 16, 100, 300])
@pytest.mark.parametrize("queries", [1, 600])
@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_nearest_equals_a_full_sort(isa, size, queries, metric):
    random = np.random.default_rng(size)
    items, wanted = random.normal(size=(2101, size)), random.normal(size=(queries, size))
    full = wanted @ items.T
    if metric == "cosine":
        full /= np.outer(np.linalg.norm(wanted, axis=1), np.linalg.norm(items, axis=1))
    indices, scores = fe.nearest(wanted, items, 5, metric)
    np.testing.assert_allclose(scores, -np.sort(-full)[:, :5], rtol=1e-4)
    np.testing.assert_allclose(scores, np.take_along_axis(full, indices, 1), rtol=1e-4)


@pytest.mark.parametrize("queries", [1, 9])
def test_zero_vectors_score_zero_and_ties_go_to_the_first(queries):
    items = [[0, 0], [1, 0], [-1, 0], [2, 0]]
    indices, scores = fe.nearest([[3, 0]] * queries, items, 99)
    assert (indices[0].tolist(), scores[0].tolist()) == ([1, 3, 0, 2], [1, 1, 0, -1])
    assert not fe.nearest([[0, 0]] * queries, items)[1].any()


@pytest.mark.parametrize("queries", [1, 9])
@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_nan_is_an_error(queries, metric):
    for wanted, items in (([1, 0], [[np.nan, 1]]), ([np.inf, 0], [[1, 1]])):
        with pytest.raises(ValueError, match="NaN or infinity"):
            fe.nearest([wanted] * queries, items, metric=metric)
