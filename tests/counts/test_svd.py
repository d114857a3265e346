import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_info

from fastembed.counts.svd import sparse_product, truncated_svd

DTYPES = [np.float32, np.float64]


def random_matrix(rows, columns, density, dtype=np.float64, seed=0):
    return sparse.random(rows, columns, density, "csr", dtype, np.random.default_rng(seed))


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_product_equals_scipys_at_every_width(isa, dtype):
    matrix, random = random_matrix(40, 30, 0.1, dtype), np.random.default_rng(0)
    for width in [*range(70), *range(70, 480, 13)]:
        dense = random.standard_normal((30, width)).astype(dtype)
        product = sparse_product(matrix, dense, 2)
        assert product.dtype == dtype
        np.testing.assert_allclose(product, matrix @ dense, atol=50 * np.finfo(dtype).eps)


def test_the_product_takes_any_layout_and_many_chunks():
    matrix = random_matrix(3000, 500, 0.05)
    dense = np.random.default_rng(0).standard_normal((200, 500), np.float32).T
    wide = sparse.csr_array(matrix)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    for form in (matrix, matrix.tocsc(), wide):
        np.testing.assert_allclose(sparse_product(form, dense, 3), matrix @ dense, atol=1e-12)
    assert sparse_product(matrix[:0], dense, 2).shape == (0, 200)
    assert not sparse_product(sparse.csr_array((5, 500)), dense, 2).any()


def test_indices_outside_the_matrix_are_refused():
    matrix = random_matrix(5, 5, 0.5)
    with pytest.raises(ValueError, match="shapes"):
        sparse_product(matrix, np.ones((4, 2)), 1)
    matrix.indices[0] = 5
    with pytest.raises(ValueError, match="damaged"):
        sparse_product(matrix, np.ones((5, 2)), 1)
    with pytest.raises(ValueError, match="damaged"):
        truncated_svd(matrix, 2, seed=0, workers=1)


def assert_exact(matrix, rank, **options):
    u, s, vt = truncated_svd(matrix, rank, seed=0, workers=2, **options)
    dense = matrix.toarray() if sparse.issparse(matrix) else matrix
    exact = np.linalg.svd(dense.astype(np.float64), compute_uv=False)
    error = 300 * np.finfo(matrix.dtype).eps
    assert u.dtype == s.dtype == vt.dtype == matrix.dtype
    np.testing.assert_allclose(s, exact[:rank], rtol=0, atol=error * exact[0])
    np.testing.assert_allclose(u.T @ u, np.eye(rank), atol=error)
    np.testing.assert_allclose(vt @ vt.T, np.eye(rank), atol=error)
    rest = exact[rank] if rank < len(exact) else 0
    assert np.linalg.norm(dense - (u * s @ vt).astype(np.float64), 2) <= rest + error * exact[0]
    assert (vt.max(axis=1) >= -vt.min(axis=1)).all()


@given(
    st.integers(1, 40),
    st.integers(1, 40),
    st.integers(0, 10),
    st.integers(1, 40),
    st.sampled_from(DTYPES),
    st.sampled_from([np.asarray, sparse.csr_array, sparse.coo_matrix]),
    st.sampled_from([1, 1e-25, 1e25]),
    st.sampled_from([0, 1, 5]),
)
def test_tiny_and_rank_deficient_matrices_are_exact(m, n, true, rank, dtype, form, scale, n_iter):
    random = np.random.default_rng(m * n)
    matrix = scale * random.integers(-2, 3, (m, true)) @ random.integers(-1, 2, (true, n))
    assert_exact(form(matrix.astype(dtype)), min(rank, m, n), n_iter=n_iter)


@pytest.mark.parametrize("dtype", DTYPES)
def test_values_far_below_the_first_are_found(dtype):
    random = np.random.default_rng(0)
    u, v = (np.linalg.qr(random.standard_normal((n, 80)))[0] for n in (200, 300))
    values = np.finfo(dtype).eps ** (np.arange(80) / 30)
    assert_exact(sparse.csr_array((u * values @ v.T).astype(dtype)), 25)


@pytest.mark.parametrize("shape", [(300, 5000), (5000, 300)])
def test_as_accurate_as_scikit_learn_and_the_same_for_any_workers(shape):
    matrix, limits = random_matrix(*shape, 0.02, np.float32), threadpool_info()
    one, three = (truncated_svd(matrix, 30, seed=1, workers=n) for n in (1, 3))
    assert threadpool_info() == limits
    assert all(map(np.array_equal, one, three))
    theirs = randomized_svd(matrix, 30, n_iter=5, random_state=1)[1]
    np.testing.assert_allclose(one[1], theirs, rtol=0.01)
    assert one[1].sum() > 0.998 * theirs.sum()


@pytest.mark.parametrize(
    ("matrix", "rank", "message"),
    [
        (np.eye(3), 4, "rank must be at most 3"),
        (np.zeros((0, 3)), 1, "rows and columns"),
        (np.array([[1, np.nan]]), 1, "NaN"),
        (sparse.csr_array([[1, -np.inf]]), 1, "infinity"),
    ],
)
def test_bad_input_is_refused(matrix, rank, message):
    with pytest.raises(ValueError, match=message):
        truncated_svd(matrix, rank, seed=0, workers=1)
