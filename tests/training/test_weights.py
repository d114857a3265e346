import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastembed.training import weights


@given(st.integers(1, 20), st.integers(1, 40), st.booleans())
def test_rows_spread_onto_cache_lines_and_back(rows, size, in_place):
    values = np.arange(1, rows * size + 1, dtype=np.float32).reshape(rows, size)
    matrix = weights.trainable(values)
    assert weights.trainable(matrix) is matrix
    with weights.spread(matrix, in_place) as padded:
        assert padded.ctypes.data % 64 == padded.strides[0] % 64 == 0
        assert (padded == np.pad(values, [(0, 0), (0, -size % 16)])).all()
        assert np.shares_memory(padded, matrix) == (in_place or size % 16 == 0)
        padded *= 2
    assert (matrix == 2 * values).all()


def test_a_view_of_a_matrix_is_copied():
    matrix = weights.zeros(4, 16)
    for view in (matrix[:], matrix[::-1], matrix[:2], matrix[:, :5]):
        assert not np.shares_memory(weights.trainable(view), matrix)
