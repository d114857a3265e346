import numpy as np
import pytest

from fastembed.storage.spool import Spool


@pytest.mark.parametrize("limit", [0, 50, 10**5, 10**9])
def test_each_way_of_appending_in_memory_or_not(limit):
    values, starts, ends = np.arange(300_000), np.array([5, 9, 1000]), np.array([8, 9, 299_000])
    spool = Spool(np.int64, limit)
    spool.append(values[:4])
    with spool.appending(3) as room:
        np.asarray(room)[:] = -1
    spool.append_slices(values, starts, ends, 2)
    spool.append_slices(values, starts[:0], ends[:0], 2)
    expected = np.concatenate([values[:4], [-1] * 3, values[5:8], values[1000:299_000]])
    assert spool.size == len(expected)
    paged = spool.paged()
    assert paged.on_disk == (limit < expected.nbytes)
    assert np.array_equal(paged.between(0, spool.size), expected)
