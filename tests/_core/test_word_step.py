"""One update of the kernel, beside the formula in NumPy."""

import numpy as np
import pytest

from fastembed._core.sampling import alias_table
from fastembed._core.word2vec import WordEpoch
from fastembed.training.huffman import HuffmanTree
from fastembed.training.settings import Form
from fastembed.training.weights import stride_for

WORDS = 3000
COUNTS = 10**6 // np.arange(1, WORDS + 1)
TREE = HuffmanTree(COUNTS)
UNIFORM = alias_table(np.ones(WORDS))
ALL_KEPT = np.stack([np.arange(WORDS), np.full(WORDS, 2**32 - 1)], axis=1).astype(np.uint32)
LAYERS = {"negative": (5, 0), "tree": (0, 1), "both": (8, 1)}


def random_weights(size):
    weights = np.zeros((3, WORDS, stride_for(size)), np.float32)
    weights[:, :, :size] = np.random.default_rng(size).normal(size=(3, WORDS, size)) / size**0.25
    return weights


def train_position(weights, ids, at, *, sg, negative, hs, rate, mean=1, hot=0, noise=UNIFORM):
    """Runs a chunk that holds one token, in place."""
    ids = np.asarray(ids, np.int32)
    job = WordEpoch(
        Form(weights.shape[2], 3, False, sg, mean), WORDS, np.array([at]), 1, rate, rate, 7, 1
    )
    job.use_text(ids, np.array([0, len(ids)]), ALL_KEPT)
    job.use_inputs(weights[0], hot)
    if negative:
        job.use_negatives(weights[1], hot, noise, negative)
    if hs:
        job.use_tree(weights[2], hot, *TREE.arrays)
    job.run()
    return job.tallies[0]


def formula(weights, centre, context, negatives, *, sg, hs, rate, mean=1):
    """The weights after one step of gradient descent, and the loss before it."""
    old = weights.astype(float)
    new, loss = old.copy(), 0
    outputs = [(1, centre, 1)] * bool(negatives) + [(1, word, 0) for word in negatives]
    outputs += [(2, node, 1 - branch) for node, branch in TREE.path(centre)] * hs
    for rows in [[word] for word in context] if sg else [context]:
        x = old[0, rows].mean(axis=0) if mean or sg else old[0, rows].sum(axis=0)
        for layer, row, label in outputs:
            p = 1 / (1 + np.exp(-x @ old[layer, row]))
            loss -= np.log(p if label else 1 - p)
            new[layer, row] += rate * (label - p) * x
            share = 1 if mean or sg else 1 / len(rows)
            np.add.at(new[0], rows, share * rate * (label - p) * old[layer, row])
    return new, loss


def step_and_formula(size, ids, at, layers, hot=0, **mode):
    negative, hs = LAYERS[layers]
    before = random_weights(size)
    after = before.copy()
    tally = train_position(after, ids, at, negative=negative, hs=hs, hot=hot, **mode)
    changed = np.flatnonzero((after[1] != before[1]).any(axis=1))
    negatives = [word for word in changed if word != ids[at]]
    assert len(negatives) == negative
    context = ids[max(0, at - 3) : at] + ids[at + 1 : at + 4]
    expected, loss = formula(before, ids[at], context, negatives, hs=hs, **mode)
    assert not after[:, :, size:].any()
    return after - before, expected - before, tally["loss"], loss


@pytest.mark.parametrize("size", [1, 7, 50, 100, 128, 300])
@pytest.mark.parametrize("layers", LAYERS)
@pytest.mark.parametrize(
    ("ids", "at", "mode"),
    [
        ([40, 900], 1, {"sg": 1}),
        ([40, 900, 3], 1, {"sg": 1}),
        ([40, 0, 40], 1, {"sg": 1}),
        ([8, 40, 3, 3, 2999, 77, 6, 5, 9], 4, {"sg": 0}),
        ([40, 3, 25, 77], 2, {"sg": 0, "mean": 0}),
    ],
    ids=["one context", "two contexts", "a word twice", "cbow", "cbow sum"],
)
def test_an_update_equals_the_formula(isa, size, layers, ids, at, mode):
    change, expected, loss, expected_loss = step_and_formula(
        size, ids, at, layers, rate=0.1, **mode
    )
    np.testing.assert_allclose(change, expected, atol=3e-6)
    assert loss == pytest.approx(expected_loss, rel=1e-4)


@pytest.mark.parametrize("layers", LAYERS)
def test_a_wide_window_follows_the_gradient(isa, layers):
    # Later pairs see the earlier ones' updates, so this holds only to first order in the rate.
    ids = [8, 40, 3, 2000, 77, 6]
    change, expected, *_ = step_and_formula(20, ids, 3, layers, sg=1, rate=0.001)
    np.testing.assert_allclose(change, expected, atol=0.02 * abs(expected).max())


def test_a_thread_alone_gets_the_same_from_its_copies_of_hot_rows(isa):
    change, expected, *_ = step_and_formula(100, [4, 9, 900], 1, "both", hot=50, sg=1, rate=0.1)
    np.testing.assert_allclose(change, expected, atol=3e-6)


def only(word):
    return alias_table(1.0 * (np.arange(WORDS) == word))


@pytest.mark.parametrize("sg", [0, 1])
def test_a_negative_equal_to_the_target_is_skipped(isa, sg):
    weights = random_weights(7)
    tally = train_position(weights, [1, 2], 1, sg=sg, negative=5, hs=0, rate=0.1, noise=only(2))
    assert tally["scores"] == 1


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize(("score", "factor"), [(27, 2 / 3), (100, 0.5)])
def test_a_runaway_score_shrinks_its_rows_in_place_of_the_update(isa, sg, score, factor):
    weights = np.zeros((3, WORDS, 16), np.float32)
    weights[0, 1, 0], weights[1, 5, 0], weights[1, 2, 1] = 3, score / 3, 1
    expected = weights.copy()
    expected[0, 1] *= factor
    expected[1, 5] *= factor
    train_position(weights, [1, 2], 1, sg=sg, negative=1, hs=0, rate=0.1, noise=only(5))
    np.testing.assert_allclose(weights, expected, rtol=1e-6)


def test_positions_past_2_to_the_31_are_trained(tmp_path):
    ids = np.memmap(tmp_path / "sparse", np.int32, "w+", shape=2**31 + 20)
    ids[-7:] = [8, 40, 3, 2999, 77, 6, 5]
    mode = {"sg": 0, "hs": 1, "rate": 0.1}
    weights = random_weights(7)
    expected, _ = formula(weights, 2999, [8, 40, 3, 77, 6, 5], [], **mode)
    train_position(weights, ids, len(ids) - 4, negative=0, **mode)
    np.testing.assert_allclose(weights, expected, atol=3e-6)


@pytest.mark.parametrize("sg", [0, 1])
def test_one_word_documents_do_not_disturb_the_step_before_them(isa, sg):
    def trained(ids):
        weights, offsets = random_weights(7), np.array([0, *range(2, len(ids) + 1)])
        job = WordEpoch(Form(16, 3, False, sg, True), WORDS, np.array([0]), 99, 0.1, 0.1, 7, 1)
        job.use_text(np.array(ids, np.int32), offsets, ALL_KEPT)
        job.use_inputs(weights[0])
        job.use_tree(weights[2], 0, *TREE.arrays)
        job.run()
        return weights

    np.testing.assert_array_equal(trained([8, 40, *range(100, 120)]), trained([8, 40]))
