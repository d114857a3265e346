"""FastText, with gensim's interface."""

import codecs
from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from fastembed.models.word2vec import FAST_VERSION, Word2Vec
from fastembed.runtime.checks import one_of
from fastembed.storage.paths import Path
from fastembed.text.sentences import MAX_WORDS_IN_BATCH
from fastembed.text.sources import Source
from fastembed.text.vocabulary import Vocabulary
from fastembed.training.callbacks import Callbacks
from fastembed.training.settings import SubwordSettings, WordSettings
from fastembed.training.subword_run import SubwordRun
from fastembed.training.word_weights import Part
from fastembed.training.words import TrimRule
from fastembed.vectors.arrays import Floats
from fastembed.vectors.facebook import (
    FacebookModel,
    FacebookSettings,
    load_facebook_vectors,
    read_facebook,
    write_facebook,
)
from fastembed.vectors.subword_vectors import FastTextKeyedVectors

__all__ = [
    "FAST_VERSION",
    "FastText",
    "FastTextKeyedVectors",
    "load_facebook_model",
    "load_facebook_vectors",
    "save_facebook_model",
]


class FastText(Word2Vec):
    """Word2Vec in which a word is the mean of its own vector and those of its character n-grams.

    So rare words learn from their relatives, and `wv` has a vector for any word. The arguments
    that are not listed here are `Word2Vec`'s.

    Args:
        min_n: the fewest characters in an n-gram, counting a mark at either end of the word.
        max_n: the most; 0 for no n-grams.
        bucket: how many vectors the n-grams are hashed into.
        jamo: split Hangul syllables into their letters before n-grams are taken.
        word_ngrams: must be 1.
    """

    kind = "FastText"
    wv: FastTextKeyedVectors
    _settings_class = SubwordSettings
    _run_class = SubwordRun
    _has_fasttext_tree = True
    _to_shrink = "lower bucket or vector_size, raise min_count, or set max_final_vocab"

    def __init__(
        self,
        sentences: Source | None = None,
        corpus_file: Path | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float | None = None,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int | None = None,
        min_alpha: float = 0.0001,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2_000_000,
        trim_rule: TrimRule | None = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        callbacks: Callbacks = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        jamo: bool = False,
        comment: str | None = None,
        vocabulary: Vocabulary | None = None,
        checkpoint: Path | None = None,
        progress: bool | None = None,
    ) -> None:
        one_of("word_ngrams", word_ngrams, [1])
        self._begin(sentences, locals())

    def _new_store(self, settings: WordSettings) -> FastTextKeyedVectors:
        assert isinstance(settings, SubwordSettings)
        lengths = settings.min_n, settings.max_n
        return FastTextKeyedVectors(
            settings.vector_size, *lengths, settings.bucket, jamo=settings.jamo
        )

    def _inputs(self, settings: WordSettings, words: int) -> dict[str, Part]:
        assert isinstance(settings, SubwordSettings)
        rows = {"vectors": words, "vectors_vocab": words, "vectors_ngrams": settings.bucket}
        return {
            name: Part(self.wv, name, (n, settings.vector_size), False) for name, n in rows.items()
        }

    def _checked_words(self, settings: WordSettings, for_query: bool = False) -> Vocabulary:
        assert isinstance(settings, SubwordSettings)
        if self._words is not None and settings.subwords != self.wv.subwords:
            raise ValueError(
                f"the vectors were built with {self.wv.subwords}, which cannot change: set it back"
            )
        return super()._checked_words(settings, for_query)

    def _set_inputs(self, words: Vocabulary, settings: WordSettings, kept: int) -> None:
        assert isinstance(settings, SubwordSettings)
        own = np.empty((len(words), settings.vector_size), np.float32)
        if kept:
            own[:kept], ngrams = self.wv.vectors_vocab, self.wv.vectors_ngrams
        else:
            ngrams = np.empty((settings.bucket, settings.vector_size), np.float32)
            self._start_rows(ngrams, settings, "n-grams", 0)
        self._start_rows(own, settings, "vectors", kept)
        contents = type(self.wv.contents)(words.table, own).hold(settings.subwords, own, ngrams)
        contents.assign(contents.compose(words.table, own, settings.workers))
        self.wv.contents = contents


def _other_numbering(nodes: Floats) -> Floats:
    """fastText counts the tree's nodes up to its root, and gives a sigmoid to the other branch."""
    turned = np.zeros_like(nodes)
    turned[:-1] = -nodes[-2::-1]
    return turned


def load_facebook_model(
    path: Path, encoding: str = "utf-8", *, unicode_errors: str = "strict"
) -> FastText:
    """A `.bin` of Facebook's fastText, as a model that can be trained further.

    For queries alone, `load_facebook_vectors` needs less memory.

    Args:
        path: a file or URL, compressed or not.
        encoding: the encoding of its words.
        unicode_errors: what to do with a word that does not decode, as `errors` in `open`.
    """
    wv, theirs, n_tokens, output = read_facebook(path, encoding, unicode_errors, with_output=True)
    assert output is not None
    has_tree = theirs.loss == "hs"
    model = FastText(
        vector_size=wv.vector_size,
        sg=theirs.sg,
        hs=has_tree,
        negative=0 if has_tree else max(1, theirs.negative),
        window=theirs.window,
        epochs=theirs.epochs,
        min_count=theirs.min_count,
        sample=theirs.sample if theirs.sample < 1 else 0,  # from 1 up, fastText thins nothing
        **asdict(wv.subwords),
    )
    model.wv, model.corpus_total_words = wv, n_tokens
    model._words = Vocabulary(wv.contents.index.table(), wv.expandos["count"].copy())
    vars(model).update({"syn1": _other_numbering(output)} if has_tree else {"syn1neg": output})
    return model


def save_facebook_model(
    model: FastText,
    path: Path,
    encoding: str = "utf-8",
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Write a `.bin` that Facebook's fastText opens. It has one output layer: with both, the tree.

    Args:
        model: a model with a vocabulary, and without `jamo`.
        path: a file or URL, compressed if its name says so.
        encoding: must be UTF-8, because n-grams are hashed in it.
        lr_update_rate: recorded in the file.
        word_ngrams: recorded in the file.
    """
    if not isinstance(model, FastText):
        raise TypeError(f"model must be a FastText, not {type(model).__name__}")
    one_of("encoding", codecs.lookup(encoding).name, ["utf-8"])
    s = model._settings()
    model._checked_words(s)
    loss, output = ("hs", _other_numbering(model.syn1)) if s.hs else ("ns", model.syn1neg)
    training = s.window, s.epochs, s.min_count, s.negative, loss, bool(s.sg), s.sample or 1
    theirs = FacebookSettings(*training, word_ngrams, lr_update_rate)
    write_facebook(path, FacebookModel(model.wv, theirs, model.corpus_total_words, output))
