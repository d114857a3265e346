import _thread
import itertools
import json
import threading
import time

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import fastembed as fe
from fastembed.training import topic_run
from tests.models.test_topic_models import COUNTS, TEXTS

_random = np.random.default_rng(0)
ALPHA = np.array([0.6, 0.3, 0.2, 0.1, 0.1])
PLANTED = _random.dirichlet(np.full(400, 0.05), 5)
MIXTURES = _random.dirichlet(ALPHA, 2000)
DOCUMENTS = sparse.csr_array(_random.multinomial(120, MIXTURES @ PLANTED))
TRAIN, TEST = DOCUMENTS[:1600], DOCUMENTS[1600:]


@pytest.fixture(scope="module")
def fitted():
    return fe.LDA(5, max_iter=150, random_state=0, n_jobs=3).fit(TRAIN)


def test_planted_topics_priors_and_mixtures_are_recovered(fitted):
    topics = fitted.components_ / fitted.components_.sum(axis=1, keepdims=True)
    distances = np.abs(PLANTED[:, None] - topics).sum(axis=2) / 2
    planted, found = linear_sum_assignment(distances)
    assert distances[planted, found].max() < 0.04
    np.testing.assert_allclose(fitted.doc_topic_prior_[found], ALPHA, rtol=0.15)
    assert fitted.topic_word_prior_ == pytest.approx(0.05, rel=0.3)
    mixtures = fitted.transform(TEST)
    np.testing.assert_allclose(mixtures.sum(axis=1), 1)
    assert np.abs(mixtures[:, found] - MIXTURES[1600:]).mean() < 0.025
    np.testing.assert_allclose(fitted.topic_shares_, ALPHA / ALPHA.sum(), atol=0.02)
    assert fitted.topics(1)[0] == [(topics[0].argmax(), pytest.approx(topics[0].max()))]


def test_perplexity_is_a_perplexity(fitted):
    best = np.exp(-(TEST * np.log(MIXTURES[1600:] @ PLANTED + 1e-300)).sum() / TEST.sum())
    assert 0.99 * best < fitted.perplexity(TEST) == fitted.perplexity(TEST) < 1.05 * best
    assert fitted.score(TEST) > fe.LDA(2, max_iter=30).fit(TRAIN).score(TEST) + 0.1
    uniform = np.ones((50, 70), int)
    assert fe.LDA(1, max_iter=1).fit(uniform).perplexity(uniform) == pytest.approx(70)
    with pytest.raises(ValueError, match="too few known words"):
        fitted.perplexity(np.zeros((2, 400)))


def test_the_loss_falls_to_that_of_held_out_documents(fitted):
    assert len(fitted.history) == fitted.n_iter_ == 150
    assert fitted.history[0] > fitted.history[-1] + 0.3
    assert np.exp(fitted.history[-1]) == pytest.approx(fitted.perplexity(TEST), rel=0.04)


def test_a_seed_repeats_on_several_threads():
    first, again, other = (
        fe.LDA(5, max_iter=3, random_state=seed, n_jobs=3).fit(TRAIN).components_
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()


def test_short_documents_end_at_their_beta_and_gain_from_a_warm_start(monkeypatch):
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(1500, 0.02), 30)
    counts = sparse.csr_array(random.multinomial(4, topics[random.integers(30, size=4000)]))
    model = fe.LDA(30, max_iter=100, topic_word_prior=0.002, random_state=0)
    warm = model.fit(counts).log_likelihood_
    assert model.topic_word_prior_ == 0.002
    monkeypatch.setattr(topic_run, "COOLING", 0)
    assert warm > model.fit(counts).log_likelihood_ + 0.1


def test_given_priors_stay():
    model = fe.LDA(3, max_iter=20, doc_topic_prior=0.7, topic_word_prior=0.2).fit(COUNTS)
    assert (model.doc_topic_prior_.tolist(), model.topic_word_prior_) == ([0.7] * 3, 0.2)
    assert model.components_.sum() == pytest.approx(COUNTS.sum() + 0.2 * model.components_.size)


