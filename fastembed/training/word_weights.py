"""The vocabulary and weights of a word model: making, growing, checking and storing them."""

import zlib

import numpy as np

from fastembed.runtime.checks import all_finite
from fastembed.storage.model_file import State
from fastembed.storage.saved import stored_array
from fastembed.text.vocabulary import Key, Vocabulary
from fastembed.training import weights
from fastembed.training.driver import TrainedModel
from fastembed.training.huffman import HuffmanTree
from fastembed.training.settings import WordSettings
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.nearest import Floats

OUTPUT_LAYERS = {"syn1neg": "negative", "syn1": "hs"}


class WordWeights(TrainedModel):
    syn1neg: Floats
    """The output vector of each word; only with negative sampling."""
    syn1: Floats
    """The vector of each inner node of the Huffman tree, root first; only with `hs=1`."""

    def __init__(self, vector_size: int) -> None:
        super().__init__()
        self.wv = KeyedVectors(vector_size)
        self.running_training_loss = 0.0
        self._words: Vocabulary | None = None  # the words for which the output layers were made
        self._agreed_keys: list[Key] | None = None
        self._tree: tuple[Vocabulary, HuffmanTree] | None = None

    def _random(self, settings: WordSettings, purpose: str, number: int) -> np.random.Generator:
        seed = settings.seed
        return np.random.default_rng(
            None if seed is None else [seed, zlib.crc32(purpose.encode()), number]
        )

    def _matrices(self) -> dict[str, tuple[object, str]]:
        """The object and the attribute that hold each matrix."""
        outputs = {name: (self, name) for name in OUTPUT_LAYERS if hasattr(self, name)}
        return {"vectors": (self.wv, "_vectors"), **outputs}

    def _tree_of(self, words: Vocabulary) -> HuffmanTree:
        if self._tree is None or self._tree[0] is not words:
            self._tree = words, HuffmanTree(words.counts)
        return self._tree[1]

    def _locks(self) -> Floats | None:
        """The share of its updates that each row of `wv` takes; None if all take the whole."""
        locks, rows = np.asarray(self.wv.vectors_lockf, np.float32).reshape(-1), len(self.wv)
        if len(locks) not in (1, rows):
            raise ValueError(
                f"wv.vectors_lockf has {len(locks):,} values: it needs one, or one for each of "
                f"the {rows:,} words"
            )
        if not all_finite(locks) or locks.min() < 0:
            raise ValueError("wv.vectors_lockf must be finite and not negative")
        return None if (locks == 1).all() else np.broadcast_to(locks, rows).copy()

    def _checked_words(self, settings: WordSettings, for_query: bool = False) -> Vocabulary:
        """The vocabulary, under its present keys, if every part of the model agrees with it."""
        if self._words is None:
            raise RuntimeError("the model has no vocabulary: call build_vocab() first")
        self.wv._matrix()
        shape = len(self._words), settings.vector_size
        for name, setting in OUTPUT_LAYERS.items():
            if getattr(settings, setting) and not hasattr(self, name):
                raise ValueError(
                    f"{setting} is set, but the model was built without it, and has no {name}"
                )
        for name, place in self._matrices().items():
            if (found := np.shape(getattr(*place))) != shape:
                raise ValueError(
                    f"the parts of the model no longer agree: {name} has shape {found}, but "
                    f"the vocabulary and vector_size give {shape}"
                )
        listed = self.wv._index._table is None
        # Comparing two lists of the same objects is far quicker than making a table of one.
        if for_query and listed and self._agreed_keys == self.wv.index_to_key:
            return self._words
        keys = self.wv._index.table()
        if keys is not self._words.table:
            rows = self._words.table.find_all(keys)
            if len(moved := np.flatnonzero((rows >= 0) & (rows != np.arange(len(rows))))):
                raise ValueError(
                    f"the parts of the model no longer agree: {keys[moved[0]]!r} has moved to "
                    "another row of wv, away from its output weights"
                )
            self._words.table = keys  # some may have been renamed
        self._agreed_keys = self.wv.index_to_key.copy() if listed else None
        return self._words

    def _set_words(self, words: Vocabulary, settings: WordSettings, old: Vocabulary | None) -> None:
        """New weights, which start from the present ones if `words` extends `old`."""
        shape, kept = (len(words), settings.vector_size), len(old or ())
        layers = [name for name, setting in OUTPUT_LAYERS.items() if getattr(settings, setting)]
        remedy = "lower vector_size, raise min_count, or set max_final_vocab"
        weights.check_fit((1 + len(layers)) * len(words), settings.vector_size, remedy)

        vectors = weights.zeros(*shape, self.wv.vectors if old else None)
        random = self._random(settings, "vectors", kept)
        weights.fill_uniform(vectors[kept:], 1 / settings.vector_size, random)
        outputs = {name: weights.zeros(*shape) for name in layers}
        if old and settings.negative:
            outputs["syn1neg"][:kept] = self.syn1neg
        if old and settings.hs:
            carried = self._tree_of(old).word_vectors(self.syn1)
            self._tree_of(words).set_nodes(outputs["syn1"], carried)

        locks = np.ravel(self.wv.vectors_lockf).astype(np.float32)
        if len(locks) != 1:  # they belong to the old rows, and new words are free
            locks = np.pad(locks if old else locks[:0], (0, len(words) - kept), constant_values=1)

        for name in OUTPUT_LAYERS:
            vars(self).pop(name, None)
        vars(self).update(outputs, _words=words, _agreed_keys=None)
        self.wv._reset(words.table, vectors)
        self.wv.vectors_lockf = locks
        self.wv.expandos["count"] = words.counts.copy()
        if not old:
            self.wv._diverged, self.history = False, []

    def _weights_state(self) -> State:
        state: State = {"wv": self.wv._state(), "history": self.history}
        state["running_training_loss"] = self.running_training_loss
        state["words"] = None if self._words is None else self._words._state()
        for name in self._matrices().keys() & OUTPUT_LAYERS:
            state[name] = np.asarray(getattr(self, name), np.float32)
        return state

    def _restore_weights(self, state: State) -> None:
        self.wv = KeyedVectors._from_state(state["wv"])
        self.history = list(map(float, state["history"]))
        self.running_training_loss = float(state["running_training_loss"])
        self._words = None if state["words"] is None else Vocabulary._from_state(state["words"])
        for name in state.keys() & OUTPUT_LAYERS:
            setattr(self, name, stored_array(state, name, np.float32, None, None))
