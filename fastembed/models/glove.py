"""GloVe (Pennington, Socher and Manning 2014), computed as Stanford's programs compute it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Self

import numpy as np

from fastembed.counts.cooccurrence import Cooccurrence, as_cooccurrence
from fastembed.storage.model_file import State
from fastembed.storage.saved import stored_array
from fastembed.text.sources import Source
from fastembed.text.vocabulary import Vocabulary
from fastembed.training import weights
from fastembed.training.callbacks import Callbacks, checked_callbacks
from fastembed.training.driver import TrainedModel, drive
from fastembed.training.glove_run import WEIGHTS, GloVeRun, GloVeSettings
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.nearest import Floats

WORDS, CONTEXTS = 0, 1
BLOCK = 1 << 18  # floats that are set at once: in cache, and between chances for Ctrl-C


class GloVe(TrainedModel):
    """Word vectors whose dot products fit the logarithms of co-occurrence counts.

    The constructor counts and trains. `wv` is then the sum of `word_vectors` and
    `context_vectors`, and `history` has the cost of each epoch. Settings are attributes.

    Args:
        corpus: a `Cooccurrence`; or a `Corpus`, or anything that one is made from.
        vector_size: the length of a vector.
        window: the greatest distance between a word and its context; by default 10.
        min_count: words that occur less often are left out; by default 5.
        epochs: passes over the counts.
        x_max: pairs that occur less often than this weigh less in the cost.
        weight_exponent: such a pair weighs (count / x_max) to this power.
        learning_rate: AdaGrad's first rate.
        callbacks: `CallbackAny2Vec` objects, for this first training.
        vocabulary: learn exactly these words, in this order, whatever their counts.
        max_memory: bytes, past which counts go to temporary files; by default, half of what the
            process may use.
        seed: a seed gives the same vectors every time, with up to 16 workers.
        workers: threads; by default, every usable core.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "GloVe"

    def __init__(
        self,
        corpus: Source | Cooccurrence,
        vector_size: int = 100,
        window: int | None = None,
        min_count: int | None = None,
        epochs: int = 15,
        x_max: float = 10,
        weight_exponent: float = 0.75,
        learning_rate: float = 0.05,
        callbacks: Callbacks = (),
        *,
        vocabulary: Vocabulary | None = None,
        max_memory: float | None = None,
        seed: int | None = 1,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        if max_memory is None and isinstance(corpus, Cooccurrence):
            max_memory = corpus.max_memory
        settings, hooks = GloVeSettings.pick(locals()), checked_callbacks(callbacks)
        super().__init__()
        vars(self).update(asdict(settings))
        self.cooccurrence = as_cooccurrence(
            corpus,
            {},
            window=window,
            min_count=min_count,
            vocabulary=vocabulary,
            max_memory=max_memory,
            workers=workers,
            progress=progress,
        )
        """What the model is trained on. It is saved too, so that training can go on."""
        self._start(settings)
        self.train(callbacks=hooks)

    def _start(self, settings: GloVeSettings) -> None:
        words, size = self.cooccurrence.vocabulary, settings.vector_size
        weights.check_fit(5 * len(words), size + 1, "lower vector_size, or raise min_count")
        self._size = size
        self._weights = weights.zeros(4 * len(words), weights.stride_for(size + 1))
        rows, random = self._weights.reshape(2 * len(words), 2, -1), settings.random(WEIGHTS)
        for block in np.array_split(rows, 1 + rows.size // BLOCK):
            start = np.empty((len(block), size + 1), np.float32)
            weights.fill_uniform(start, 0.5 / size, random)
            block[:, 0, : size + 1], block[:, 1] = start, 1
        self.wv = KeyedVectors.from_arrays(words.table, self._sum())
        self.wv.expandos["count"] = words.counts.copy()
        self.wv.tokenize = self.cooccurrence.tokenize

    def _layout(self) -> Floats:
        """By matrix and word: the vector and bias, and then their AdaGrad accumulators."""
        return self._weights.reshape(2, -1, 2, self._weights.shape[1])

    def _sum(self) -> Floats:
        vectors = self._layout()[:, :, 0, : self._size]
        with np.errstate(all="ignore"):  # the driver reports divergence
            return np.asarray(vectors[WORDS] + vectors[CONTEXTS])

    def _part(self, matrix: int, columns: int | slice) -> Floats:
        self.wv._matrix()
        return self._layout()[matrix, :, 0, columns]

    @property
    def word_vectors(self) -> Floats:
        """W. It and the other weights are views: training goes on from any edits to them."""
        return self._part(WORDS, slice(self._size))

    @property
    def context_vectors(self) -> Floats:
        return self._part(CONTEXTS, slice(self._size))

    @property
    def word_biases(self) -> Floats:
        return self._part(WORDS, self._size)

    @property
    def context_biases(self) -> Floats:
        return self._part(CONTEXTS, self._size)

    @property
    def window(self) -> int | None:
        return self.cooccurrence.window

    @property
    def min_count(self) -> int | None:
        return self.cooccurrence.min_count

    def train(self, epochs: int | None = None, callbacks: Callbacks = ()) -> None:
        """Go on from where training stopped, and set `wv.vectors` to W + C anew.

        Args:
            epochs: further passes over the counts; by default, the model's `epochs`.
            callbacks: `CallbackAny2Vec` objects.
        """
        settings = GloVeSettings.pick(vars(self) | ({} if epochs is None else {"epochs": epochs}))
        hooks = checked_callbacks(callbacks)
        with self._lock:
            self._check_parts(settings.vector_size)
            run = GloVeRun(self.cooccurrence._cells, settings, len(self.history), self._opened)
            drive(self, run, hooks, settings.progress)

    def _check_parts(self, size: int) -> None:
        words, shape = self.cooccurrence.vocabulary, (len(self._weights) // 4, self._size)
        rows = words.table.find_all(self.wv._index.table())
        if not (
            self.wv._matrix().shape == shape == (len(words), size)
            and np.array_equal(rows, np.arange(len(words)))
        ):
            raise ValueError(
                "the parts of the model no longer agree: wv, vector_size and cooccurrence must "
                "keep the words and the size that the weights were made for"
            )

    @contextmanager
    def _opened(self) -> Iterator[Floats]:
        self._check_parts(self._size)  # a callback may have changed them
        self._weights = weights.trainable(self._weights, "a weight matrix")
        try:
            yield self._layout()
        finally:
            self.wv._vectors = self._sum()

    def __repr__(self) -> str:
        return f"{self.kind}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}>"

    def _summary(self) -> dict[str, object]:
        settings = self.cooccurrence._settings() | asdict(GloVeSettings.pick(vars(self)))
        return self.wv._summary() | settings | {"history": self.history}

    def _state(self) -> State:
        return {
            "settings": asdict(GloVeSettings.pick(vars(self) | {"vector_size": self._size})),
            "history": self.history,
            "wv": self.wv._state(),
            "weights": self._weights,
            "cooccurrence": self.cooccurrence._state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model, settings = cls.__new__(cls), GloVeSettings.pick(state["settings"])
        TrainedModel.__init__(model)
        vars(model).update(asdict(settings), _size=settings.vector_size)
        model.history = list(map(float, state["history"]))
        model.wv = KeyedVectors._from_state(state["wv"])
        model.cooccurrence = Cooccurrence._from_state(state["cooccurrence"])
        shape = 4 * len(model.cooccurrence.vocabulary), weights.stride_for(model._size + 1)
        model._weights = stored_array(state, "weights", np.float32, *shape)
        return model
