"""The public face of a Hugging Face encoder."""

import logging
import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from fastembed._core.keys import KeyTable
from fastembed.runtime.checks import flag, one_of, whole
from fastembed.runtime.extras import needs_extra
from fastembed.runtime.progress import progress_bar
from fastembed.runtime.resources import worker_count
from fastembed.storage.paths import Path, name_of
from fastembed.text.documents import is_missing
from fastembed.text.sources import documents_in
from fastembed.vectors.arrays import Floats, unit
from fastembed.vectors.keyed import KeyedVectors

logger = logging.getLogger(__name__)

# Texts are tokenized and sorted a slab at a time, which bounds memory and the wait for Ctrl-C.
SLAB_CHARACTERS = 1 << 20
SLAB_TEXTS = 16_384


@dataclass(frozen=True, eq=False)
class InputEmbeddings:
    """What the first layer is given. Each array has a row for each of `tokens`."""

    tokens: list[str]
    token: Floats
    segment: Floats
    position: Floats
    combined: Floats
    """The sum of the three, after the model's layer normalisation."""


@dataclass(frozen=True, eq=False)
class TokenVectors:
    """A row of `vectors` for each of `tokens`."""

    tokens: list[str]
    vectors: Floats
    offsets: list[tuple[int, int]]
    """Where each token is in its text; (0, 0) for one that the tokenizer added."""
    segments: list[int | None]
    """0 for a token of the text, 1 for one of the pair, None for one that the tokenizer added."""


@dataclass(frozen=True, eq=False)
class WordVectors:
    """A row of `vectors` for each of `words`, which is `text[start:end]` for its `offsets`."""

    words: list[str]
    vectors: Floats
    offsets: list[tuple[int, int]]


