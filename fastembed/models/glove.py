"""GloVe (Pennington, Socher and Manning 2014), computed as Stanford's programs compute it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from fastembed._core.glove import Start, Sum
from fastembed.counts.cooccurrence import MIN_COUNT, Cooccurrence, as_cooccurrence
from fastembed.runtime.checks import whole
from fastembed.runtime.resources import require_memory, worker_count
from fastembed.storage.model_file import State
from fastembed.storage.paths import Path, name_of
from fastembed.storage.saved import stored_array
from fastembed.text.corpus import Corpus, Deferred, as_corpus
from fastembed.text.sources import Source
from fastembed.text.vocabulary import Vocabulary
from fastembed.training import weights
from fastembed.training.callbacks import CallbackAny2Vec, Callbacks, checked_callbacks
from fastembed.training.driver import TrainedModel, drive
from fastembed.training.glove_checkpoint import WeightsCheckpoint, digest
from fastembed.training.glove_run import WEIGHTS, GloVeRun, GloVeSettings
from fastembed.training.resuming import unfinished
from fastembed.vectors.arrays import Floats
from fastembed.vectors.keyed import KeyedVectors

WORDS, CONTEXTS = 0, 1
COUNTING = ("window", "min_count", "vocabulary", "max_memory", "workers", "progress")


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
            process has left.
        checkpoint: a file that the weights are saved to after each epoch. If it holds an
            unfinished run of the same call, training goes on from there.
        seed: a seed gives the same vectors every time, with up to 16 workers.
        workers: threads; by default, every usable core.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "GloVe"
    _counts: Cooccurrence | None = None
    _digest: int | None
    _size: int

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
        checkpoint: Path | None = None,
        seed: int | None = 1,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._first_training(locals(), GloVeRun)

    def _first_training(self, given: dict[str, Any], new_run: Callable[..., GloVeRun]) -> None:
        """`given` holds the constructor's arguments."""
        source, checkpoint = given["corpus"], given["checkpoint"]
        counting = {name: given[name] for name in COUNTING}
        if given["max_memory"] is None and isinstance(source, Cooccurrence):
            given = given | {"max_memory": source.max_memory}
        settings, hooks = GloVeSettings.pick(given), checked_callbacks(given["callbacks"])
        super().__init__()
        vars(self).update(asdict(settings), _size=settings.vector_size)
        earlier = None if checkpoint is None else unfinished(GloVe, checkpoint, settings)

        def read() -> Corpus:
            """The weights come before the counts, which can then take what memory is left."""
            text, least = as_corpus(source, settings.workers, settings.progress), given["min_count"]
            words = given["vocabulary"] or text.vocabulary(MIN_COUNT if least is None else least)
            self._allocate(len(words), settings)
            return text

        if isinstance(source, Cooccurrence):
            self.cooccurrence = as_cooccurrence(source, {}, **counting)
            self._allocate(len(source.vocabulary), settings)
        else:
            self.cooccurrence = as_cooccurrence(Deferred(read), {}, **counting)
        self._digest = digest(self.cooccurrence)
        if earlier is not None:
            self._take_up(earlier, name_of(checkpoint))
            del earlier
        words = self.cooccurrence.vocabulary
        self.wv = KeyedVectors.from_arrays(words.table, self._sum())
        self.wv.expandos["count"] = words.counts.copy()
        self.wv.tokenize = self.cooccurrence.tokenize
        if checkpoint is not None:
            hooks.append(WeightsCheckpoint(checkpoint))
        self._train(settings, hooks, new_run, len(self.history))

    def _allocate(self, words: int, settings: GloVeSettings) -> None:
        size, stride = self._size, weights.stride_for(self._size + 1)
        needed = 4 * words * (4 * stride + 2 * size)  # `wv` is made anew while the old one lives
        what = f"the weights of {words:,} words"
        require_memory(needed, what, "lower vector_size, or raise min_count")
        self._weights = weights.zeros(4 * words, stride)
        seed = int(settings.random(WEIGHTS).integers(2**63))
        Start(self._layout(), size, worker_count(settings.workers)).draw(seed)

    def _take_up(self, earlier: "GloVe", name: str) -> None:
        if earlier._digest != self._digest or earlier._weights.shape != self._weights.shape:
            raise ValueError(
                f"{name} is an unfinished training on other counts: give the same corpus, window "
                "and min_count to go on with it, or delete it to start anew"
            )
        self._weights[:], self.history = earlier._weights, earlier.history

    @property
    def cooccurrence(self) -> Cooccurrence:
        """What the model is trained on. It is saved too, so that training can go on."""
        if self._counts is None:
            raise ValueError(
                "this model is a checkpoint, which holds no counts: to train it further, repeat "
                "the call that wrote it, or assign its cooccurrence"
            )
        return self._counts

    @cooccurrence.setter
    def cooccurrence(self, counts: Cooccurrence) -> None:
        self._counts = counts

    def _layout(self) -> Floats:
        """By matrix and word: the vector and bias, and then their AdaGrad accumulators."""
        return self._weights.reshape(2, len(self._weights) // 4, 2, self._weights.shape[1])

    def _sum(self) -> Floats:
        return Sum(self._layout(), self._size, worker_count(vars(self)["workers"])).vectors()

    def _part(self, matrix: int, columns: int | slice) -> Floats:
        self.wv.contents.matrix()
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
        self._train(settings, checked_callbacks(callbacks), GloVeRun)

    def _train(
        self,
        settings: GloVeSettings,
        callbacks: list[CallbackAny2Vec],
        new_run: Callable[..., GloVeRun],
        done: int = 0,
    ) -> None:
        with self._lock:
            self._check_parts(settings.vector_size)
            before = len(self.history) - done
            run = new_run(self.cooccurrence._cells, settings, before, self._opened)
            drive(self, run, callbacks, settings.progress, settings.epochs - done)

    @property
    def epochs_left(self) -> int:
        """The epochs that the constructor's training has yet to finish."""
        is_first = len(self.history) + self._epochs_left == vars(self)["epochs"]
        return self._epochs_left if is_first else 0

    def _planned(self) -> GloVeSettings:
        return GloVeSettings.pick(vars(self) | {"vector_size": self._size})

    def _check_parts(self, size: int) -> None:
        words, shape = self.cooccurrence.vocabulary, (len(self._weights) // 4, self._size)
        rows = words.table.find_all(self.wv.contents.index.table())
        if not (
            self.wv.contents.matrix().shape == shape == (len(words), size)
            and np.array_equal(rows, np.arange(len(words)))
        ):
            raise ValueError(
                "the parts of the model no longer agree: wv, vector_size and cooccurrence must "
                "keep the words and the size that the weights were made for"
            )
        if np.any(np.not_equal(self.wv.vectors_lockf, 1)):
            raise ValueError(
                "GloVe cannot freeze words, and makes wv anew from its own weights: set "
                "wv.vectors_lockf to 1, and put any starting vectors in word_vectors"
            )

    @contextmanager
    def _opened(self) -> Iterator[Floats]:
        self._check_parts(self._size)  # a callback may have changed them
        self._weights = weights.trainable(self._weights, "a weight matrix")
        try:
            yield self._layout()
        finally:
            self.wv.contents.array = self._sum()

    def __repr__(self) -> str:
        return f"{self.kind}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}>"

    def _summary(self) -> dict[str, object]:
        counting = {} if self._counts is None else self._counts._settings()
        records = {"epochs_left": self.epochs_left, "history": self.history}
        return self.wv._summary() | counting | asdict(self._planned()) | records

    def _state(self) -> State:
        return {
            "settings": asdict(self._planned()),
            "history": self.history,
            "epochs_left": self.epochs_left,
            "digest": self._digest,
            "wv": self.wv._state(),
            "weights": self._weights,
            "cooccurrence": None if self._counts is None else self._counts._state(),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model, settings = cls.__new__(cls), GloVeSettings.pick(state["settings"])
        TrainedModel.__init__(model)
        vars(model).update(asdict(settings), _size=settings.vector_size)
        model.history = list(map(float, state["history"]))
        model._epochs_left = whole("epochs_left", state["epochs_left"], 0)
        model._digest = state["digest"]
        model.wv = KeyedVectors._from_state(state["wv"])
        if state["cooccurrence"] is not None:
            model.cooccurrence = Cooccurrence._from_state(state["cooccurrence"])
        words = None if model._counts is None else 4 * len(model._counts.vocabulary)
        stride = weights.stride_for(model._size + 1)
        model._weights = stored_array(state, "weights", np.float32, words, stride)
        return model
