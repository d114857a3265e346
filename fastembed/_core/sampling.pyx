"""The tables behind the two output layers: an alias table and a Huffman tree."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

import numpy as np


def alias_table(weights):
    """Rows of (keep, other), as csrc/random.h draws from them, by Vose's method."""
    shares = weights * (len(weights) / weights.sum())
    cdef double[::1] share = shares
    result = np.empty((len(weights), 2), np.uint32)
    result[:, 0], result[:, 1] = 0xffffffff, np.arange(len(weights))
    cdef uint32_t[:, ::1] table = result
    # Cells under their share lie before `boundary`, and are filled from the cell at it.
    cdef const int64_t[::1] order = np.argsort(shares >= 1, kind="stable")
    cdef int64_t small, large, done = 0, boundary = np.count_nonzero(shares < 1)
    with nogil:
        while done < boundary < order.shape[0]:
            small, large = order[done], order[boundary]
            table[small, 0] = <uint32_t>(max(0.0, share[small]) * 4294967295.0)
            table[small, 1] = large
            share[large] -= 1 - share[small]
            done += 1
            boundary += share[large] < 1
    return result


def huffman_tree(counts, bint like_fasttext=False):
    """Links (2 * parent + branch) of the words and of the inner nodes, and their depths.

    Nodes are numbered by falling weight, so the root is 0 and parents come before children.
    Among equal weights, words are merged first and in order; in fastText, last and in reverse.
    """
    cdef int64_t words = len(counts), nodes = words - 1, node, word = 0, ready = nodes - 1, branch
    cdef const int64_t[::1] order = (
        np.argsort(-counts, kind="stable")[::-1].copy() if like_fasttext else np.argsort(counts, kind="stable")
    )
    cdef const double[::1] count = np.maximum(counts, 1.0)
    cdef double handicap = 0.5 * like_fasttext
    cdef double[::1] weight = np.zeros(nodes)
    result = np.zeros(words, np.uint32), np.zeros(nodes, np.uint32), np.zeros(words, np.uint8), np.zeros(nodes, np.uint8)
    cdef uint32_t[::1] word_links = result[0], node_links = result[1]
    cdef uint8_t[::1] word_depths = result[2], node_depths = result[3]
    with nogil:
        for node in range(nodes - 1, -1, -1):
            for branch in range(2):
                if word < words and (ready == node or count[order[word]] + handicap <= weight[ready]):
                    weight[node] += count[order[word]]
                    word_links[order[word]] = 2 * node + branch
                    word += 1
                else:
                    weight[node] += weight[ready]
                    node_links[ready] = 2 * node + branch
                    ready -= 1
        for node in range(1, nodes):
            node_depths[node] = node_depths[node_links[node] // 2] + 1
        for word in range(words if nodes else 0):
            word_depths[word] = node_depths[word_links[word] // 2] + 1
    return result
