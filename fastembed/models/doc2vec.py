"""Doc2Vec, with gensim's interface."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from fastembed.models.word2vec import FAST_VERSION, Word2Vec
from fastembed.runtime.checks import flag
from fastembed.storage.paths import Path
from fastembed.text.sentences import MAX_WORDS_IN_BATCH
from fastembed.text.sources import Source
from fastembed.text.tokenizers import Tokenize
from fastembed.text.vocabulary import Key, Vocabulary
from fastembed.training.callbacks import Callbacks
from fastembed.training.document_run import DocumentRun
from fastembed.training.document_trainer import DocumentTrainer
from fastembed.training.inference import Sampling, infer
from fastembed.training.settings import DocumentSettings
from fastembed.training.tags import TaggedDocument, TaggedLineDocument, without_tags
from fastembed.training.words import TrimRule
from fastembed.vectors.arrays import Floats, unit
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.means import Texts, corpus_for

__all__ = ["FAST_VERSION", "Doc2Vec", "TaggedDocument", "TaggedLineDocument"]


class Doc2Vec(Word2Vec, DocumentTrainer):
    """Vectors for documents, or for any tags of theirs, by PV-DM or PV-DBOW.

    The vectors of the tags are `dv`, and those of the words `wv`. The arguments that are not
    listed here are `Word2Vec`'s.

    Args:
        documents: `TaggedDocument`s; or a `Corpus`, or anything that one is made from, and then a
            document's tag is its number, from 0.
        corpus_file: a path; the same as giving it as `documents`.
        dm_mean: 1 averages the tags and the window, 0 sums them; another name for `cbow_mean`.
        dm: 1 for PV-DM, in which the tags and a window predict a word; 0 for PV-DBOW, in which
            each tag alone does.
        dbow_words: with `dm=0`, also train `wv`, by skip-gram. Without it, `wv` stays random.
        dm_concat: with `dm=1`, concatenate the tags and the whole window.
        dm_tag_count: with `dm_concat=1`, the number of tags that every document has.
        dv: a `KeyedVectors` to use as `dv`. Its tags start from the vectors that they have.
        dv_mapfile: has no effect, as in gensim.
        alpha: the first learning rate.
    """

    kind = "Doc2Vec"
    _settings_class = DocumentSettings
    _run_class = DocumentRun
    _sampling: Sampling | None = None

    def __init__(
        self,
        documents: Source | None = None,
        corpus_file: Path | None = None,
        vector_size: int = 100,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: KeyedVectors | None = None,
        dv_mapfile: str | None = None,
        comment: str | None = None,
        trim_rule: TrimRule | None = None,
        callbacks: Callbacks = (),
        window: int = 5,
        epochs: int = 10,
        shrink_windows: bool = True,
        *,
        alpha: float = 0.025,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int | None = None,
        min_alpha: float = 0.0001,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        max_final_vocab: int | None = None,
        vocabulary: Vocabulary | None = None,
        checkpoint: Path | None = None,
        progress: bool | None = None,
    ) -> None:
        if dv is not None:
            if type(dv) is not KeyedVectors or dv.vector_size != vector_size:
                raise ValueError(
                    f"dv must be a KeyedVectors with vector_size={vector_size}, not {dv!r}"
                )
            self.dv = dv
        if dm_mean is not None:
            if flag("dm_mean", dm_mean) and not cbow_mean:
                raise ValueError("dm_mean=1 and cbow_mean=0 are one setting, and disagree")
            cbow_mean = dm_mean
        self._begin(documents, locals() | {"sg": not flag("dm", dm), "null_word": 0})

    @property
    def dm(self) -> bool:
        """Whether the model is PV-DM."""
        return not self.dbow

    @property
    def dbow(self) -> bool:
        """Whether the model is PV-DBOW."""
        return bool(vars(self)["sg"])

    @property
    def docvecs(self) -> KeyedVectors:
        """Another name for `dv`."""
        return self.dv

    def infer_vector(
        self,
        doc_words: str | Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        *,
        tokenize: Tokenize | None = None,
    ) -> Floats:
        """The vector of a new document: the same each time, and zero if no word is known.

        Args:
            doc_words: its tokens, or its raw text.
            alpha: the first learning rate; by default, the model's.
            min_alpha: the last; by default, the model's.
            epochs: passes over the document; by default, the model's.
            tokenize: how to split raw text; by default, as the training text was split.
        """
        vector: Floats = self.infer_vectors(
            [doc_words], alpha, min_alpha, epochs, tokenize=tokenize
        )[0]
        return vector

    def infer_vectors(
        self,
        documents: Texts,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        *,
        tokenize: Tokenize | None = None,
        workers: int | None = None,
    ) -> Floats:
        """A row for each document, exactly as from `infer_vector`, computed in parallel.

        Args:
            documents: token lists, raw texts, `TaggedDocument`s or a `Corpus`.
            alpha: the first learning rate; by default, the model's.
            min_alpha: the last; by default, the model's.
            epochs: passes over each document; by default, the model's.
            tokenize: how to split raw text; by default, as the training text was split.
            workers: threads; by default, the model's.
        """
        settings = self._settings(alpha=alpha, min_alpha=min_alpha, epochs=epochs, workers=workers)
        if settings.form.tag_count > 1:
            raise ValueError(
                "a new document has one vector, and this model concatenates several: train with "
                "dm_tag_count=1 to infer"
            )
        words = self._checked_words(settings, for_query=True)
        corpus = corpus_for(without_tags(documents), tokenize or self.wv.tokenize, settings.workers)
        self._sampling = sampling = Sampling.of(words, settings, self._sampling)
        parts = self._parts(settings, len(words))
        del parts["dv"]
        matrices = {
            name: np.require(getattr(part.owner, part.attribute), np.float32, ["C", "A"])
            for name, part in parts.items()
        }
        return infer(
            corpus, matrices, sampling, self._tree_of(words) if settings.hs else None, settings
        )

    def similarity_unseen_docs(
        self,
        doc_words1: str | Iterable[Key],
        doc_words2: str | Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> float:
        """The cosine between two new documents. The other arguments are `infer_vector`'s."""
        first, second = (
            self.infer_vector(d, alpha, min_alpha, epochs) for d in (doc_words1, doc_words2)
        )
        return float(unit(first) @ unit(second))

    def __getitem__(self, tag: Key | Iterable[Key]) -> Floats:
        """The vector of a word, or else of a tag; a matrix for a list of them."""
        if isinstance(tag, str | int | np.integer):
            is_word = self.wv.contents.index.find_all([tag])[0] >= 0
            return self.wv[tag] if is_word else self.dv[tag]
        return np.vstack([self[each] for each in tag])

    def save_word2vec_format(
        self,
        fname: Path,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: Path | None = None,
        binary: bool = False,
    ) -> None:
        """Write the vectors of the words, of the tags or of both, in word2vec's format.

        Args:
            fname: a file or URL, compressed if its name says so.
            doctag_vec: write the tags.
            word_vec: write the words.
            prefix: put before each tag, to tell it from a word.
            fvocab: where to write each word with its count, and each tag with its documents'.
            binary: write float32 bytes, and not decimals.
        """
        stores = [(self.wv, "", "count")] * bool(word_vec) + [
            (self.dv, prefix, "doc_count")
        ] * bool(doctag_vec)
        if not stores:
            raise ValueError("word_vec and doctag_vec are both False, so there is nothing to write")
        keys = [
            f"{mark}{key}" for store, mark, _ in stores for key in store.contents.index.first(None)
        ]
        joined = KeyedVectors.from_arrays(
            keys, np.vstack([s.contents.matrix() for s, *_ in stores])
        )
        if fvocab is not None:
            joined.expandos["count"] = np.concatenate([s.expandos[name] for s, _, name in stores])
        joined.save_word2vec_format(fname, fvocab, binary, sort_attr="count" if fvocab else None)

    def init_sims(self, replace: bool = False) -> None:
        """With `replace`, scale every vector of `dv` to length 1; otherwise nothing."""
        self.dv.init_sims(replace)

    def _summary(self) -> dict[str, object]:
        return super()._summary() | {"tags": len(self.dv)}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_sampling": None}
