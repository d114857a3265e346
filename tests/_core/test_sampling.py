import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastembed as fe
from fastembed._core.sampling import alias_table
from fastembed.training.huffman import HuffmanTree

counts = st.lists(st.integers(1, 10) | st.integers(1, 2**40), min_size=2, max_size=60).map(np.array)


@given(counts)
def test_the_huffman_code_is_optimal(counts):
    heap, cost = sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        cost += merged
    tree = HuffmanTree(counts)
    assert [len(tree.path(word)) for word in range(len(counts))] == tree.depths.tolist()
    assert tree.depths @ counts == cost


@given(counts)
def test_tree_probabilities_sum_to_one(counts):
    tree = HuffmanTree(counts)
    left = np.random.default_rng(0).random(len(counts))
    paths = (tree.path(word) for word in range(len(counts)))
    total = sum(np.prod([abs(branch - left[node]) for node, branch in path]) for path in paths)
    assert total == pytest.approx(1)


@given(counts)
def test_node_weights_carry_over_to_the_same_tree_unchanged(counts):
    tree = HuffmanTree(counts)
    nodes = np.random.default_rng(0).normal(size=(len(counts) - 1, 3)).astype(np.float32)
    carried = np.zeros_like(nodes)
    tree.set_nodes(carried, tree.word_vectors(nodes))
    np.testing.assert_allclose(carried, nodes, atol=1e-5)


@given(counts)
def test_an_alias_table_holds_its_distribution(counts):
    keep, other = alias_table(counts.astype(float)).T
    own = keep / 2**32
    held = (own + np.bincount(other, 1 - own, len(counts))) / len(counts)
    np.testing.assert_allclose(held, counts / counts.sum(), atol=1e-8)


@pytest.mark.parametrize("exponent", [0.75, 0, -0.5])
def test_negatives_follow_the_count_to_a_power_for_integer_tokens_too(exponent):
    # With inputs of 1, outputs near 0 and a tiny rate, each use moves an output by half the rate.
    counts = np.array([500, 64_000, 2_000, 16_000, 4_000, 32_000, 1_500])
    tokens = np.random.default_rng(0).permutation(np.repeat(np.arange(7), counts)).reshape(-1, 20)
    rate = 1e-8
    settings = {"alpha": rate, "min_alpha": rate, "sample": 0, "ns_exponent": exponent}
    model = fe.Word2Vec(vector_size=1, negative=10, workers=1, epochs=1, **settings)
    model.build_vocab(tokens)
    model.wv.vectors[:] = 1
    model.train(tokens)
    moved = model.syn1neg[[model.wv.get_index(word) for word in range(7)], 0]
    drawn = counts - moved / (rate / 2)
    share = counts**exponent / (counts**exponent).sum() if exponent else np.full(7, 1 / 7)
    np.testing.assert_allclose(drawn, 10 * (counts.sum() - counts) * share, rtol=0.06)
