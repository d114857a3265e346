"""Phrases such as new_york, found from how often words stand together."""

import logging
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from fastembed._core.candidates import Counting
from fastembed._core.keys import KeyTable
from fastembed._core.ledger import Ledger
from fastembed._core.matcher import Matcher
from fastembed.runtime.checks import all_finite, flag, positive, real, whole
from fastembed.runtime.progress import progress_bar
from fastembed.runtime.resources import worker_count
from fastembed.storage.model_file import State, Stored, write_model
from fastembed.storage.paths import Path
from fastembed.storage.saved import keys_state, stored_array, stored_keys
from fastembed.text.corpus import as_corpus
from fastembed.text.phrase_finder import PhraseFinder
from fastembed.text.phrase_scores import Scorer, checked_scorer, of_counts, scorer_name
from fastembed.text.phrase_tables import Counts, Scores, count_phrases, pruned
from fastembed.text.sources import Source
from fastembed.text.tokenizers import tokenizer_name

logger = logging.getLogger(__name__)

ENGLISH_CONNECTOR_WORDS = frozenset({
    "a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with",
    "without",
})  # fmt: skip


class _EitherForm(PhraseFinder):
    @classmethod
    def _from_stored(cls, path: Path, stored: Stored) -> Any:
        """As in gensim, either class opens the files of both."""
        for form in (Phrases, FrozenPhrases):
            if stored.kind == form.kind != cls.kind:
                return form._from_stored(path, stored)
        return super()._from_stored(path, stored)


