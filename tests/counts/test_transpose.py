import numpy as np
import pytest
from scipy import sparse

from fastembed.counts.transpose import transposed


@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
@pytest.mark.parametrize(("shape", "cells"), [((3, 5), 0), ((1, 7), 4), ((900, 700), 400_000)])
def test_it_equals_scipys(dtype, shape, cells):
    random = np.random.default_rng(0)
    places = [random.integers(side, size=cells) for side in shape]
    matrix = sparse.csr_array((random.integers(1, 99, cells).astype(dtype), places), shape)
    ours, theirs = transposed(matrix, 3), matrix.T.tocsr()
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    for name in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(ours, name), getattr(theirs, name))
