"""The vocabulary and weights of a word model: making, growing, checking and storing them."""

import zlib
from typing import NamedTuple

import numpy as np

from fastembed.runtime.resources import require_memory, worker_count
from fastembed.storage.model_file import State
from fastembed.storage.saved import stored_array
from fastembed.text.vocabulary import Key, Vocabulary
from fastembed.training import weights
from fastembed.training.driver import TrainedModel
from fastembed.training.huffman import HuffmanTree
from fastembed.training.settings import WordSettings
from fastembed.vectors.arrays import Floats
from fastembed.vectors.keyed import KeyedVectors

OUTPUT_LAYERS = {"syn1neg": "negative", "syn1": "hs"}


class Part(NamedTuple):
    """Where a weight matrix is kept, and the shape that it must have."""

    owner: object
    attribute: str
    shape: tuple[int, int]
    padded: bool = True
    """Whether its rows are spread while they are trained."""

    @property
    def nbytes(self) -> int:
        rows, size = self.shape
        return 4 * rows * (weights.stride_for(size) if self.padded else size)


class WordWeights(TrainedModel):
    syn1neg: Floats
    """The output vector of each word; only with negative sampling."""
    syn1: Floats
    """The vector of each inner node of the Huffman tree, root first; only with `hs=1`."""
    _has_fasttext_tree = False
    _to_shrink = "lower vector_size, raise min_count, or set max_final_vocab"

    def __init__(self, settings: WordSettings) -> None:
        super().__init__()
        self.wv = self._new_store(settings)
        self.running_training_loss = 0.0
        self._words: Vocabulary | None = None  # the words for which the output layers were made
        self._agreed_keys: list[Key] | None = None
        self._tree: tuple[Vocabulary, HuffmanTree] | None = None

    def _random(self, settings: WordSettings, purpose: str, number: int) -> np.random.Generator:
        seed = settings.seed
        return np.random.default_rng(
            None if seed is None else [seed, zlib.crc32(purpose.encode()), number]
        )

    def _new_store(self, settings: WordSettings) -> KeyedVectors:
        return KeyedVectors(settings.vector_size)

    def _inputs(self, settings: WordSettings, words: int) -> dict[str, Part]:
        return {"vectors": Part(self.wv.contents, "array", (words, settings.vector_size))}

    def _parts(self, settings: WordSettings, words: int) -> dict[str, Part]:
        """The matrices that these settings train."""
        shape = words, settings.form.output_size
        layers = (name for name, setting in OUTPUT_LAYERS.items() if getattr(settings, setting))
        return self._inputs(settings, words) | {name: Part(self, name, shape) for name in layers}

    def _tree_of(self, words: Vocabulary) -> HuffmanTree:
        if self._tree is None or self._tree[0] is not words:
            self._tree = words, HuffmanTree(words.counts, self._has_fasttext_tree)
        return self._tree[1]

    def _start_rows(self, rows: Floats, settings: WordSettings, purpose: str, kept: int) -> Floats:
        """Makes the rows after the first `kept` small and random."""
        random, threads = self._random(settings, purpose, kept), worker_count(settings.workers)
        weights.fill_uniform(rows[kept:], 1 / settings.vector_size, random, threads)
        return rows

    def _checked_words(self, settings: WordSettings, for_query: bool = False) -> Vocabulary:
        """The vocabulary, under its present keys, if every part of the model agrees with it."""
        if self._words is None:
            raise RuntimeError("the model has no vocabulary: call build_vocab() first")
        self.wv.contents.matrix()
        for name, setting in OUTPUT_LAYERS.items():
            if getattr(settings, setting) and not hasattr(self, name):
                raise ValueError(
                    f"{setting} is set, but the model was built without it, and has no {name}"
                )
        for name, (owner, attribute, shape, _) in self._parts(settings, len(self._words)).items():
            if (found := np.shape(getattr(owner, attribute))) != shape:
                raise ValueError(
                    f"the parts of the model no longer agree: {name} has shape {found}, but "
                    f"the vocabulary and the settings give {shape}"
                )
        listed = self.wv.contents.index.is_listed
        # Comparing two lists of the same objects is far quicker than making a table of one.
        if for_query and listed and self._agreed_keys == self.wv.index_to_key:
            return self._words
        keys = self.wv.contents.index.table()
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
        parts, kept = self._parts(settings, len(words)), len(old or ())
        # An update makes anew only what has a row for each word.
        new = (part for part in parts.values() if not old or part.shape[0] == len(words))
        require_memory(sum(part.nbytes for part in new), "the weights", self._to_shrink)
        outputs = {
            name: weights.zeros(*parts[name].shape) for name in OUTPUT_LAYERS if name in parts
        }
        if old and settings.negative:
            outputs["syn1neg"][:kept] = self.syn1neg
        if old and settings.hs:
            carried = self._tree_of(old).word_vectors(self.syn1)
            self._tree_of(words).set_nodes(outputs["syn1"], carried)

        self._set_inputs(words, settings, kept)  # the last step that can fail
        for name in OUTPUT_LAYERS:
            vars(self).pop(name, None)
        vars(self).update(outputs, _words=words, _agreed_keys=None)
        self.wv.vectors_lockf = weights.locks_extended(self.wv.vectors_lockf, kept, len(words))
        if not old:
            self.wv.contents.diverged, self.wv.expandos, self.history = False, {}, []
        self.wv.expandos["count"] = words.counts.copy()
        self.wv.allocate_vecattrs()

    def _set_inputs(self, words: Vocabulary, settings: WordSettings, kept: int) -> None:
        vectors = weights.zeros(len(words), settings.vector_size, self.wv.vectors if kept else None)
        self.wv.contents.reset(words.table, self._start_rows(vectors, settings, "vectors", kept))

    def _weights_state(self) -> State:
        state: State = {"wv": self.wv._state(), "history": self.history}
        state["running_training_loss"] = self.running_training_loss
        state["words"] = None if self._words is None else self._words._state()
        for name in vars(self).keys() & OUTPUT_LAYERS:
            state[name] = np.asarray(getattr(self, name), np.float32)
        return state

    def _restore_weights(self, state: State) -> None:
        self.wv = type(self.wv)._from_state(state["wv"])
        self.history = list(map(float, state["history"]))
        self.running_training_loss = float(state["running_training_loss"])
        self._words = None if state["words"] is None else Vocabulary._from_state(state["words"])
        for name in state.keys() & OUTPUT_LAYERS:
            setattr(self, name, stored_array(state, name, np.float32, None, None))