class Phrases(_EitherForm):
    """Counts words and pairs of them; `phrases[tokens]` joins the pairs that score high enough.

    Args:
        sentences: a `Corpus`, or anything that one is made from: a path, texts or token lists.
        min_count: rarer pairs are not phrases.
        threshold: a phrase scores above this. It is positive, or from -1 to 1 for "npmi".
        max_vocab_size: when more words and pairs than this are counted, the rarest are dropped.
        delimiter: what joins the words of a phrase.
        progress_per: has no effect.
        scoring: "default", "npmi", or a function with the arguments of `original_scorer`.
        connector_words: words such as "of", which may stand inside a phrase but not at its ends.
        workers: threads; by default, every usable core.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "Phrases"
    # How many words and pairs were too rare to be saved, and the count that they lay below.
    _left_out, _floor = 0, 0.0

    def __init__(
        self,
        sentences: Source | None = None,
        min_count: float = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
        *,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        if scoring == "default":
            positive("threshold", threshold)
        elif scoring == "npmi":
            real("threshold, with npmi scoring,", threshold, -1, 1)
        scoring = checked_scorer(scoring)
        self._adopt(locals())
        self.workers, self.progress = workers, progress
        self.max_vocab_size = whole("max_vocab_size", max_vocab_size, 1)
        self.corpus_word_count = 0
        self._counts = Ledger()
        if sentences is not None:
            self.add_vocab(sentences)

    @property
    def vocab(self) -> Mapping[str, int]:
        """The count of each word and candidate phrase; read-only."""
        return Counts(lambda: self._counts)

    def add_vocab(self, sentences: Source) -> None:
        """Count more text."""
        self._check_whole("count more text")
        most = whole("max_vocab_size", self.max_vocab_size, 1)
        corpus = as_corpus(sentences, self.workers, self.progress, self.tokenize)
        connectors, threads = KeyTable(self.connector_words), worker_count(self.workers)
        counting = Counting(corpus.encoded, connectors, self.delimiter, threads)
        with progress_bar(self.progress, "counting phrases", corpus.n_tokens, "words") as bar:
            counts = count_phrases(corpus, counting, most, bar)
        # One statement, so that Ctrl-C does not fall between the counts and their total.
        total = self.corpus_word_count + corpus.n_tokens
        self.tokenize = self.tokenize if self.corpus_word_count else corpus.tokenize
        vars(self).update(_counts=self._counts.plus(counts), corpus_word_count=total)
        self._counts = pruned(self._counts, most)
        logger.info("counted %s into %s", corpus, self)

    def export_phrases(self) -> dict[str, float]:
        """Every counted phrase that passes the threshold, with its score, highest first."""
        if not self.delimiter:
            raise ValueError(
                "with an empty delimiter, a phrase cannot be split into its words again: use "
                "find_phrases(), or this model without freezing it"
            )
        return dict(sorted(self._matcher.export().items(), key=lambda item: (-item[1], item[0])))

    def freeze(self) -> "FrozenPhrases":
        """A far smaller model, which has only the phrases and cannot count more text."""
        return FrozenPhrases(self)

    @cached_property
    def _matcher(self) -> Matcher:
        least, total = self.min_count, self.corpus_word_count
        if least < self._floor or self._scores_rare_pairs():
            self._check_whole("score rare pairs, as these settings would")
        scoring = scorer_name(self.scoring) or of_counts(
            self.scoring, len_vocab=self._distinct, min_count=least, corpus_word_count=total
        )
        joining = KeyTable(self.connector_words), self.delimiter
        return Matcher(
            self._counts, *joining, self.threshold, scoring, least, total, self._distinct
        )

    @property
    def _distinct(self) -> int:
        return len(self._counts) + self._left_out

    def _scores_rare_pairs(self) -> bool:
        name = scorer_name(self.scoring)
        return name is None or (name == "default" and self.threshold < 0)

    def _check_whole(self, purpose: str) -> None:
        if self._left_out:
            raise ValueError(
                f"this model was saved without its counts below {self._floor:g}, so it cannot "
                f"{purpose}: count the text again, and use save(path, keep_rare=True)"
            )

    def save(self, path: Path, *, keep_rare: bool = False) -> None:
        """Write one file. If that fails or is killed, an older file at `path` stays whole.

        Args:
            path: a file or URL.
            keep_rare: also write the words and pairs below `min_count`. The same phrases are
                found without them, but `add_vocab` and a lower `min_count` need them.
        """
        write_model(path, self.kind, self._state(keep_rare=flag("keep_rare", keep_rare)))

    def _current(self) -> Matcher:
        return self._matcher

    def __repr__(self) -> str:
        return (
            f"Phrases<{self._distinct} vocab, min_count={self.min_count}, "
            f"threshold={self.threshold}, max_vocab_size={self.max_vocab_size}>"
        )

    def _summary(self) -> dict[str, object]:
        return {"counted": self._distinct, "tokens": self.corpus_word_count, **self._settings()}

    def _state(self, keep_rare: bool = False) -> State:
        if scorer_name(self.scoring) is None:
            raise ValueError(
                "a model file holds no code, so it cannot hold this scoring function: save "
                "phrases.freeze(), or pickle the model"
            )
        counts, floor = self._counts, self._floor
        if not keep_rare:
            counts, floor = counts.at_least(self.min_count), max(floor, self.min_count)
            counts.take_parts(self._counts, self.delimiter)  # they are spelled in it anyway
        return {
            **self._settings(),
            "left_out": self._distinct - len(counts),
            "floor": floor,
            "max_vocab_size": self.max_vocab_size,
            "corpus_word_count": self.corpus_word_count,
            "keys": keys_state(counts.keys()),
            "counts": counts.values().astype(np.int64),
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model, keys = cls.__new__(cls), stored_keys(state["keys"])
        model._adopt(state | {"scoring": checked_scorer(state["scoring"])})
        model.max_vocab_size = whole("max_vocab_size", state["max_vocab_size"], 1)
        model.corpus_word_count = whole("corpus_word_count", state["corpus_word_count"], 0)
        model._counts = Ledger(keys, stored_array(state, "counts", np.int64, len(keys)))
        model._left_out = whole("left_out", state["left_out"], 0)
        model._floor = real("floor", state["floor"])
        model.tokenize = tokenizer_name(state["tokenize"])
        return model


class FrozenPhrases(_EitherForm):
    """The phrases that a `Phrases` model has found, without its counts.

    Args:
        phrases_model: the model to take them from.
    """

    kind = "FrozenPhrases"

    def __init__(self, phrases_model: Phrases) -> None:
        if not isinstance(phrases_model, Phrases):
            raise TypeError(f"a Phrases model is needed, not {type(phrases_model).__name__}")
        self._adopt(vars(phrases_model))
        self.workers, self.progress = phrases_model.workers, phrases_model.progress
        self.tokenize = phrases_model.tokenize
        self.phrasegrams = phrases_model.export_phrases()

    @property
    def phrasegrams(self) -> dict[str, float]:
        """The score of each phrase. Edit it to add or remove some."""
        return self._scores

    @phrasegrams.setter
    def phrasegrams(self, scores: Mapping[str, float]) -> None:
        self._scores = Scores(scores)

    def _current(self) -> Matcher:
        matcher: Matcher | None = vars(self).get("_matcher")
        if matcher is None or matcher.ledger is not self._scores.ledger:
            connectors = KeyTable(self.connector_words)
            matcher = Matcher(self._scores.ledger, connectors, self.delimiter, self.threshold)
            vars(self)["_matcher"] = matcher
        return matcher

    def __repr__(self) -> str:
        return (
            f"FrozenPhrases<{len(self._scores)} phrases, min_count={self.min_count}, "
            f"threshold={self.threshold}>"
        )

    def _summary(self) -> dict[str, object]:
        return {"phrases": len(self._scores), **self._settings()}

    def _state(self) -> State:
        # Users force a phrase with a score of infinity, which no file holds.
        scores = np.clip(list(self._scores.values()), -sys.float_info.max, sys.float_info.max)
        return {**self._settings(), "keys": keys_state(KeyTable(self._scores)), "scores": scores}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        model = cls.__new__(cls)
        model._adopt(state)
        model.tokenize = tokenizer_name(state["tokenize"])
        phrases: list[Any] = stored_keys(state["keys"]).tolist()
        scores = stored_array(state, "scores", np.float64, len(phrases))
        if not all_finite(scores):
            raise ValueError("a score is NaN or infinite")
        model.phrasegrams = dict(zip(phrases, scores.tolist(), strict=True))
        return model


Phraser = FrozenPhrases
