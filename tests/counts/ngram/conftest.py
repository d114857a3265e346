import lzma

import pytest

from fastembed.models.ngram import NgramModel


@pytest.fixture(scope="session")
def reference(shared):
    return shared / "reference"


@pytest.fixture(scope="session")
def small(reference):
    return NgramModel(reference / "small.txt")


@pytest.fixture(scope="session")
def test_lines(reference):
    return (reference / "small_test.txt").read_text("utf-8").splitlines()


@pytest.fixture(scope="session")
def kenlm_arpa(reference):
    return lzma.decompress((reference / "kenlm_order3.arpa.xz").read_bytes()).decode()


@pytest.fixture(scope="session")
def kenlm():
    return pytest.importorskip("kenlm")
