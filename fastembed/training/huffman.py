"""The Huffman tree of hierarchical softmax."""

import numpy as np
from numpy.typing import NDArray

from fastembed._core.sampling import huffman_tree
from fastembed.vectors.arrays import Floats


class HuffmanTree:
    """A link is 2 * parent + branch. Branch 0 has probability sigmoid(x . node), and 1 the rest."""

    def __init__(self, counts: NDArray[np.int64], like_fasttext: bool = False) -> None:
        links = huffman_tree(counts, like_fasttext)
        self.word_links, self.node_links, self.depths, self._node_depths = links
        self.deepest = int(self.depths.max())

    @property
    def arrays(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.uint8], int]:
        """As the kernel takes them."""
        return self.word_links, self.node_links, self.depths, self.deepest

    def path(self, word: int) -> list[tuple[int, int]]:
        """(node, branch) at each step from the root to a word."""
        steps = [divmod(int(self.word_links[word]), 2)]
        while steps[-1][0]:
            steps.append(divmod(int(self.node_links[steps[-1][0]]), 2))
        return steps[::-1]

    def _levels(self) -> list[NDArray[np.intp]]:
        depths = self._node_depths
        return [np.flatnonzero(depths == depth) for depth in range(int(depths.max()) + 1)]

    def node_totals(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each node, the sum of the values of the words below it."""
        totals = np.asarray(np.bincount(self.word_links // 2, values, len(self.node_links)), float)
        for level in reversed(self._levels()[1:]):
            np.add.at(totals, self.node_links[level] // 2, totals[level])
        return totals

    def word_vectors(self, nodes: Floats) -> Floats:
        """Vectors for the words, such that each node is the difference between its two branches."""
        means = np.zeros_like(nodes)

        def below(links: NDArray[np.uint32]) -> Floats:
            half = (0.5 - links % 2).astype(np.float32)[:, None]
            return np.asarray(means[links // 2] + half * nodes[links // 2])

        for level in self._levels()[1:]:
            means[level] = below(self.node_links[level])
        return below(self.word_links)

    def set_nodes(self, nodes: Floats, words: Floats) -> None:
        """The inverse of `word_vectors`, by which one tree's weights carry over to another."""
        branches = np.zeros((2 * len(self.node_links), words.shape[1]), np.float32)
        branches[self.word_links[: len(words)]] = words
        for level in reversed(self._levels()):
            left, right = branches[2 * level], branches[2 * level + 1]
            nodes[level] = left - right
            branches[self.node_links[level]] = (left + right) / 2
