"""Word2Vec, with gensim's interface."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Self

from fastembed._core.ids import has_pair
from fastembed.runtime.checks import one_of
from fastembed.storage.model_file import State
from fastembed.storage.paths import Path
from fastembed.text.passes import Passes
from fastembed.text.sources import Source
from fastembed.text.vocabulary import Vocabulary
from fastembed.training import words
from fastembed.training.callbacks import CallbackAny2Vec, Callbacks, checked_callbacks
from fastembed.training.driver import drive
from fastembed.training.settings import WordSettings
from fastembed.training.word_run import WordRun
from fastembed.training.word_weights import WordWeights
from fastembed.training.words import TrimRule

logger = logging.getLogger(__name__)

RECORDS = ("comment", "corpus_count", "corpus_total_words", "train_count", "total_train_time")


class Word2Vec(WordWeights):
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
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Callbacks = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        vocabulary: Vocabulary | None = None,
        progress: bool | None = None,
    ) -> None:
        if alpha is None:
            alpha = 0.025 if sg else 0.05
        settings = WordSettings.pick(locals())
        one_of("null_word", null_word, [0])
        hooks = checked_callbacks(callbacks)
        if not isinstance(comment, str | None):
            raise TypeError(f"comment must be a str, not {type(comment).__name__}")
        words.check_rule(trim_rule)
        if vocabulary is not None:
            _check_vocabulary(vocabulary, settings, trim_rule)

        super().__init__(settings.vector_size)
        vars(self).update(asdict(settings))
        self.comment = comment
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = 0.0
        self._given_words, self._trim_rule = vocabulary, trim_rule
        self._read: Passes | None = None
        if sentences is not None or corpus_file is not None:
            passes = self._build(_one_source(sentences, corpus_file), settings, None, False)
            self._train(passes, settings, hooks)

    def build_vocab(
        self,
        corpus_iterable: Source | None = None,
        corpus_file: Path | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        *,
        trim_rule: TrimRule | None = None,
    ) -> None:
        """Choose the words and make their weights. The ids are kept for a `train` that follows.

        Args:
            corpus_iterable: a `Corpus`, or anything that one is made from.
            corpus_file: a path; the same as giving it as `corpus_iterable`.
            update: add words to those that the model has, and keep what it has learned.
            progress_per: has no effect.
            trim_rule: as in the constructor.
        """
        source, settings = _one_source(corpus_iterable, corpus_file), self._settings()
        words.check_rule(trim_rule)
        with self._lock:
            self._read = self._build(source, settings, trim_rule, update)

    def train(
        self,
        corpus_iterable: Source | None = None,
        corpus_file: Path | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Callbacks = (),
    ) -> tuple[int, int]:
        """Train on a corpus. Returns the tokens trained on, and those read, over all epochs.

        Args:
            corpus_iterable: a `Corpus`, or anything that one is made from.
            corpus_file: a path; the same as giving it as `corpus_iterable`.
            total_examples: has no effect: the corpus is counted.
            total_words: has no effect.
            epochs: sets the model's `epochs`.
            start_alpha: sets the model's `alpha`.
            end_alpha: sets the model's `min_alpha`.
            word_count: has no effect.
            queue_factor: has no effect.
            report_delay: has no effect.
            compute_loss: has no effect: the loss is always computed.
            callbacks: `CallbackAny2Vec` objects.
        """
        source, hooks = _one_source(corpus_iterable, corpus_file), checked_callbacks(callbacks)
        settings = self._settings(epochs=epochs, alpha=start_alpha, min_alpha=end_alpha)
        with self._lock:
            self._checked_words(settings)
            if self._read is not None and self._read.still_describes(source):
                self._read.skip()
                return self._train(self._read, settings, hooks)
            return self._train(Passes(source, settings.workers, settings.progress), settings, hooks)

    def get_latest_training_loss(self) -> float:
        """The loss summed over the latest call to `train`, up to its last finished epoch."""
        return self.running_training_loss

    def _settings(self, **changes: object) -> WordSettings:
        given = {name: value for name, value in changes.items() if value is not None}
        return WordSettings.pick(vars(self) | given)

    def _build(
        self, source: Source, settings: WordSettings, rule: TrimRule | None, update: bool
    ) -> Passes:
        old = self._checked_words(settings) if update else None
        passes = Passes(source, settings.workers, settings.progress)
        corpus, given = passes.corpus, self._given_words
        words.check_has_text(corpus)
        if given is None:
            chosen = words.frequent_words(corpus, settings, rule or self._trim_rule)
        else:
            chosen = Vocabulary(given.table, words.counts_in(corpus, given))
        if old is not None:
            chosen = words.extended(old, corpus, chosen)
        if len(chosen) < 2:
            raise words.too_few_words(corpus, settings, len(chosen))
        self._set_words(chosen, settings, old)
        if old is None:
            self.wv.tokenize = corpus.tokenize
        self.corpus_count, self.corpus_total_words = len(corpus), corpus.n_tokens
        self._given_words = self._trim_rule = None
        logger.info("%s; the vocabulary has %d words", corpus, len(chosen))
        return passes

    def _train(
        self, passes: Passes, settings: WordSettings, callbacks: list[CallbackAny2Vec]
    ) -> tuple[int, int]:
        words.check_has_text(passes.corpus)
        run = WordRun(self, settings, passes)
        _, ids, offsets = passes.corpus.encoded
        # A small later batch may well teach nothing; a first corpus must.
        if not self.history and not has_pair(ids, offsets, run.rows(passes.corpus)):
            raise ValueError(
                "no document has two words of the vocabulary, so there is nothing to learn. A "
                "corpus is a list of documents, as in [['the', 'cat'], ['a', 'dog']], not of words"
            )
        vars(self).update(asdict(settings), running_training_loss=0.0)
        started = time.perf_counter()
        drive(self, run, callbacks, settings.progress)
        self._read = None
        self.train_count += 1
        self.total_train_time += time.perf_counter() - started
        return run.trained_words, run.seen_words

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_read": None}

    def __repr__(self) -> str:
        alpha = vars(self)["alpha"]
        return (
            f"{self.kind}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}, alpha={alpha}>"
        )

    def _summary(self) -> dict[str, object]:
        records = {name: getattr(self, name) for name in (*RECORDS, "history")}
        return self.wv._summary() | asdict(self._settings()) | records

    def _state(self) -> State:
        records = {name: getattr(self, name) for name in RECORDS}
        return {"settings": asdict(self._settings()), **records, **self._weights_state()}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls.__new__(cls)
        Word2Vec.__init__(model, **asdict(WordSettings.pick(state["settings"])))
        vars(model).update({name: state[name] for name in RECORDS})
        model._restore_weights(state)
        return model


def _one_source(iterable: Source | None, file: Path | None) -> Source:
    if iterable is not None and file is not None:
        raise TypeError("give the corpus once: not both as an iterable and as corpus_file")
    source = file if iterable is None else iterable
    if source is None:
        raise TypeError("a corpus is needed: a path, texts or token lists")
    return source


def _check_vocabulary(given: object, settings: WordSettings, rule: TrimRule | None) -> None:
    if not isinstance(given, Vocabulary):
        raise TypeError(f"vocabulary must be a Vocabulary, not {type(given).__name__}")
    if len(given) < 2:
        raise ValueError(f"training needs two words, but the vocabulary has {len(given)}")
    if rule or settings.max_vocab_size or settings.max_final_vocab:
        raise ValueError("vocabulary= fixes the words: drop trim_rule and the limits on its size")
