"""The LDA kernels against their formulas."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, sparse, stats
from scipy.special import gammaln

from fastembed._core.gibbs import STRANDS, Sweeps
from fastembed._core.mixture import Infer
from fastembed.training import gibbs
from fastembed.training.dirichlet import Counts, Sizes
from fastembed.training.gibbs import Sampler, padded


def polya(rows, prior):
    """log p of each row's draws, in a given order, summed."""
    cells = gammaln(rows + prior) - gammaln(prior)
    return cells.sum() - (gammaln(rows.sum(1) + prior.sum()) - gammaln(prior.sum())).sum()


def table(rows, topics, shape):
    counts = np.zeros(shape, np.int32)
    np.add.at(counts, (rows, topics), 1)
    return counts


@pytest.mark.parametrize("strands", [1, STRANDS])
@pytest.mark.parametrize("k", [2, 16, 17, 100, 333])
def test_draws_follow_the_conditional_distribution(isa, k, strands):
    random, n = np.random.default_rng(k), 12_007
    document, word = random.integers(0, 4, (2, k))
    alpha, totals = random.uniform(0.1, 2, k), random.integers(10**7, 3 * 10**7, k)
    weights = (document + alpha) * (word + 0.5) / (totals + 0.5 * n)
    # Every token has rows of its own, so the draws are independent.
    tokens = np.stack([np.arange(n), np.arange(n), random.integers(k, size=n)], 1).astype(np.int32)
    shape = n, len(padded(alpha))
    rows = [table(*tokens[:, 1:].T, shape) + padded(c).astype(np.int32) for c in (document, word)]
    own = np.zeros((1, STRANDS + 2, shape[1]), np.int32)
    job = Sweeps(tokens, np.array([[[0, n]]]), *rows, totals, own, strands)
    (total,) = job.draw(1, padded(alpha), 0.5, 1)
    drawn = np.bincount(tokens[:, 2], minlength=k)
    assert stats.chisquare(drawn, n * weights / weights.sum()).pvalue > 1e-4
    assert total / n == pytest.approx(np.log(weights.sum()), abs=1e-3)


def test_the_chain_visits_states_as_the_exact_posterior_does():
    alpha, beta = np.array([0.3, 0.9]), np.full(3, 0.4)
    matrix = sparse.csr_array([[2, 1, 0], [0, 1, 1]])
    sampler = Sampler(matrix, alpha, 0.4, np.random.default_rng(0), 1)
    documents, words, topics = sampler.tokens.T
    exact = np.exp(
        [
            polya(table(documents, z, (2, 2)), alpha) + polya(table(words, z, (3, 2)).T, beta)
            for z in map(np.array, itertools.product((0, 1), repeat=5))
        ]
    )
    visits = np.zeros(32)
    for _ in range(12_000):
        sampler.sweep()
        visits[topics @ [16, 8, 4, 2, 1]] += 1
    assert np.abs(visits / visits.sum() - exact / exact.sum()).sum() < 0.08


@given(
    arrays(np.int32, st.tuples(*[st.integers(1, 12)] * 2), elements=st.sampled_from([0, 1, 3, 150]))
    .filter(np.any),
    st.integers(1, 40),
    st.integers(1, 5),
)  # fmt: skip
def test_every_count_agrees_with_the_tokens(monkeypatch, counts, k, workers):
    for name in ("LEAST_SHARE", "LEAST_BUCKET", "BLOCK_BYTES", "BLOCK_ROWS"):
        monkeypatch.setattr(gibbs, name, 4)
    sampler = Sampler(sparse.csr_array(counts), np.ones(k), 0.1, np.random.default_rng(0), workers)
    assert (sampler.sweep(3) < 1e-5).all()
    sampler.learn_alpha()
    sampler.learn_beta()
    documents, words, topics = sampler.tokens.T
    assert (table(documents, words, counts.shape) == counts).all()
    assert (table(documents, topics, (len(counts), k)) == sampler.by_document).all()
    assert (table(words, topics, (counts.shape[1], k)) == sampler.by_word).all()
    assert (np.bincount(topics, minlength=k) == sampler.totals).all()
    beta = np.full(counts.shape[1], sampler.beta)
    joint = polya(sampler.by_document, sampler.alpha) + polya(sampler.by_word.T, beta)
    assert sampler.log_likelihood() == pytest.approx(joint / counts.sum(), abs=1e-8)


