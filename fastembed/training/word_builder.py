"""The methods that give a word model its vocabulary."""

import logging
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from fastembed.runtime.checks import flag, optional_whole
from fastembed.storage.paths import Path
from fastembed.text.passes import Passes
from fastembed.text.sources import Source
from fastembed.text.tokenizers import Tokenize
from fastembed.text.vocabulary import Key, Vocabulary
from fastembed.training import words
from fastembed.training.settings import WordSettings
from fastembed.training.word_weights import WordWeights
from fastembed.training.words import TrimRule

logger = logging.getLogger(__name__)


class WordBuilder(WordWeights):
    _settings_class: type[WordSettings] = WordSettings

    def __init__(
        self, settings: WordSettings, vocabulary: Vocabulary | None, trim_rule: TrimRule | None
    ) -> None:
        words.check_rule(trim_rule)
        if vocabulary is not None:
            words.check_given(vocabulary, settings, trim_rule)
        super().__init__(settings)
        vars(self).update(asdict(settings))
        self.corpus_count = self.corpus_total_words = 0
        self.effective_min_count = settings.min_count
        self._given_words, self._trim_rule = vocabulary, trim_rule
        self._rare: Vocabulary | None = None  # words left out so far, if their counts are kept
        self._read: Passes | None = None

    def build_vocab(
        self,
        corpus_iterable: Source | None = None,
        corpus_file: Path | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        min_count: int | None = None,
        sample: float | None = None,
    ) -> None:
        """Choose the words and make their weights. The ids are kept for a `train` that follows.

        Args:
            corpus_iterable: a `Corpus`, or anything that one is made from.
            corpus_file: a path; the same as giving it as `corpus_iterable`.
            update: add words to those that the model has, and keep what it has learned.
            progress_per: has no effect.
            keep_raw_vocab: keep, and save, the counts of the words that are left out. The next
                update adds to them, so a word can reach `min_count` over several.
            trim_rule: as in the constructor.
            min_count: sets the model's `min_count`; with `update`, it is for this call only.
            sample: sets the model's `sample`.
        """
        source = one_source(corpus_iterable, corpus_file)
        settings = self._settings(min_count=min_count, sample=sample)
        keep = flag("keep_raw_vocab", keep_raw_vocab)
        words.check_rule(trim_rule)
        with self._lock:
            self._read = self._build(source, settings, trim_rule, update, keep)
            vars(self)["sample"] = settings.sample
            if not update:
                vars(self)["min_count"] = settings.min_count

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """As `build_vocab`, from counts.

        Args:
            word_freq: how often each word occurs.
            keep_raw_vocab: as in `build_vocab`.
            corpus_count: sets the model's `corpus_count`.
            trim_rule: as in the constructor.
            update: add words to those that the model has, and keep what it has learned.
        """
        seen, settings = words.from_frequencies(word_freq), self._settings()
        keep = flag("keep_raw_vocab", keep_raw_vocab)
        documents = optional_whole("corpus_count", corpus_count, 0) or 0
        words.check_rule(trim_rule)
        with self._lock:
            old = self._checked_words(settings) if update else None
            self._admit(seen, settings, trim_rule, old, keep)
            self.corpus_count = documents

    def reset_from(self, other_model: "WordBuilder") -> None:
        """Take another model's words and counts, and start from new weights."""
        settings, theirs = self._settings(), other_model._checked_words(other_model._settings())
        with self._lock:
            self._set_words(Vocabulary(theirs.table, theirs.counts), settings, None)
            self.wv.tokenize, self._rare = other_model.wv.tokenize, None
            for name in ("corpus_count", "corpus_total_words", "effective_min_count"):
                setattr(self, name, getattr(other_model, name))

    @property
    def raw_vocab(self) -> dict[Key, int]:
        """A copy of the count of every word seen; empty without `keep_raw_vocab=True`."""
        if self._rare is None or self._words is None:
            return {}
        parts = (self._words, self._rare)
        return {
            k: n for p in parts for k, n in zip(p.table.tolist(), p.counts.tolist(), strict=True)
        }

    @property
    def layer1_size(self) -> int:
        """The length of an output vector."""
        return self._settings().form.output_size

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """The bytes of each part of a model with so many words; by default, with its own."""
        settings, report = self._settings(), report or {}
        rows = optional_whole("vocab_size", vocab_size, 0) or len(self.wv)
        report["vocab"] = rows * words.BYTES_A_WORD
        report |= {name: 4 * math.prod(p.shape) for name, p in self._parts(settings, rows).items()}
        report["total"] = sum(report.values())
        return report

    def _settings(self, **changes: object) -> WordSettings:
        given = {name: value for name, value in changes.items() if value is not None}
        return self._settings_class.pick(vars(self) | given)

    def _passes(self, source: Source, settings: WordSettings, is_first: bool = False) -> Passes:
        return Passes(source, settings.workers, settings.progress, self._usual(is_first))

    def _usual(self, is_first: bool) -> Tokenize | None:
        """How raw text is split."""
        return "whitespace" if is_first else self.wv.tokenize

    def _build(
        self,
        source: Source,
        settings: WordSettings,
        rule: TrimRule | None = None,
        update: bool = False,
        keep_rare: bool = False,
    ) -> Passes:
        old = self._checked_words(settings) if update else None
        passes = self._passes(source, settings, is_first=not update)
        corpus = passes.corpus
        words.check_has_text(corpus)
        self._admit(Vocabulary(corpus.table, corpus.counts), settings, rule, old, keep_rare)
        if old is None:
            self.wv.tokenize = corpus.tokenize
        self.corpus_count, self.corpus_total_words = len(corpus), corpus.n_tokens
        logger.info("%s; the vocabulary has %d words", corpus, len(self.wv))
        return passes

    def _admit(
        self,
        seen: Vocabulary,
        settings: WordSettings,
        rule: TrimRule | None,
        old: Vocabulary | None,
        keep_rare: bool,
    ) -> None:
        carried, given = None if old is None else self._rare, self._given_words
        if carried is not None:
            seen = Vocabulary(seen.table, seen.counts + words.counts_in(carried, seen))
        least = words.least_count(seen, settings)
        if given is None:
            chosen = words.frequent_words(seen, least, settings, rule or self._trim_rule)
        else:
            chosen = Vocabulary(given.table, words.counts_in(seen, given))
        if old is not None:
            chosen = words.extended(old, seen, chosen)
        if len(chosen) < 2:
            raise words.too_few_words(seen, settings, len(chosen))
        rare = words.left_out(seen, chosen, carried) if keep_rare else None
        self._set_words(chosen, settings, old)
        if old is None:
            self.wv.tokenize = None
        self._rare, self.effective_min_count = rare, least

    def _set_words(self, words: Vocabulary, settings: WordSettings, old: Vocabulary | None) -> None:
        super()._set_words(words, settings, old)
        self._given_words = self._trim_rule = self._read = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_read": None}


def one_source(iterable: Source | None, file: Path | None) -> Source:
    if iterable is not None and file is not None:
        raise TypeError("give the corpus once: not both as an iterable and as corpus_file")
    source = file if iterable is None else iterable
    if source is None:
        raise TypeError("a corpus is needed: a path, texts or token lists")
    return source
