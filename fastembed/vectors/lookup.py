"""Padded ids, and the PyTorch embedding that they index."""

from typing import Any

import numpy as np

from fastembed.runtime.checks import optional_whole
from fastembed.runtime.extras import needs_extra
from fastembed.text.corpus import Corpus
from fastembed.vectors.arrays import Indices, finite
from fastembed.vectors.contents import Contents

PADDING = 0
FIRST_KEY = 2  # so that the row -1 of an unknown word becomes 1


def encode(contents: Contents, corpus: Corpus, max_length: int | None) -> Indices:
    _, ids, offsets = corpus.encoded
    lengths = np.diff(offsets)
    width = optional_whole("max_length", max_length, 1) or int(lengths.max(initial=0))
    padded = np.full((len(corpus), width), PADDING, np.int64)
    codes = contents.index.find_all(corpus.table) + FIRST_KEY
    columns, step = np.arange(width), 1 + (1 << 18) // (1 + width)
    for start in range(0, len(corpus), step):
        part = slice(start, start + step)
        is_token = columns < lengths[part, None]
        padded[part][is_token] = codes[ids[(offsets[:-1][part, None] + columns)[is_token]]]
    return padded


def embedding(contents: Contents, freeze: bool) -> Any:
    with needs_extra("torch", "to_torch"):
        import torch

    vectors = finite(contents.matrix())
    weights = torch.from_numpy(np.pad(vectors, ((FIRST_KEY, 0), (0, 0))))
    return torch.nn.Embedding.from_pretrained(weights, freeze=freeze, padding_idx=PADDING)