@pytest.mark.parametrize("workers", [1, 4])
def test_a_sweep_draws_each_token_once(workers):
    """With one topic, the likelihood is that of each word given all the others."""
    counts = np.random.default_rng(0).poisson(np.linspace(0.01, 2, 300), (1500, 300))
    sampler = Sampler(sparse.csr_array(counts), np.ones(1), 0.5, np.random.default_rng(0), workers)
    words = counts.sum(axis=0)
    expected = words @ np.log((words - 1 + 0.5) / (words.sum() - 1 + 0.5 * 300)) / words.sum()
    assert sampler.sweep(3) == pytest.approx([expected] * 3, abs=2e-4)


def test_threads_reach_the_likelihood_of_one(monkeypatch):
    monkeypatch.setattr(gibbs, "LEAST_SHARE", 100)
    random = np.random.default_rng(0)
    mixtures, topics = (random.dirichlet(np.full(n, 0.05), m) for m, n in ((1000, 20), (20, 2000)))
    counts = sparse.csr_array(random.multinomial(100, mixtures @ topics))
    one, many = (Sampler(counts, np.full(40, 0.05), 0.05, random, n).sweep(80) for n in (1, 16))
    assert one[-1] > one[0] + 0.5
    assert many[-1] == pytest.approx(one[-1], abs=0.03)


def test_learned_priors_maximise_the_likelihood():
    random = np.random.default_rng(0)
    rows = random.multinomial(random.integers(0, 300, 400), random.dirichlet([0.1, 0.5, 2], 400))
    counts = Counts(rows.astype(np.int32), rows.sum(1), 2)
    alpha, beta = np.ones(3), 1.0
    for _ in range(50):
        alpha = counts.prior_by_column(alpha, Sizes(rows.sum(1)))
        beta = counts.symmetric_prior(beta, 400, Sizes(rows.sum(0)))
    best = optimize.minimize(lambda x: -polya(rows, np.exp(x)), np.zeros(3), method="BFGS")
    np.testing.assert_allclose(alpha, np.exp(best.x), rtol=0.01)
    best = optimize.minimize_scalar(lambda x: -polya(rows.T, np.full(400, x)), bounds=(0.01, 9))
    assert beta == pytest.approx(best.x, rel=0.01)


@pytest.mark.parametrize("k", [1, 5, 16, 37])
def test_inference_reaches_the_fixed_point(isa, k):
    random = np.random.default_rng(k)
    phi, alpha = random.dirichlet(np.full(60, 0.3), k).T + 1e-9, random.uniform(0.5, 1, k)
    counts, unseen = random.integers(0, 4, (2, 60)).astype(np.float32)
    shares = np.full((60, k), 1 / k)
    for _ in range(500):
        shares = phi * (counts @ shares - (counts > 0)[:, None] * shares + alpha)
        shares /= shares.sum(axis=1, keepdims=True)
    mixture = (counts @ shares + alpha) / (counts.sum() + alpha.sum())
    cells = np.array([0, 0, 60]), np.arange(60, dtype=np.int32), counts
    job = Infer(*cells, np.array(list(map(padded, phi))), padded(alpha), k, 1, unseen)
    job.run()
    np.testing.assert_allclose(job.mixtures, [alpha / alpha.sum(), mixture], atol=2e-3)
    np.testing.assert_allclose(job.scores, [0, unseen @ np.log(phi @ job.mixtures[1])], rtol=1e-5)
