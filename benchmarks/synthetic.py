"""Seeded text of any length, with the statistics that decide time and memory.

    python -m benchmarks.synthetic large.txt --tokens 150e6

Ranks follow Zipf's law with a steeper tail that has no end, so the vocabulary keeps growing. Some
words depend on the word before, and some on a topic, so pairs and n-grams recur as in real text.
A shorter text is the start of a longer one with the same seed.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

CORE, TAIL = 9_000, 0.65  # beyond this rank, the share of tokens that are rarer falls as rank^-TAIL
FOLLOWING, TOPICAL = 0.55, 0.25  # shares of the tokens
TOPICS, TOPIC_WORDS = 20_000, 2_000
LINE = 59  # tokens, on average
STEPS, LANES = 125, 8_000  # a block is so many stretches of text, which are drawn side by side
SPELLED = 1 << 18  # ranks whose spelling is looked up
SYLLABLES = np.array([c + v for c in "bcdfghjklmnpqrstvwyz" for v in "aeiou"], "S2")
ENDINGS = np.array(["", "n", "s", "ed", "er", "st", "ing", "ent", "ness", "ation"], "S5")
RANKS = len(SYLLABLES) ** 5


def _hashed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A number in [0, 1) that depends only on the two integers."""
    z = a.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + b.astype(np.uint64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        z = (z ^ z >> np.uint64(30)) * np.uint64(factor)
    return (z >> np.uint64(11)).view(np.int64) * 2.0**-53


def _rank_at(quantile: np.ndarray) -> np.ndarray:
    head = np.log(CORE)
    mass = quantile * (head + 1 / TAIL)
    ranks, rare = np.exp(mass), mass > head
    ranks[rare] = CORE * np.maximum(1 - TAIL * (mass[rare] - head), 1e-30) ** (-1 / TAIL)
    return np.minimum(ranks, RANKS).astype(np.int64) - 1


def _ranks(random: np.random.Generator) -> np.ndarray:
    topics = RANKS + random.integers(TOPICS, size=LANES)
    ranks, before = np.empty((STEPS, LANES), np.int64), topics
    for step in range(STEPS):
        kind, draw = random.random((2, LANES))
        follows = kind < FOLLOWING
        # A common word has many usual successors, and a rare one has few.
        choices = np.where(follows, 4 + 1e5 / (before + 1), TOPIC_WORDS)
        usual = _hashed(np.where(follows, before, topics), np.exp(draw * np.log(choices)))
        ranks[step] = before = _rank_at(np.where(kind < FOLLOWING + TOPICAL, usual, draw))
    return ranks.T.ravel()


def _spell(ranks: np.ndarray) -> np.ndarray:
    """16 bytes for each rank, padded with zeros. The last is free for a separator."""
    places = len(SYLLABLES) ** np.arange(5)
    syllables = SYLLABLES[ranks[:, None] // places % len(SYLLABLES)]
    syllables[:, 1:][ranks[:, None] < places[1:]] = b""
    endings = ENDINGS[np.where(ranks < 10, 0, ranks % 97 % len(ENDINGS)), None]
    separators = np.zeros((len(ranks), 1), np.uint8)
    return np.hstack([syllables.view(np.uint8), endings.view(np.uint8), separators])


@cache
def _common_spellings() -> np.ndarray:
    return _spell(np.arange(SPELLED))


def blocks(tokens: int, seed: int = 0, unique: float = 0.0) -> Iterator[bytes]:
    """Whole lines, a million tokens at a time. A share `unique` of tokens occur once, as ids do."""
    for start in range(0, tokens, STEPS * LANES):
        random = np.random.default_rng([seed, start])
        ranks = _ranks(random)
        ends = random.random(len(ranks)) < 1 / LINE
        once = np.flatnonzero(random.random(len(ranks)) < unique)
        ranks[once] = RANKS - 2 - start - once
        words, rare = _common_spellings().take(ranks, axis=0, mode="clip"), ranks >= SPELLED
        words[rare] = _spell(ranks[rare])
        words[:, -1] = np.where(ends, ord("\n"), ord(" "))
        words = words[: tokens - start]
        words[-1, -1] = ord("\n")
        yield words.tobytes().translate(None, b"\0")


def write(path: Path, tokens: int, seed: int = 0, unique: float = 0.0) -> Path:
    with open(path, "wb") as file:
        file.writelines(blocks(tokens, seed, unique))
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--tokens", type=lambda text: int(float(text)), default=150_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unique", type=float, default=0.0, help="share of one-off tokens")
    write(**vars(parser.parse_args()))
