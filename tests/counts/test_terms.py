import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer

import fastembed as fe
from fastembed.counts import terms
from fastembed.counts.terms import document_frequencies, term_matrix
from fastembed.counts.weighting import inverse_frequencies, weigh


def by_scipy(corpus, columns, width):
    _, ids, offsets = corpus.encoded
    rows, found = np.repeat(np.arange(len(corpus)), np.diff(offsets)), columns[ids]
    cells = np.ones((found >= 0).sum(), np.int64), (rows[found >= 0], found[found >= 0])
    return csr_matrix(cells, shape=(len(corpus), width))


@given(
    lengths=st.lists(st.sampled_from([0, 1, 7, 8, 63, 64, 65, 300, 1500, 70_000]), max_size=6),
    width=st.sampled_from([1, 2, 500, 2048, 3_000_000, 2**31 - 2]),
    dtype=st.sampled_from([np.int64, np.int32, np.uint16, np.float32, np.float64]),
    workers=st.sampled_from([1, 3]),
)
def test_rows_of_any_length_and_width_are_sorted_and_counted(lengths, width, dtype, workers):
    random = np.random.default_rng(0)
    corpus = fe.Corpus([(random.zipf(1.3, n) % 5000).tolist() for n in lengths])
    columns = random.integers(-1, width, len(corpus.table), np.int32)
    columns[::5] = -1
    ours, expected = (
        term_matrix(corpus, columns, width, workers, dtype),
        by_scipy(corpus, columns, width),
    )
    assert (ours.dtype, ours.shape) == (dtype, expected.shape)
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(ours, part), getattr(expected, part))


@pytest.mark.parametrize("width", [3, 70_000, 2**29, 2**31 - 2])
def test_many_short_rows_stay_apart(width):
    random = np.random.default_rng(0)
    corpus = fe.Corpus(random.integers(-30, 12, (20_000, 7)))
    columns = random.choice(np.int32([-1, 0, 1, width - 1]), len(corpus.table))
    ours, expected = term_matrix(corpus, columns, width, 2), by_scipy(corpus, columns, width)
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(ours, part), getattr(expected, part))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_matrix_of_very_many_cells_has_wide_indices(monkeypatch, dtype):
    corpus = fe.Corpus(np.random.default_rng(0).zipf(1.5, (9000, 20)) % 300)
    narrow = fe.TfidfVectorizer(dtype=dtype).fit_transform(corpus)
    monkeypatch.setattr(terms, "WIDE", narrow.nnz)
    wide = fe.TfidfVectorizer(dtype=dtype).fit_transform(corpus)
    assert (narrow.indices.dtype, wide.indices.dtype, wide.indptr.dtype) == ("i4", "i8", "i8")
    assert (wide != narrow).nnz == 0


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("words", [256, 10**6])
def test_document_frequencies_count_a_document_once(workers, words):
    corpus = fe.Corpus(np.random.default_rng(0).zipf(1.1, (30_000, 9)) % words)
    everything = np.arange(len(corpus.table), dtype=np.int32)
    expected = by_scipy(corpus, everything, len(everything)).getnnz(axis=0)
    np.testing.assert_array_equal(document_frequencies(corpus, workers), expected)


def test_columns_outside_the_matrix_are_refused():
    corpus = fe.Corpus(["a b"])
    for columns in ([0, 2], [0]):
        with pytest.raises(ValueError, match="a column below 2 for each of 2 keys"):
            term_matrix(corpus, np.array(columns, np.int32), 2)


@pytest.mark.parametrize("norm", ["l1", "l2", None])
@pytest.mark.parametrize("sublinear", [False, True])
def test_weights_equal_scikit_learns(norm, sublinear):
    counts = csr_matrix(np.random.default_rng(0).poisson(0.4, (20_000, 12)).astype(float))
    expected = TfidfTransformer(norm=norm, sublinear_tf=sublinear).fit_transform(counts)
    idf = inverse_frequencies(counts.getnnz(axis=0), counts.shape[0])
    weigh(counts, idf, norm=norm, sublinear=sublinear, workers=2)
    assert abs(counts - expected).max() < 1e-12
