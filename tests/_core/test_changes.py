import numpy as np
import pytest

from fastembed._core.changes import AXES, Apply, Compare, Merge, Take
from fastembed.training.weights import stride_for

SIZES = [1, 7, 16, 33, 100, 300]
PRECISION = 2**-8


def widened(halves):
    return (halves.astype(np.uint32) << 16).view(np.float32)


def narrowed(floats):
    return (floats.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


@pytest.mark.parametrize("size", SIZES)
def test_changes_are_found_taken_and_applied(isa, size):
    random, count = np.random.default_rng(size), 5000
    agreed = np.zeros((count, stride_for(size)), np.float32)
    agreed[:, :size] = random.normal(size=(count, size))
    before, trained, moved = agreed.copy(), agreed.copy(), random.random(count) < 0.5
    trained[moved, : size - 1] += random.normal(size=(moved.sum(), size - 1)) * (size % 2)
    trained[moved, size - 1] += 0.5
    rows, after = random.permutation(count)[:4000].astype(np.int32), trained.copy()
    copies = trained, agreed, size, rows, 2

    assert (Compare(*copies).changed() == moved[rows]).all()
    changes = Take(*copies).changes()
    np.testing.assert_allclose(widened(changes), (after - before)[rows, :size], rtol=PRECISION)
    Apply(*copies).add(changes)
    before[rows, :size] += widened(changes)
    after[rows] = before[rows]
    assert (agreed == before).all()
    assert (trained == after).all()


@pytest.mark.parametrize("size", SIZES)
def test_a_merge_ends_where_one_machine_would_on_a_quadratic_loss(isa, size):
    random, rows, machines = np.random.default_rng(size), 200, 5
    basis, count = np.linalg.qr(random.normal(size=(size, size)))[0], min(size, AXES - 1)
    stiffness = np.exp(random.uniform(-3, 3, AXES)).astype(np.float32)
    directions = np.zeros((AXES, stride_for(size)), np.float32)
    directions[:count, :size] = basis[:count]
    each = np.append(stiffness[:count], [stiffness[-1]] * (size - count))
    errors, efforts = random.normal(size=(rows, size)), np.exp(random.uniform(-12, 12, rows))

    def descend(efforts):
        return (-np.expm1(-efforts[:, None] * each) * errors) @ basis

    takes_part = random.random((machines, rows)) < 0.5
    takes_part[0] = True
    own = narrowed(descend(efforts / takes_part.sum(axis=0)))
    places = np.where(takes_part, takes_part.cumsum(axis=1) - 1, -1).astype(np.int32)
    changes = [own[mask] for mask in takes_part]
    merged = Merge(changes, places, efforts.astype(np.float32), directions, stiffness, 2).merged()
    expected = descend(efforts)
    misses = np.linalg.norm(widened(merged) - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert misses.max() < 0.06
    alone = takes_part.sum(axis=0) == 1
    assert (merged[alone] == own[alone]).all()
