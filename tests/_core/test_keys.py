import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastembed._core.keys import KeyTable, from_arrays

keys = st.text(st.characters(), max_size=14) | st.text("a\0", max_size=14) | st.integers()


@given(st.lists(keys, unique=True), st.lists(keys, unique=True))
def test_a_table_behaves_like_a_list_and_a_dict(known, asked):
    rows = {key: row for row, key in enumerate(known)}
    table = pickle.loads(pickle.dumps(KeyTable(known)))
    assert table.tolist() == known
    assert [table.find(key) for key in known + asked] == [rows.get(k, -1) for k in known + asked]
    assert table.find_all(KeyTable(asked)).tolist() == [rows.get(key, -1) for key in asked]
    assert table.take(range(len(known))[::-2]).tolist() == known[::-2]


def test_an_integer_and_its_digits_are_different_keys():
    table = KeyTable([5, "5"])
    assert [table.find(key) for key in (np.int8(5), np.str_("5"), 5.5, None)] == [0, 1, -1, -1]


def test_a_repeated_key_is_refused():
    with pytest.raises(ValueError, match="'a' occurs twice"):
        KeyTable(["a", "b", "a"])
    with pytest.raises(ValueError, match="'a' occurs twice"):
        KeyTable(["a"]).take([0, 0]).find("a")


@pytest.mark.parametrize("offsets", [[], [1, 3], [0, 4], [0, 9, 3], [0, -1, 3]])
def test_offsets_outside_the_bytes_are_refused(offsets):
    with pytest.raises(ValueError, match="offsets"):
        from_arrays(np.zeros(3, np.uint8), np.array(offsets, np.int64))
