"""Corpora on which stale gradients pile up on a few rows."""

import numpy as np


def few_words(words, tokens, random):
    """A chain in which each word has two likely successors, so there is something to learn."""
    steps = random.choice([1, 3, 0], (tokens // 50, 50), p=[0.6, 0.3, 0.1])
    steps[:, 0] = random.integers(words, size=len(steps))
    return steps.cumsum(axis=1) % words


def topical(tokens, random, words=2000, topics=20, length=50):
    """Zipfian text, in which word w belongs to topic w % topics and the top 40 to all."""
    ranks = np.arange(1, words // topics + 1)
    shape = tokens // length, length
    rank = random.choice(len(ranks), shape, p=(1 / ranks) / (1 / ranks).sum())
    topic = np.where(
        rank < 2, random.integers(topics, size=shape), random.integers(topics, size=(shape[0], 1))
    )
    return rank * topics + topic


def repeats(tokens, random):
    lines = topical(tokens // 2, random).tolist()
    for line in range(tokens // 2 // 3000):
        lines.insert(int(random.integers(len(lines))), [7] * 3000 if line % 2 else [7, 9] * 1500)
    return lines


def walks(tokens, random, nodes=300):
    """Random walks on a graph with a few hubs."""
    neighbours = np.minimum(
        random.zipf(1.5, (nodes, 4)) - 1, random.integers(nodes, size=(nodes, 4))
    )
    neighbours[:, 0] = (np.arange(nodes) + 1) % nodes
    path = [random.integers(nodes, size=tokens // 20)]
    for _ in range(39):
        path.append(neighbours[path[-1], random.integers(4, size=len(path[0]))])
    return np.stack(path, axis=1)


def hard_inputs(tokens):
    """Name: (source, settings)."""
    random = np.random.default_rng(0)
    return {
        "2 words": (few_words(2, tokens, random), {"sample": 0}),
        "10 words": (few_words(10, tokens, random), {"sample": 0}),
        "100 words": (few_words(100, tokens, random), {"sample": 0}),
        "repeats": (repeats(tokens, random), {"sample": 0}),
        "walks": (walks(tokens, random), {"sample": 0}),
        "aggressive": (topical(tokens // 4, random), {"window": 50, "negative": 15, "alpha": 0.1}),
    }
