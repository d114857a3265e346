import signal
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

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


def by_sorting(wanted, items, topn, allow):
    """Whole numbers make dot products exact, so ties are real ones."""
    full = wanted @ items[allow].T
    order = np.argsort(-full, kind="stable")[:, :topn]
    return allow[order], np.take_along_axis(full, order, 1)


@given(st.integers(0, 999), st.integers(1, 80), st.integers(1, 30), st.sampled_from([0.002, 0.3]))
def test_every_layout_gives_the_same_items_ties_included(seed, queries, topn, density):
    random = np.random.default_rng(seed)
    wanted, items = (
        random.integers(-2, 3, (n, 40)) * (random.random((n, 40)) < share)
        for n, share in ((queries, 0.1), (900, density))
    )
    mask = random.random(900) < random.choice([0.01, 0.9])
    expected = by_sorting(wanted, items, topn, np.flatnonzero(mask))
    for first, second, allow in (
        (np.array, np.array, mask),
        (sparse.csr_matrix, sparse.coo_array, np.flatnonzero(mask)[::-1].repeat(2)),
        (np.array, sparse.csc_array, set(np.flatnonzero(mask).tolist())),
        (sparse.csr_array, np.array, mask),
    ):
        found = fe.nearest(first(wanted), second(items), topn, "dot", allow)
        np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("queries", [1, 3000])
def test_the_number_of_threads_changes_nothing(isa, queries):
    random = np.random.default_rng(0)
    wanted, items = random.integers(-1, 2, (queries, 20)), random.integers(-1, 2, (5000, 20))
    items = np.tile(items, (40 if queries == 1 else 1, 1))
    expected = by_sorting(wanted[-50:], items, 100, np.arange(len(items)))
    indices, scores = fe.nearest(wanted, items, 100, "dot", workers=5)
    np.testing.assert_equal((indices[-50:], scores[-50:]), expected)


def test_sparse_cosine_equals_scikit_learn_and_leaves_its_input_alone():
    items = sparse.random(300, 500, 0.02, "csr", np.float32, random_state=0)
    halves = np.repeat(items.data / 2, 2), np.repeat(items.indices, 2), items.indptr * 2
    repeated = sparse.csr_matrix(halves, items.shape)
    expected = -np.sort(-cosine_similarity(items))[:, :4]
    for count in (2, 300):
        _, scores = fe.nearest(repeated[:count], repeated, 4)
        np.testing.assert_allclose(scores, expected[:count], atol=1e-6)
    np.testing.assert_equal(repeated.data, np.repeat(items.data / 2, 2))


def test_bad_sparse_matrices_and_bad_filters_are_refused():
    with pytest.raises(ValueError, match="NaN"):
        fe.nearest([[1, 0]], sparse.csr_array([[0, np.nan]]))
    broken = sparse.csr_array(np.eye(2))
    broken.indices[1] = 7
    with pytest.raises(ValueError, match="indices"):
        fe.nearest(broken, sparse.eye(2))
    for allow in ([2], [-1], [True], [0.5]):
        with pytest.raises((ValueError, TypeError), match="allow"):
            fe.nearest(np.eye(2), np.eye(2), allow=allow)


def test_ctrl_c_stops_a_long_search():
    items = np.broadcast_to(np.ones(300, np.float32), (500_000_000, 300))
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        fe.nearest(items[:1000], items)


def test_rows_that_promise_cells_which_are_not_there_are_refused():
    items = sparse.csr_array((2, 3), dtype=np.float32)
    items.indptr = np.array([0, 5, 0], np.int32)
    with pytest.raises(ValueError, match="damaged"):
        fe.nearest(np.ones((1, 3)), items)
