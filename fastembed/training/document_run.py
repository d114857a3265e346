"""Epochs of Doc2Vec, in which a document's tags join its windows; and inference of new ones."""

import numpy as np
from numpy.typing import NDArray

from fastembed._core.word2vec import WordEpoch, has_known_word
from fastembed.text.corpus import Corpus
from fastembed.training import weights
from fastembed.training.document_trainer import DocumentTrainer, check_tag_count
from fastembed.training.settings import DocumentSettings
from fastembed.training.tags import TaggedPasses
from fastembed.training.word_run import WordRun


class DocumentRun(WordRun):
    lacks_pair = "no document with a tag has a word of the vocabulary, so there is nothing to learn"

    def __init__(
        self, model: DocumentTrainer, settings: DocumentSettings, passes: TaggedPasses
    ) -> None:
        self._dv, self._tagged = model.dv, passes
        super().__init__(model, settings, passes)
        lengths, counts = (np.diff(c.encoded.offsets) for c in (passes.corpus, passes.tags()))
        self._tags_per_token = float(lengths @ counts) / self.size
        if not self._form.window:
            self.visits["vectors"] = np.zeros_like(self.visits["vectors"])

    def _read_locks(self) -> None:
        super()._read_locks()
        factors = self._dv.vectors_lockf
        self._tag_locks = weights.locks_from(factors, len(self._dv), "dv.vectors_lockf")

    def has_pair(self) -> bool:
        corpus, tags = self._tagged.corpus, self._tagged.tags()
        known = has_known_word(*corpus.encoded[1:], self._look_up(corpus)[0])
        return bool(np.diff(tags.encoded.offsets)[known].any())

    def _next_corpus(self) -> Corpus:
        corpus = super()._next_corpus()
        check_tag_count(self._tagged, self._settings)
        if not self._form.window:
            # One row is its own mean, and the kernel is quicker with one input than with a pair.
            most = np.diff(self._tagged.tags().encoded.offsets).max(initial=0)
            self._form = self._form._replace(skip_gram=bool(most > 1))
        return corpus

    def _work_per_token(self) -> float:
        return super()._work_per_token() * max(1, self._tags_per_token)

    def _use_inputs(self, job: WordEpoch) -> None:
        super()._use_inputs(job)
        tags = self._tagged.tags()
        job.use_tags(self._open["dv"], self._tag_locks, tags.encoded.offsets, self._rows_of(tags))
        if self._form.tag_count:
            job.use_filler(self._open["null_vector"])

    def _rows_of(self, tags: Corpus) -> NDArray[np.int32]:
        """The row of `dv` for each tag of each document."""
        keys, ids, _ = tags.encoded
        rows = self._dv.contents.index.find_all(keys).astype(np.int32)
        if rows.min(initial=0) < 0:
            raise ValueError(
                f"the tag {keys[int(rows.argmin())]!r} was not in the first pass over the documents"
            )
        return rows[ids]
