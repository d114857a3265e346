import numpy as np
import scipy.special
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fastembed._core.softmax import WIDEST, softmax


def as_floats(halves):
    return (halves.astype(np.uint32) << 16).view(np.float32)


@given(st.integers(1, 70), st.integers(1, WIDEST), st.sampled_from([0.125, 1, 300]))
@example(5, WIDEST, 1)
@example(3000, 1, 1)
def test_rows_are_normalised_over_their_used_part(isa, rows, width, scale):
    random = np.random.default_rng(width)
    values = 4 * random.standard_normal((3, rows, width), np.float32)
    scores = (values.view(np.uint32) >> 16).astype(np.uint16)
    lengths = np.array([1, random.integers(width) + 1, width])
    used = np.arange(width) < lengths[:, None, None]
    expected = scipy.special.softmax(np.where(used, scale * as_floats(scores), -np.inf), axis=2)
    softmax(scores, lengths, scale)
    assert_allclose(as_floats(scores), expected, rtol=2**-7.9, atol=1e-25)
