"""Word2Vec, with gensim's interface."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

from fastembed.runtime.checks import one_of, optional_whole, whole
from fastembed.storage.paths import Path
from fastembed.text.sentences import (
    MAX_WORDS_IN_BATCH,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
)
from fastembed.text.sources import Source
from fastembed.text.vocabulary import Key, Vocabulary
from fastembed.training.callbacks import Callbacks, checked_callbacks
from fastembed.training.settings import WordSettings
from fastembed.training.word_builder import one_source
from fastembed.training.word_scores import likeliest_words, log_probabilities
from fastembed.training.word_trainer import WordTrainer
from fastembed.training.words import TrimRule
from fastembed.vectors.arrays import Floats
from fastembed.vectors.means import Texts, corpus_for

__all__ = [
    "FAST_VERSION",
    "MAX_WORDS_IN_BATCH",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "Word2Vec",
]

logger = logging.getLogger(__name__)

FAST_VERSION = 1  # programs check that gensim's is not -1, which meant uncompiled


class Word2Vec(WordTrainer):
    """Word vectors by CBOW or skip-gram, with negative sampling, hierarchical softmax or both.

    Given a corpus, the constructor builds the vocabulary and trains. The vectors are then `wv`,
    and `history` has the mean loss of each epoch. Settings are attributes, and can be assigned.

    Args:
        sentences: a `Corpus`, or anything that one is made from: a path, texts or token lists.
        corpus_file: a path; the same as giving it as `sentences`.
        vector_size: the length of a vector.
        alpha: the first learning rate; by default 0.025 for skip-gram and 0.05 for CBOW.
        window: the greatest distance between a word and its context.
        min_count: words that occur less often are left out.
        max_vocab_size: keep at most so many words, the most frequent.
        sample: how hard frequent words are thinned out; 0 keeps them all.
        seed: with one worker, a seed gives the same vectors every time.
        workers: threads; by default, every usable core.
        min_alpha: the rate falls linearly to this.
        sg: 1 for skip-gram, 0 for CBOW.
        hs: 1 for hierarchical softmax.
        negative: negative samples for each prediction; 0 for none.
        ns_exponent: negatives are drawn in proportion to their count to this power.
        cbow_mean: 1 averages the context, 0 sums it.
        hashfxn: has no effect.
        epochs: passes over the corpus.
        null_word: must be 0.
        trim_rule: a function of (word, count, min_count) that returns 2 to keep the word, 1 to
            discard it, or 0 to leave it to `min_count`.
        sorted_vocab: 1 orders words by falling count, 0 by first appearance.
        batch_words: has no effect.
        compute_loss: has no effect: the loss is always computed.
        callbacks: `CallbackAny2Vec` objects, for this first training.
        comment: a text that is saved with the model.
        max_final_vocab: raise `min_count` until at most so many words are left.
        shrink_windows: draw each window's radius from 1 to `window`, so near words weigh more.
        vocabulary: learn exactly these words, in this order, whatever their counts.
        checkpoint: a file that the model is saved to after each epoch. If it holds an unfinished
            run of the same call, training goes on from there.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "Word2Vec"

    def __init__(
        self,
        sentences: Source | None = None,
        corpus_file: Path | None = None,
        vector_size: int = 100,
        alpha: float | None = None,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int | None = None,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Callbacks = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        vocabulary: Vocabulary | None = None,
        checkpoint: Path | None = None,
        progress: bool | None = None,
    ) -> None:
        self._begin(sentences, locals())

    def _begin(self, source: Source | None, arguments: dict[str, Any]) -> None:
        """The work of a constructor, given its arguments."""
        if arguments["alpha"] is None:
            arguments = arguments | {"alpha": 0.025 if arguments["sg"] else 0.05}
        settings = self._settings_class.pick(arguments)
        one_of("null_word", arguments["null_word"], [0])
        hooks = checked_callbacks(arguments["callbacks"])
        comment, file, checkpoint = (arguments[n] for n in ("comment", "corpus_file", "checkpoint"))
        if not isinstance(comment, str | None):
            raise TypeError(f"comment must be a str, not {type(comment).__name__}")
        super().__init__(settings, arguments["vocabulary"], arguments["trim_rule"])
        self.comment = comment
        if source is not None or file is not None:
            self._first_training(one_source(source, file), hooks, checkpoint)
        elif checkpoint is not None:
            raise ValueError(
                "checkpoint= needs a corpus: to train() later, give it callbacks=[Checkpoint(path)]"
            )
        elif hooks:  # gensim's programs do this, so it is no error
            logger.warning("callbacks without a corpus are not kept: give them to train()")

    def predict_output_word(
        self, context_words_list: str | Iterable[Key], topn: int = 10
    ) -> list[tuple[Key, float]] | None:
        """The likeliest centre words, with their probabilities; None if no context word is known.

        Args:
            context_words_list: the words around it, or one text.
            topn: how many to return.
        """
        settings, context = self._settings(), context_words_list
        if not settings.negative:
            raise RuntimeError("predict_output_word needs a model trained with negative above 0")
        self._words_to_predict(settings)
        if isinstance(context, str):
            context = corpus_for([context], self.wv.tokenize, 1)[0]
        vectors = self.wv[[word for word in context if word in self.wv]]
        if not len(vectors):
            logger.warning("no context word is in the vocabulary")
            return None
        hidden = vectors.mean(axis=0) if settings.cbow_mean else vectors.sum(axis=0)
        rows, probabilities = likeliest_words(hidden, self.syn1neg, whole("topn", topn, 0))
        return list(zip(self.wv.contents.index.at(rows), probabilities.tolist(), strict=True))

    def score(
        self,
        sentences: Texts,
        total_sentences: int | None = None,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> Floats:
        """The natural log of each document's probability, under hierarchical softmax.

        Every window has its full radius, nothing is subsampled, and unknown words are left out.

        Args:
            sentences: token lists, raw texts or a `Corpus`.
            total_sentences: score only the first so many.
            chunksize: has no effect.
            queue_factor: has no effect.
            report_delay: has no effect.
        """
        settings, most = self._settings(), optional_whole("total_sentences", total_sentences, 0)
        if not settings.hs:
            raise RuntimeError("score needs a model trained with hs=1")
        words = self._words_to_predict(settings)
        corpus = corpus_for(sentences, self.wv.tokenize, settings.workers)
        if most is not None and most < len(corpus):
            corpus = corpus[:most]
        rows, weights = corpus.rows_in(words.table), (self.wv.vectors, self.syn1)
        return log_probabilities(corpus, rows, weights, self._tree_of(words), settings)

    def _words_to_predict(self, settings: WordSettings) -> Vocabulary:
        if settings.form.tag_count:
            raise RuntimeError("with dm_concat=1, words alone predict nothing: use infer_vector")
        return self._checked_words(settings, for_query=True)

    def init_sims(self, replace: bool = False) -> None:
        """With `replace`, scale every vector to length 1; otherwise nothing."""
        self.wv.init_sims(replace)

    def __repr__(self) -> str:
        alpha = vars(self)["alpha"]
        return (
            f"{self.kind}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}, alpha={alpha}>"
        )
