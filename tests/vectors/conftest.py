import gensim
import pytest
from gensim.test.utils import datapath

import fastembed as fe


@pytest.fixture
def wv():
    return fe.KeyedVectors.from_arrays(["king", "queen", "cat"], [[1, 0], [3, 1], [0, 1]])


@pytest.fixture(scope="package")
def pair():
    """The same vectors, in our store and in gensim's."""
    with open(datapath("head500.noblanks.cor"), encoding="utf-8") as lines:
        texts = [line.title() if i % 9 == 0 else line for i, line in enumerate(lines)]
    ours = fe.Word2Vec(texts, vector_size=20, min_count=2, workers=1).wv
    theirs = gensim.models.KeyedVectors(20)
    theirs.add_vectors(ours.index_to_key, ours.vectors)
    return ours, theirs
