"""What Doc2Vec adds to a word model: a vector for each tag of the documents that it is given."""

from typing import Any

import numpy as np

from fastembed._core.word2vec import has_known_word
from fastembed.runtime.resources import require_memory
from fastembed.storage.model_file import State
from fastembed.storage.saved import stored_array
from fastembed.text.passes import Passes
from fastembed.text.sources import Source
from fastembed.text.vocabulary import Vocabulary
from fastembed.training import weights
from fastembed.training.callbacks import CallbackAny2Vec
from fastembed.training.settings import WordSettings
from fastembed.training.tags import TaggedPasses, are_line_numbers, digest_of, in_order
from fastembed.training.word_builder import WordBuilder
from fastembed.training.word_trainer import NewRun, WordTrainer
from fastembed.training.word_weights import Part
from fastembed.training.words import check_has_text
from fastembed.vectors.arrays import Floats
from fastembed.vectors.keyed import KeyedVectors


class DocumentTrainer(WordTrainer):
    dv: KeyedVectors
    """The vector of each tag."""
    null_vector: Floats
    """With `dm_concat=1`, the one row that stands for the words beyond a document's ends."""
    _numbered: int | None = None  # the digest of the text whose line numbers are the tags

    def _new_store(self, settings: WordSettings) -> KeyedVectors:
        vars(self).setdefault("dv", KeyedVectors(settings.vector_size))
        return super()._new_store(settings)

    def _stores(self) -> list[KeyedVectors]:
        return [self.wv, self.dv]

    def _inputs(self, settings: WordSettings, words: int) -> dict[str, Part]:
        parts, size = super()._inputs(settings, words), settings.vector_size
        parts["dv"] = Part(self.dv, "vectors", (len(self.dv), size), False)
        if settings.form.tag_count:
            parts["null_vector"] = Part(self, "null_vector", (1, size), False)
        return parts

    def _set_inputs(self, words: Vocabulary, settings: WordSettings, kept: int) -> None:
        super()._set_inputs(words, settings, kept)
        if kept:
            return
        self.null_vector = np.zeros((1, settings.vector_size), np.float32)
        if self._words is not None:  # before the first vocabulary, `dv` is empty or the user's
            self.dv, self._numbered = KeyedVectors(settings.vector_size), None

    def _passes(
        self, source: Source, settings: WordSettings, is_first: bool = False
    ) -> TaggedPasses:
        passes = TaggedPasses(source, settings.workers, settings.progress, self._usual(is_first))
        is_new = is_first or not len(self.dv)
        if passes.are_numbered and not is_new and digest_of(passes.corpus) != self._numbered:
            raise ValueError(
                "these documents have no tags, and their line numbers are the tags of other "
                "documents: give TaggedDocuments, or get their vectors from infer_vectors"
            )
        check_tag_count(passes, settings)
        return passes

    def _build(self, source: Source, settings: WordSettings, *rest: Any, **named: Any) -> Passes:
        passes = super()._build(source, settings, *rest, **named)
        self._add_tags(passes, settings)
        return passes

    def _train(
        self,
        passes: Passes,
        settings: WordSettings,
        callbacks: list[CallbackAny2Vec],
        resuming: bool = False,
        new_run: NewRun | None = None,
    ) -> tuple[int, int]:
        assert isinstance(passes, TaggedPasses)
        if passes.are_numbered and passes.varies():
            raise ValueError(
                "the documents change from pass to pass, so their numbers cannot be their tags: "
                "yield TaggedDocuments"
            )
        check_has_text(passes.corpus)
        if not resuming:  # or the tags are there, unless this is a corpus that will be refused
            self._add_tags(passes, settings)
        return super()._train(passes, settings, callbacks, resuming, new_run)

    def reset_from(self, other_model: WordBuilder) -> None:
        """Take another model's words, counts and tags, and start from new weights."""
        theirs = getattr(other_model, "dv", self.dv)
        keys, counts = theirs.contents.index.table(), dict(theirs.expandos)
        numbered, settings = getattr(other_model, "_numbered", None), self._settings()
        with self._lock:
            super().reset_from(other_model)
            vectors = np.empty((len(keys), settings.vector_size), np.float32)
            self.dv = KeyedVectors.from_arrays(keys, self._start_rows(vectors, settings, "tags", 0))
            self.dv.expandos, self._numbered = counts, numbered

    def _add_tags(self, passes: Passes, settings: WordSettings) -> None:
        """Gives a vector to each tag that lacks one: zeros, if none of its words is known."""
        assert isinstance(passes, TaggedPasses)
        tags, dv = passes.tags(), self.dv
        if passes.are_numbered or are_line_numbers(tags):
            self._numbered = digest_of(passes.corpus)
        keys, ids, offsets = tags.encoded
        new = in_order(keys, np.flatnonzero(dv.contents.index.find_all(keys) < 0))
        if not len(new):
            return
        kept, corpus = len(dv), passes.corpus
        shape = kept + len(new), settings.vector_size
        require_memory(4 * shape[0] * shape[1], "the tags' vectors", "lower vector_size")
        vectors = np.empty(shape, np.float32)
        vectors[:kept] = dv.contents.matrix()
        self._start_rows(vectors, settings, "tags", kept)

        def total(of_documents: np.ndarray) -> np.ndarray:
            return np.bincount(ids, np.repeat(of_documents, np.diff(offsets)), len(keys))[new]

        rows = corpus.rows_in(self._checked_words(settings).table)
        vectors[kept:][total(has_known_word(*corpus.encoded[1:], rows)) == 0] = 0
        counts = {
            "doc_count": tags.counts[new],
            "word_count": total(np.diff(corpus.encoded.offsets)),
        }
        for name, values in counts.items():
            old = dv.expandos.get(name, np.zeros(kept))
            dv.expandos[name] = np.concatenate([old, values]).astype(np.int64)
        dv.contents.reset(keys.take(new, after=dv.contents.index.table()), vectors)
        dv.allocate_vecattrs()
        dv.vectors_lockf = weights.locks_extended(dv.vectors_lockf, kept, len(vectors))

    def _weights_state(self) -> State:
        own = {"dv": self.dv._state(), "numbered": self._numbered}
        return super()._weights_state() | own | {"null_vector": getattr(self, "null_vector", None)}

    def _restore_weights(self, state: State) -> None:
        super()._restore_weights(state)
        self.dv, self._numbered = KeyedVectors._from_state(state["dv"]), state["numbered"]
        if self._words is not None:
            self.null_vector = stored_array(state, "null_vector", np.float32, 1, None)


def check_tag_count(passes: TaggedPasses, settings: WordSettings) -> None:
    if wanted := settings.form.tag_count:
        counts = np.diff(passes.tags().encoded.offsets)
        wrong = np.flatnonzero((counts != wanted) & (np.diff(passes.corpus.encoded.offsets) > 0))
        if len(wrong):
            raise ValueError(
                f"document {wrong[0]} has {counts[wrong[0]]} tags, and with dm_concat=1 each needs "
                f"dm_tag_count={wanted}"
            )
