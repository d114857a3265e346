"""Where words go in a picture."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from fastembed.runtime.checks import one_of, whole
from fastembed.text.printing import printable
from fastembed.text.vocabulary import Key
from fastembed.vectors.contents import Contents
from fastembed.vectors.editing import listed


class Scene(NamedTuple):
    labels: list[str]
    points: np.ndarray
    arrows: list[tuple[int, int]]
    caption: str


def project(
    contents: Contents,
    words: Iterable[Key] | int,
    arrows: Sequence[Sequence[Key]],
    method: str,
    seed: int,
) -> Scene:
    """The words of the arrows come first, so that their labels get the best places."""
    one_of("method", method, ("pca", "tsne"))
    if any(isinstance(pair, str) or len(pair) != 2 for pair in arrows):
        raise TypeError("arrows must be pairs of keys, such as [('france', 'paris')]")
    ends = [_key(contents, key) for pair in arrows for key in pair]
    if isinstance(words, Integral | int):
        chosen = contents.index.first(whole("words", words, 0))
    else:
        chosen = [_key(contents, word) for word in listed("words", words)]
    places = {key: place for place, key in enumerate(dict.fromkeys(ends + chosen))}
    if not places:
        raise ValueError("there are no words to draw")
    points, caption = _flatten(contents.stack(places, True)[0], method, seed)
    pairs = [(places[a], places[b]) for a, b in zip(ends[::2], ends[1::2], strict=True)]
    return Scene(list(map(printable, places)), points, pairs, caption)


def _key(contents: Contents, word: Key) -> Key:
    """An integer may stand for the key in that row."""
    row = contents.index.find(word)
    return word if row < 0 else contents.index.at([row])[0]


def _flatten(vectors: np.ndarray, method: str, seed: int) -> tuple[np.ndarray, str]:
    count, size = vectors.shape
    if count < 3 or size < 2 or not np.ptp(vectors, axis=0).any():  # they lie on a line
        line = np.linalg.norm(vectors - vectors[0], axis=1)
        return np.column_stack([line, np.zeros(count)]), f"{count:,} words"
    if method == "tsne":
        from sklearn.manifold import TSNE

        tsne = TSNE(perplexity=min(30, max(1, (count - 1) / 3)), random_state=seed)
        return tsne.fit_transform(vectors).astype(float), f"{count:,} words, by t-SNE"
    from sklearn.decomposition import PCA

    pca = PCA(2, random_state=seed).fit(vectors)
    share = pca.explained_variance_ratio_.sum()
    caption = f"{count:,} words, by PCA ({share:.0%} of their variance)"
    return pca.transform(vectors).astype(float), caption
