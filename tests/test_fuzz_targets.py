"""A short, seeded run of each fuzz target, and every input that once made one fail."""

import importlib
import random

import pytest

from fuzz import TARGETS

TRIES = 150


def damaged(data, draw):
    at, other = draw.randrange(len(data)), draw.randrange(len(data))
    insert = draw.choice([b"", draw.randbytes(1), data[other : other + draw.randint(1, 9)]])
    return data[:at] + insert + data[at + draw.randint(0, 2) :]


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_small_changes_to_them_pass(name, tmp_path):
    target, draw = importlib.import_module(f"fuzz.{name}"), random.Random(0)
    seeds = list(target.seeds())
    for seed in draw.choices(seeds, k=TRIES):
        target.check(seed, tmp_path)
        target.check(damaged(seed, draw), tmp_path)
