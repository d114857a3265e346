import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

import fastembed as fe
from tests.models.test_topic_models import SUBJECTS, TEXTS


@given(
    arrays(np.int64, st.tuples(*[st.integers(1, 12)] * 2), elements=st.integers(-3, 3)),
    st.integers(1, 12),
    st.sampled_from([np.array, sparse.csr_array]),
)
def test_against_a_dense_svd(dense, k, kind):
    k = min(k, *dense.shape)
    model = fe.LSA(k, n_oversamples=12, random_state=0)
    vectors = model.fit_transform(kind(dense))
    values = np.linalg.svd(dense, compute_uv=False)
    np.testing.assert_allclose(model.singular_values_, values[:k], atol=1e-6)
    error = np.linalg.norm(dense - model.inverse_transform(vectors))
    assert error == pytest.approx(np.linalg.norm(values[k:]), abs=1e-6)
    assert 0 <= model.explained_variance_ratio_.sum() <= 1 + 1e-9


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(300, 80), (80, 300)])
def test_attributes_equal_scikit_learns(shape, dtype):
    scales = sparse.diags(0.7 ** np.arange(shape[1]))
    matrix = (sparse.random(*shape, 0.2, random_state=0) @ scales).tocsr().astype(dtype)
    ours, theirs = fe.LSA(6, random_state=0), TruncatedSVD(6, random_state=0)
    np.testing.assert_allclose(ours.fit_transform(matrix), theirs.fit_transform(matrix), atol=1e-4)
    assert ours.transform(matrix).dtype == ours.components_.dtype == dtype
    for name in ("components", "singular_values", "explained_variance", "explained_variance_ratio"):
        np.testing.assert_allclose(
            getattr(ours, f"{name}_"), getattr(theirs, f"{name}_"), atol=1e-4
        )


def test_texts_are_weighted_by_tfidf():
    model = fe.LSA(5, random_state=0).fit(TEXTS)
    matrix = TfidfVectorizer(vocabulary=model.words_).fit_transform(TEXTS).toarray()
    values = np.linalg.svd(matrix, compute_uv=False)
    np.testing.assert_allclose(model.singular_values_, values[:5], rtol=1e-5)
    np.testing.assert_allclose(model.transform(TEXTS), matrix @ model.components_.T, atol=1e-5)
    assert not model.transform(["zebra", ""]).any()


def test_word_vectors_follow_the_latest_fit():
    model = fe.LSA(3, random_state=0).fit(TEXTS)
    assert {word for word, _ in model.wv.most_similar("cat", topn=4)} == set(SUBJECTS[0][1:])
    np.testing.assert_allclose(model.wv.vectors, model.components_.T * model.singular_values_)
    assert "cat" not in model.fit(["red green", "green blue", "blue"]).wv


def test_a_model_that_cannot_fit_in_memory_is_refused():
    with pytest.raises(MemoryError, match=r"900,000 dimensions .* GB .* lower n_components"):
        fe.LSA(900_000).fit(sparse.identity(1_000_000, format="csr"))


def test_lists_of_numbers_are_rows_after_a_fit_on_words():
    model = fe.LSA(2).fit(["red green", "green blue", "blue"])
    np.testing.assert_array_equal(
        model.transform([[1, 0, 2]]), model.transform(np.array([[1, 0, 2]]))
    )


def test_word_vectors_follow_assigned_components():
    model = fe.LSA(2).fit(["red green", "green blue", "blue"])
    before = model.wv.vectors
    model.components_ = -model.components_
    np.testing.assert_array_equal(model.wv.vectors, -before)
