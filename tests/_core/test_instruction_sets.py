import os

import numpy as np
import pytest

import fastembed as fe
from fastembed._core.cpu import SUPPORTED, instruction_set

pytestmark = pytest.mark.kernel


def test_the_variable_chooses_the_kernels(monkeypatch):
    def train(name):
        monkeypatch.setenv("FASTEMBED_ISA", name)
        assert instruction_set() == name
        return fe.Word2Vec([list("abcdefg")] * 50, workers=1, sample=0).wv.vectors

    best, portable = train(SUPPORTED[0]), train("portable")
    np.testing.assert_allclose(best, portable, atol=1e-4)
    assert (best == portable).all() == (len(SUPPORTED) == 1)  # the order of the sums differs


def test_an_instruction_set_that_the_machine_lacks_is_refused(monkeypatch):
    monkeypatch.setenv("FASTEMBED_ISA", "mmx")
    with pytest.raises(ValueError, match=r"FASTEMBED_ISA is 'mmx'.*portable"):
        fe.Word2Vec([["a", "b"]], min_count=1)


def test_an_emulated_processor_offers_what_it_should():
    """`make test-arm` and `make test-no-avx` say what that is."""
    assert SUPPORTED[-1] == "portable"
    assert SUPPORTED[0] == os.environ.get("FASTEMBED_EXPECTED_ISA", SUPPORTED[0])