class Bert:
    """Contextual vectors from BERT or another Hugging Face encoder. Needs the `bert` extra.

    Args:
        name_or_folder: a folder, or else a name on the Hugging Face hub.
        device: a torch device, such as "cuda"; by default, the CPU.
        precision: "float32", or for speed "bfloat16" or, on a CPU, "int8".
        workers: threads on the CPU; by default, as many as torch uses.
    """

    def __init__(
        self,
        name_or_folder: Path,
        device: str | None = None,
        precision: str = "float32",
        *,
        workers: int | None = None,
    ) -> None:
        self._precision = one_of("precision", precision, ("float32", "bfloat16", "int8"))
        self._workers = workers
        threads = None if workers is None else worker_count(workers)
        name = name_of(name_or_folder)
        if not isinstance(name_or_folder, str):  # a path is never a name on the hub
            name = os.path.abspath(name)
        with needs_extra("bert", "Bert"):
            from fastembed.models.bert.encoder import Encoder
        self._encoder = Encoder(name, device, precision, threads)

    @property
    def vector_size(self) -> int:
        """The length of the vectors that `encode` gives."""
        return self._encoder.head.size

    @property
    def max_length(self) -> int:
        """The tokens in a window, [CLS] and [SEP] included."""
        return self._encoder.splitter.limit

    @property
    def n_layers(self) -> int:
        """The number of layers, without the input embeddings."""
        return self._encoder.layers

    @property
    def pooling(self) -> str:
        """What the model declares, or else "mean"."""
        return self._encoder.pooling

    def encode(
        self,
        texts: Iterable[str | None],
        pooling: str | None = None,
        *,
        post_normalize: bool = False,
        progress: bool | None = None,
    ) -> Floats:
        """A vector for each text, in order. A long text is covered by overlapping windows.

        Args:
            texts: raw texts: a list, a generator or a column. None and NaN are empty texts.
            pooling: "cls", "mean" or "max"; by default, what the model declares, or else "mean".
            post_normalize: scale each result to length 1, whether or not the model does.
            progress: show a bar; by default, only in a terminal or notebook.
        """
        pooling = one_of("pooling", pooling, (None, "cls", "mean", "max")) or self.pooling
        normalize, encoder = flag("post_normalize", post_normalize), self._encoder
        parts = [np.empty((0, self.vector_size), np.float32)]
        for pooled in self._pooled(texts, pooling, self.n_layers, progress):
            vectors = encoder.finished(pooled)
            parts.append(unit(vectors) if normalize else vectors)
        return np.concatenate(parts)

    def _pooled(self, texts: Any, pooling: str, layer: int, show: bool | None) -> Iterator[Floats]:
        done, total = 0, len(texts) if isinstance(texts, Sized) else None
        with progress_bar(show, "encoding", total, "texts") as bar:
            for slab in _slabs(texts):
                ids = self._encoder.splitter.ids(slab)
                yield self._encoder.pooled(ids, pooling, layer, bar.part(done, len(slab)))
                done += len(slab)

    def input_embeddings(self, text: str, pair: str | None = None) -> InputEmbeddings:
        """The tokens, their token, segment and position embeddings, and the normalised sum.

        Args:
            text: one text.
            pair: a second text, in segment 1.
        """
        encoding, windows = self._encoder.splitter.one(text, pair)
        return InputEmbeddings(encoding.tokens, *self._encoder.inputs(windows))

    def token_vectors(self, text: str, pair: str | None = None, *, layer: int = -1) -> TokenVectors:
        """A vector for each token in its context, [CLS] and [SEP] included.

        Args:
            text: one text.
            pair: a second text. The two must fit the model together.
            layer: 0 for the input embeddings, 1 for the first layer, -1 for the last.
        """
        encoding, windows = self._encoder.splitter.one(text, pair)
        vectors = self._encoder.per_token(windows, self._layer(layer))
        return TokenVectors(encoding.tokens, vectors, encoding.offsets, encoding.sequence_ids)

    def word_vectors(self, text: str, *, layer: int = -1) -> WordVectors:
        """A vector for each word in its context: the mean of its pieces.

        Args:
            text: one text. The model's tokenizer says what its words are.
            layer: as for `token_vectors`.
        """
        encoding, windows = self._encoder.splitter.one(text, None)
        pieces = self._encoder.per_token(windows, self._layer(layer))
        offsets, word_ids = encoding.offsets, encoding.word_ids
        words, vectors, spans = [], [], []
        for word_id, group in groupby(range(len(pieces)), word_ids.__getitem__):
            rows = list(group)
            start, end = offsets[rows[0]][0], offsets[rows[-1]][1]
            # Some tokenizers count the space before a word as part of it.
            if word_id is not None and (word := text[start:end].strip()):
                start = text.index(word, start)
                words.append(word)
                vectors.append(pieces[rows].mean(axis=0))
                spans.append((start, start + len(word)))
        return WordVectors(words, np.array(vectors, np.float32).reshape(-1, pieces.shape[1]), spans)

    def distill(
        self,
        words: Iterable[str] | KeyedVectors,
        *,
        layer: int | None = None,
        progress: bool | None = None,
    ) -> KeyedVectors:
        """Static vectors: the mean of each word's pieces, when it is given to the model alone.

        Args:
            words: distinct words or phrases, a `Vocabulary`, or vectors whose keys to take.
            layer: as for `token_vectors`. By default, the last of a sentence-transformers model,
                and the first of any other.
            progress: show a bar; by default, only in a terminal or notebook.
        """
        layer = self._encoder.static_layer if layer is None else self._layer(layer)
        given = words.index_to_key if isinstance(words, KeyedVectors) else words
        keys = [word for slab in _slabs(given) for word in slab]
        table, splitter = KeyTable(keys), self._encoder.splitter
        if "" in keys:
            raise ValueError(f"word {keys.index('')} is empty or missing")
        spelled = (ids for slab in _slabs(keys) for ids in splitter.ids(slab))
        if odd := [
            word for word, ids in zip(keys, spelled, strict=True) if splitter.unknown in ids
        ]:
            message = "%d words, such as %r, have characters that the model cannot tell apart"
            logger.warning(message, len(odd), odd[0])
        parts = self._pooled(keys, "pieces", layer, progress)
        vectors = np.concatenate([np.empty((0, self._encoder.width), np.float32), *parts])
        store = KeyedVectors.from_arrays(table, vectors)
        store.tokenize = getattr(words, "tokenize", None)
        return store

    def _layer(self, layer: int) -> int:
        return whole("layer", layer, -self.n_layers - 1, self.n_layers) % (self.n_layers + 1)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens the model anew, since oneDNN's weights suit only this machine."""
        settings = self._encoder.source, str(self._encoder.device), self._precision, self._workers
        return _reopen, settings

    def __repr__(self) -> str:
        return f"<Bert: {self._encoder.source}, {self._precision} on {self._encoder.device}>"


def _reopen(source: str, device: str, precision: str, workers: int | None) -> Bert:
    return Bert(source, device, precision, workers=workers)


def _slabs(texts: Any) -> Iterator[list[str]]:
    if isinstance(texts, str | os.PathLike):
        kind = "one str" if isinstance(texts, str) else "a path"
        raise TypeError(f"expected many texts, not {kind}: pass [text], or the lines of a file")
    slab: list[str] = []
    size = 0
    for number, text in enumerate(documents_in(texts)):
        if not isinstance(text, str):
            if not is_missing(text):
                kind = type(text).__name__
                raise TypeError(f"text {number} is of type {kind}, but Bert takes raw text, as str")
            text = ""
        slab.append(text)
        size += len(text)
        if size >= SLAB_CHARACTERS or len(slab) == SLAB_TEXTS:
            yield slab
            slab, size = [], 0
    if slab:
        yield slab
