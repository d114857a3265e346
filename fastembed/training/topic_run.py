"""Fitting LDA: sweeps of the sampler, when its priors are learned, and what is kept."""

import logging
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fastembed.runtime.progress import Progress
from fastembed.training.dirichlet import Doubles
from fastembed.training.gibbs import Sampler

logger = logging.getLogger(__name__)

FIRST_ALPHA, FIRST_BETA, WARMEST_BETA = 0.1, 0.01, 0.1
COOLING = 0.6  # the share of the run in which beta may be raised
LEARN_EVERY = 10
SAMPLES = 8  # states, from the last tenth of the run, whose counts are averaged


class TopicSettings(NamedTuple):
    topics: int
    sweeps: int
    alpha: float | None
    """None, for this and beta, means that it is learned."""
    beta: float | None
    random: np.random.Generator
    workers: int


class Topics(NamedTuple):
    by_word: Doubles
    """Each word's mean count in each topic, plus beta."""
    shares: Doubles
    alpha: Doubles
    beta: float
    history: list[float]
    likelihood: float


def _warm_beta(counts: Any, topics: int) -> float:
    """Under a small beta, the words of short documents keep the topics that they began with.

    Long documents begin with every topic many times, and a larger beta only blurs their topics.
    """
    length = counts.data.sum(dtype=np.int64) / np.count_nonzero(np.diff(counts.indptr))
    return WARMEST_BETA * min(1.0, float(topics / length))


def fit_topics(counts: Any, settings: TopicSettings, bar: Progress) -> Topics:
    alpha, beta = (
        np.full(settings.topics, settings.alpha or FIRST_ALPHA),
        settings.beta or FIRST_BETA,
    )
    sampler = Sampler(counts, alpha, beta, settings.random, settings.workers)
    last, warm = settings.sweeps, _warm_beta(counts, settings.topics)
    cooled = int(COOLING * last) // LEARN_EVERY * LEARN_EVERY if warm > beta else 0
    sampled = set(np.linspace(last, last - last // 10, SAMPLES).round().astype(int).tolist())
    sums = np.zeros(sampler.by_word.shape)
    history: list[float] = []
    for done, sweep in pairwise(sorted({*range(0, last, LEARN_EVERY), *sampled})):
        sampler.beta = settings.beta or sampler.beta
        if done < cooled:
            floor = warm * (beta / warm) ** (done / cooled)
            sampler.beta = max(sampler.beta, floor)
        history += (-sampler.sweep(sweep - done, bar.part(done, sweep - done))).tolist()
        if sweep % LEARN_EVERY == 0:
            if settings.alpha is None:
                sampler.learn_alpha()
            if settings.beta is None:
                sampler.learn_beta()
        if sweep in sampled:
            sums += sampler.by_word
        logger.debug("sweep %d of %d: loss %.4f", sweep, last, history[-1])
        bar.note(f"loss {history[-1]:.4f}")
    sizes = sums.sum(axis=0)
    order = np.argsort(-sizes, kind="stable")
    by_word = sums.take(order, axis=1)
    by_word /= len(sampled)
    by_word += sampler.beta
    shares, likelihood = sizes[order] / sizes.sum(), sampler.log_likelihood()
    return Topics(by_word, shares, sampler.alpha[order], sampler.beta, history, likelihood)