@pytest.mark.parametrize("prior", [1e-6, 1e4, None])
@pytest.mark.parametrize("counts", [[[40]], np.eye(40), [[1, 0, 0], [0, 0, 0], [0, 99_999, 1]]])
def test_extreme_input_gives_finite_results(counts, prior):
    model = fe.LDA(40, max_iter=30, doc_topic_prior=prior, topic_word_prior=prior, random_state=0)
    np.testing.assert_allclose(model.fit_transform(counts).sum(axis=1), 1)
    assert np.isfinite([*model.history, model.log_likelihood_, model.perplexity(counts)]).all()


def test_a_document_without_known_words_gets_the_prior(fitted):
    prior = fitted.doc_topic_prior_ / fitted.doc_topic_prior_.sum()
    np.testing.assert_allclose(fitted.transform(np.zeros((1, 400)))[0], prior, rtol=1e-6)


def test_the_order_of_cells_does_not_matter_and_is_not_changed(fitted):
    row = TEST[[0]]
    cells = row.data[::-1].astype(np.int32), row.indices[::-1].copy(), row.indptr
    backwards = sparse.csr_array(cells, shape=row.shape)
    assert (fitted.transform(backwards) == fitted.transform(row)).all()
    assert (backwards.indices == row.indices[::-1]).all()


def test_an_edit_of_components_that_were_taken_earlier_is_followed():
    model = fe.LDA(3, max_iter=20, random_state=0).fit(TEXTS)
    before, components = model.transform(TEXTS), model.components_
    model.transform(TEXTS)
    components[0] *= 100
    np.testing.assert_allclose(model.transform(TEXTS), before, atol=1e-5)


def test_components_may_be_edited():
    model = fe.LDA(3, max_iter=20, random_state=0)
    before = model.fit_transform(TEXTS)
    model.components_ /= model.components_.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.transform(TEXTS), before, atol=1e-5)
    model.components_[0, 0] = -1
    with pytest.raises(ValueError, match="must be above 0"):
        model.transform(TEXTS)


@pytest.mark.parametrize("factor", [0.5, -1, 2**31])
def test_only_counts_are_taken(factor):
    with pytest.raises(ValueError, match="LDA takes counts"):
        fe.LDA(2).fit(COUNTS * factor)


def test_a_model_that_cannot_fit_in_memory_is_refused():
    with pytest.raises(MemoryError, match="lower n_components"):
        fe.LDA(65_536).fit(sparse.diags(np.full(2_000_000, 1000.0)))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_long_sweep(n_jobs):
    model, timer = fe.LDA(30_000, n_jobs=n_jobs), threading.Timer(0.4, _thread.interrupt_main)
    start = time.process_time()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(np.full((40, 40), 2000))
    assert time.process_time() - start < 3  # one sweep takes ten times as long
    assert not hasattr(model, "components_")


def test_raw_english_gives_readable_topics(data):
    with open(data / "wiki.jsonl", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"][:4000] for line in itertools.islice(lines, 600)]
    model = fe.LDA(12, max_iter=100, random_state=0).fit(texts)
    topics = [{word for word, _ in topic} for topic in model.topics()]
    assert len(set().union(*topics) & ENGLISH_STOP_WORDS) <= 1
    assert any({"species", "family"} <= topic for topic in topics)
    assert model.coherence() > 0.15


def test_raw_korean_gives_readable_topics(data):
    with open(data / "ko_reviews.tsv", encoding="utf-8") as lines:
        texts = [line.partition("\t")[2] for line in itertools.islice(lines, 40_000)]
    model = fe.LDA(10, max_iter=150, random_state=0).fit(texts)
    topics = [{word for word, _ in topic} for topic in model.topics()]
    assert not set().union(*topics) & {"너무", "정말", "이", "그", "수", "있는", "그리고", "ㅋㅋ"}
    assert any({"연기", "스토리"} <= topic for topic in topics)  # acting, story
    assert len(set().union(*topics)) > 60
