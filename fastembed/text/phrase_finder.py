"""Applying phrases: what `Phrases` and its frozen form share."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastembed._core.candidates import Joining
from fastembed._core.matcher import SPAN, Matcher, Matching
from fastembed.runtime.checks import flag, positive, real
from fastembed.runtime.progress import Progress, progress_bar
from fastembed.runtime.resources import worker_count
from fastembed.storage.model_file import State
from fastembed.storage.offsets import running_total
from fastembed.storage.saved import Saved
from fastembed.storage.spool import Spool
from fastembed.text.corpus import Corpus, Deferred, as_corpus
from fastembed.text.phrase_scores import Scorer, checked_scorer, scorer_name
from fastembed.text.reading import Encoded, encode
from fastembed.text.sentences import Sentences
from fastembed.text.sources import Feed, Source, is_stream
from fastembed.text.tokenizers import Tokenize, tokenizer_name


def _delimiter(delimiter: object) -> str:
    if not isinstance(delimiter, str):
        raise TypeError(f"delimiter must be a str, not {delimiter!r}")
    return str(delimiter)


def _connectors(words: Any) -> frozenset[str]:
    if isinstance(words, Iterable) and not isinstance(words, str):
        words = frozenset(words)
        if all(isinstance(word, str) for word in words):
            return frozenset(words)
    raise TypeError(f"connector_words must be a set of str, not {words!r:.60}")


def _min_count(count: object) -> float:
    number = positive("min_count", count)
    return int(number) if number.is_integer() else number


CHECKS: dict[str, Callable[[Any], object]] = {
    "min_count": _min_count,
    "threshold": lambda value: real("threshold", value),
    "delimiter": _delimiter,
    "connector_words": _connectors,
    "scoring": lambda value: value if value is None else checked_scorer(value),
    "workers": lambda value: None if value is None else worker_count(value),
    "progress": lambda value: None if value is None else flag("progress", value),
}


class Joined(NamedTuple):
    corpus: Corpus
    positions: NDArray[np.int64]
    """Where each phrase stands among the tokens of `corpus`."""
    scores: NDArray[np.float64]


class PhraseFinder(Saved):
    min_count: float
    threshold: float
    delimiter: str
    connector_words: frozenset[str]
    scoring: Scorer
    tokenize: Tokenize | None = "whitespace"
    """How raw text is split: as the first text was."""
    workers: int | None = None
    progress: bool | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        """A setting is checked when it is assigned, and applies from the next call."""
        super().__setattr__(name, CHECKS[name](value) if name in CHECKS else value)
        vars(self).pop("_matcher", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_matcher"}

    @abstractmethod
    def _current(self) -> Matcher: ...

    def __getitem__(self, sentence: Any) -> Any:
        """For a list of tokens, the list with its phrases joined; for many of them, a `Corpus`."""
        if type(sentence) is list and sentence and type(sentence[0]) is str:
            return self._current().sentence(sentence, False)
        _refuse_text(sentence)
        whole = isinstance(sentence, Corpus | Deferred | Sentences | os.PathLike)
        if whole or is_stream(sentence):
            return self._join(sentence).corpus
        items = iter(sentence)
        first = tuple(islice(items, 1))
        if not first or isinstance(first[0], str):
            return self._current().sentence([*first, *items], False)
        return self._join(chain(first, items)).corpus

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each token of `self[sentence]`, with its score if it is a phrase."""
        _refuse_text(sentence)
        return iter(self._current().sentence(list(sentence), True))

    def score_candidate(
        self, word_a: str, word_b: str, in_between: Iterable[str]
    ) -> tuple[str, float] | tuple[None, None]:
        """The phrase of two words and the connectors between them, with its score, if it passes."""
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        score = self._current().candidate(word_a, word_b, phrase)
        return (None, None) if score is None else (phrase, score)

    def find_phrases(self, sentences: Source) -> dict[str, float]:
        """The phrases that occur in a corpus, in order of appearance, with their scores."""
        _refuse_text(sentences)
        corpus, positions, scores = self._join(sentences)
        found = dict(zip(corpus.encoded.ids[positions].tolist(), scores.tolist(), strict=True))
        phrases: list[Any] = corpus.table.tolist(list(found))
        return dict(zip(phrases, found.values(), strict=True))

    def _join(self, source: Source) -> Joined:
        corpus = as_corpus(source, self.workers, self.progress, self.tokenize)
        threads = worker_count(self.workers)
        matching = Matching(self._current(), corpus.encoded, threads)
        bar = progress_bar(self.progress, "joining phrases", corpus.n_tokens, "words")
        with Spool(np.int64) as found, bar as progress:
            while matching.advance():
                found.append(matching.phrases().view(np.int64))
                progress.reach(matching.end)
            spans = found.finish().view(SPAN)
        lasts, offsets = np.ascontiguousarray(spans["last"]), corpus.encoded.offsets
        feed = Feed(Joining(matching, spans).pieces(lasts), None, None)
        keys, ids, _ = encode(feed, threads, Progress())
        removed = running_total(lasts - spans["first"])
        offsets = offsets - removed[np.searchsorted(lasts, offsets)]
        # No tokenizer alone gives these tokens, so a model of them must not split raw text.
        joined = Corpus.from_encoded(Encoded(keys, ids, offsets), None, self.workers)
        return Joined(joined, spans["first"] - removed[:-1], spans["score"])

    def _settings(self) -> State:
        return {
            "min_count": self.min_count,
            "threshold": self.threshold,
            "delimiter": self.delimiter,
            "connector_words": sorted(self.connector_words),
            "scoring": scorer_name(self.scoring),
            "tokenize": tokenizer_name(self.tokenize),
        }

    def _adopt(self, settings: State) -> None:
        for name in ("min_count", "threshold", "delimiter", "connector_words", "scoring"):
            setattr(self, name, settings[name])


def _refuse_text(source: object) -> None:
    if isinstance(source, str | bytes):
        raise TypeError(
            "phrases apply to tokens, not to one str: split a text first, and wrap a file name "
            "in Corpus"
        )
