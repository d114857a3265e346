"""Fitting LDA: sweeps of the sampler, when its priors are learned, and what is kept."""

import logging
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fastembed.runtime.progress import Progress
from fastembed.training.dirichlet import Doubles
from fastembed.training.gibbs import Sampler

logger = logging.getLogger(__name__)

FIRST_ALPHA, FIRST_BETA = 0.1, 0.01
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


def fit_topics(counts: Any, settings: TopicSettings, bar: Progress) -> Topics:
    alpha = np.full(settings.topics, settings.alpha or FIRST_ALPHA)
    sampler = Sampler(counts, alpha, settings.beta or FIRST_BETA, settings.random, settings.workers)
    last = settings.sweeps
    sampled = set(np.linspace(last, last - last // 10, SAMPLES).round().astype(int).tolist())
    sums = np.zeros(sampler.by_word.shape)
    history: list[float] = []
    for done, sweep in pairwise(sorted({*range(0, last, LEARN_EVERY), *sampled})):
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
