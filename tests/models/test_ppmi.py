import numpy as np
import pytest

import fastembed as fe
from fastembed.storage.model_file import read_model, write_model
from tests.counts.test_cooccurrence import KIDS, zipf_text


def test_vectors_are_u_times_the_root_of_sigma():
    text = zipf_text(0, 30, [50] * 20)
    model = fe.PPMI(text, 20, min_count=1)
    ppmi = fe.Cooccurrence(text, 5, 1, "uniform").ppmi().toarray()
    np.testing.assert_allclose(model.matrix.toarray(), ppmi, rtol=1e-6)
    u, s, _ = np.linalg.svd(ppmi)
    np.testing.assert_allclose(model.singular_values, s[:20], rtol=1e-4)
    vectors = model.wv.vectors
    np.testing.assert_allclose(vectors @ vectors.T, u[:, :20] * s[:20] @ u[:, :20].T, atol=1e-3)


def test_columns_past_the_number_of_words_and_rows_without_pairs_are_zero():
    vectors = fe.PPMI([["jam"], *KIDS], min_count=1).wv
    assert vectors.vectors.shape == (7, 100)
    assert not vectors.vectors[:, 7:].any()
    assert not vectors["jam"].any()
    assert vectors["kids"].any()


def test_a_matrix_of_zeros_is_refused():
    with pytest.raises(ValueError, match="every vector would be zero"):
        fe.PPMI(KIDS, min_count=1, shift=100)


def test_a_damaged_matrix_never_reaches_scipy(tmp_path):
    fe.PPMI(KIDS, 3, min_count=1).save(path := tmp_path / "p.fe")
    kind, state = read_model(path, None)
    state["columns"][0] = -1
    write_model(path, kind, state)
    with pytest.raises(ValueError, match="damaged"):
        fe.load(path).matrix.toarray()
