import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import ndtr

from fastembed._core.int8 import quantize, restore


@given(st.integers(1, 4), st.integers(1, 150), st.sampled_from([0, 1e-20, 1, 1e20]))
def test_each_row_is_rounded_between_its_own_extremes(isa, count, width, size):
    rows = (size * np.random.default_rng(width).standard_cauchy((count, width))).astype(np.float32)
    levels, ranges = np.full((count + 1, width), 7, np.uint8), np.empty((count, 2), np.float32)
    quantize(rows, levels, ranges)
    lows, steps = np.hsplit(ranges.astype(float), 2)
    assert (lows[:, 0] == rows.min(axis=1)).all()
    assert_allclose(255 * steps[:, 0], np.ptp(rows, axis=1), rtol=1e-6, atol=1e-35)
    assert (abs(lows + steps * levels[:count] - rows) <= 0.501 * steps).all()
    assert (levels[count] == 7).all()


@given(st.integers(1, 4), st.integers(1, 70), st.booleans())
def test_products_are_scaled_back(isa, count, width, gelu):
    random = np.random.default_rng(width)
    products, ranges, sums, bias = (
        random.standard_normal(shape, np.float32)
        for shape in ((count, width), (count, 2), width, width)
    )
    expected = ranges[:, 1:] * products + ranges[:, :1] * sums + bias
    restore(products, ranges, sums, bias, gelu)
    assert_allclose(products, expected * ndtr(expected) if gelu else expected, atol=1e-4)


def test_gelu_holds_over_the_whole_line(isa):
    x = np.concatenate([np.linspace(-15, 15, 3001), [-1e4, 1e4]]).astype(np.float32)
    found = x[None].copy()
    restore(found, np.array([[0, 1]], np.float32), np.zeros_like(x), np.zeros_like(x), True)
    assert_allclose(found[0], x * ndtr(x), atol=1e-4)
