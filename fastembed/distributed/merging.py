"""The rule by which copies of a Word2Vec model are merged, and when each row is.

A sum of the workers' changes to a row is right if each did little, and overshoots if each did all
that there was to do. Which holds differs by row, and by direction within a row: along the mean of
the other matrix a row settles in a few steps, and along most directions in hundreds. So the sum is
scaled along each direction apart: see `fe_merge_changes`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.changes import AXES
from fastembed.text.corpus import Corpus
from fastembed.training.settings import WordSettings
from fastembed.vectors.arrays import Floats

Visits = dict[str, NDArray[np.float64]]

INPUTS = "vectors"
SAMPLE = 512  # rows that stand for a matrix
# A row's own partners are more alike than the sample is, and they move too. Half of this diverges.
MARGIN = 2
FIRST_ROUND = 1 << 14  # tokens on a worker
# On one machine, weak directions grow by compounding: each step builds on all before it.
# Copies see only their own steps until they merge. Steps so much longer make up for that.
RATE_GAIN = 1.3


class Round(NamedTuple):
    """Train one of so many equal parts of an epoch, and merge a share of the rows, from the top."""

    part: int
    parts: int
    share: float


def usual_rounds(workers: int) -> int:
    return 1 if workers == 1 else 2 << (workers - 1).bit_length()


def schedule(rounds: int, is_first: bool, tokens: int) -> list[Round]:
    """The rounds of an epoch in which a worker has so many tokens.

    By Zipf's law, half as many rows are visited twice as often, and so are merged twice as often.
    Weights grow fastest at the start, so there all rows are merged, at intervals that double.
    """
    result = []
    for end in range(1, rounds + 1):
        period = end & -end
        is_whole = end == rounds or (is_first and end == period)
        result.append(Round(end - 1, rounds, 1 if is_whole else period / rounds))
    while is_first and tokens // result[0].parts > FIRST_ROUND:
        result[:1] = (Round(part, 2 * result[0].parts, 1) for part in (0, 1))
    return result


def context_size(text: Corpus, settings: WordSettings, kept: float) -> float:
    """About how many words a window holds, if such a share of the tokens is kept."""
    widest = settings.window + 1 if settings.shrink_windows else 2 * settings.window
    lengths = np.diff(text.encoded.offsets)
    return max(1.0, float(np.minimum(widest, kept * (lengths - 1)) @ lengths / text.n_tokens))


class Rule:
    """Estimates the curvature of the loss for any row of any matrix.

    That of row i, for each token read, is weights[name][i] times the second moment of its partners:
    the rows with which it is multiplied.
    """

    def __init__(self, visits: Visits, settings: WordSettings, context: float) -> None:
        self._size, words = settings.vector_size, visits[INPUTS]
        # The slope of the sigmoid, over a row's visits, if it predicts no better than by counts.
        slopes = {INPUTS: words}
        if settings.negative:
            slopes["syn1neg"] = words * (1 - words / np.maximum(visits["syn1neg"], 1e-300))
        if settings.hs:
            slopes["syn1"] = visits["syn1"] / 4
        pairs = MARGIN * (context if settings.sg else 1)
        self.weights = {name: (pairs * slope).astype(np.float32) for name, slope in slopes.items()}
        self._samples = {name: _sample(slope) for name, slope in slopes.items()}
        self._scales = {name: (s.sum() / words.sum()) ** 0.5 for name, s in slopes.items()}
        # In CBOW, an output's partner is a whole context, whose words are partly alike.
        self._blend = 1 if settings.sg else max(1, round(context / 2))
        self._scales[INPUTS] *= 1 if settings.sg or settings.cbow_mean else context
        count = min(AXES - 1, self._size)
        start = np.random.default_rng(0).standard_normal((self._size, count), np.float32)
        self._bases = dict.fromkeys(["inputs", "outputs"], start)

    def _partners(self, matrices: dict[str, Floats], names: list[str]) -> Floats:
        """Rows whose Gram matrix is the second moment."""
        parts = []
        for name in names:
            rows, blend = matrices[name][self._samples[name], : self._size], self._blend
            if name == INPUTS and blend > 1:
                totals = np.cumsum(np.resize(rows, (SAMPLE + blend, self._size)), axis=0)
                rows = (totals[blend:] - totals[:-blend]) / blend
            parts.append(rows * np.float32(self._scales[name] / SAMPLE**0.5))
        return np.concatenate(parts)

    def axes(self, matrices: dict[str, Floats]) -> dict[str, tuple[Floats, Floats]]:
        """For each matrix, the directions and stiffness that `Merge` takes."""
        outputs, stride = [name for name in matrices if name != INPUTS], matrices[INPUTS].shape[1]
        inputs = self._partners(matrices, [INPUTS])
        # The outputs settle quickly along the inputs' mean, so an input has little to do there.
        mean = inputs.sum(axis=0, keepdims=True) / np.float32(SAMPLE**0.5)
        partners = np.concatenate([self._partners(matrices, outputs), mean])
        of_inputs = self._stiffest("inputs", partners, stride)
        of_outputs = self._stiffest("outputs", inputs, stride)
        return {INPUTS: of_inputs, **dict.fromkeys(outputs, of_outputs)}

    def _stiffest(self, side: str, partners: Floats, stride: int) -> tuple[Floats, Floats]:
        """By a step of subspace iteration, from the last round's directions."""
        directions, stiffness = np.zeros((AXES, stride), np.float32), np.zeros(AXES, np.float32)
        total = float(np.einsum("ij,ij", partners, partners))
        if 0 < total < 1e12:  # or training has diverged, which its loss will tell
            basis = np.linalg.qr(partners.T @ (partners @ self._bases[side]))[0]
            along = partners @ basis
            values, turn = np.linalg.eigh(along.T @ along)
            count, self._bases[side] = len(values), basis @ turn[:, ::-1]
            directions[:count, : self._size] = self._bases[side].T
            stiffness[:count] = values[::-1]
            stiffness[-1] = (total - values.sum()) / max(1, self._size - count)
        return directions, np.maximum(stiffness, 0)


def _sample(weights: NDArray[np.float64]) -> NDArray[np.intp]:
    """Rows in proportion to their weights, in no order."""
    totals = np.cumsum(weights)
    rows = np.searchsorted(totals, (np.arange(SAMPLE) + 0.5) / SAMPLE * totals[-1])
    return np.random.default_rng(0).permutation(rows)
