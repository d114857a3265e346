"""The word that follows a context: its probability, the likeliest ones, and samples."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastembed._core.ngram_next import Context
from fastembed._core.ngram_score import last_value
from fastembed._core.ngram_trie import START, UNKNOWN, Trie
from fastembed._core.sampling import alias_table
from fastembed.counts.ngram.scoring import required, unsound
from fastembed.counts.ngram.settings import MARKERS
from fastembed.text.corpus import Corpus
from fastembed.text.documents import tokens_of
from fastembed.text.tokenizers import Tokenize
from fastembed.text.vocabulary import Key

Text = str | Iterable[Key]


def tokens_in(context: Text, tokenize: Tokenize | None) -> list[Key]:
    """A text may open with <s>, which no tokenizer is allowed to take apart."""
    if not isinstance(context, str):
        return tokens_of(context)
    start: list[Key] = [MARKERS[START]] if context.startswith(MARKERS[START]) else []
    text, tokenize = context.removeprefix(MARKERS[START]), required(tokenize)
    if tokenize == "whitespace":
        return [*start, *text.split()]
    # With a second text, a corpus does not take the first for the name of a file.
    return start + Corpus([text, ""], tokenize=tokenize, workers=1, progress=False)[0]


def token_for(word: Key, tokenize: Tokenize | None) -> Key:
    """What a named tokenizer makes of a word."""
    if not (isinstance(word, str) and isinstance(tokenize, str)):
        return word
    first, *others = tokens_in(word, tokenize) or [word]
    if others:
        raise ValueError(f"{word!r} is {1 + len(others)} tokens, not one: use score() for a text")
    return first


class Following:
    def __init__(self, trie: Trie) -> None:
        self._trie, self._history = trie, len(trie.levels) - 1

    def _id(self, word: Key) -> int:
        if isinstance(word, bool) or not isinstance(word, str | int | np.integer):
            raise TypeError(f"a word must be a str or an int, not {type(word).__name__}: {word!r}")
        return max(self._trie.keys.find(word), UNKNOWN)

    def _ids(self, context: list[Key]) -> list[int]:
        """As much of it as counts: nothing before <s> does."""
        ids = list(map(self._id, context[max(0, len(context) - self._history) :]))
        while START in ids[1:]:
            del ids[0]
        return ids

    def _seen(self, ids: list[int], context: list[Key]) -> Context:
        found = Context(self._trie, ids)
        if not found.seen:
            raise ValueError(
                f"the context {context[-len(ids) :]} was never seen before a word, so maximum "
                "likelihood cannot say what follows it. Use smoothing='kneser-ney' or 'add-k'"
            )
        return found

    def probability(self, word: Key, context: list[Key]) -> float:
        ids, last = self._ids(context), self._id(word)
        if self._trie.unseen is not None:
            self._seen(ids, context)
        return 0.0 if last == START else _power(last_value(self._trie, [*ids, last]))

    def likeliest(self, context: list[Key], count: int | None) -> list[tuple[Key, float]]:
        keys = self._trie.keys
        found = self._seen(self._ids(context), context)
        best = found.likeliest(self._ranked, min(count or len(keys), len(keys)))
        return [(keys[word], _power(value)) for word, value in best]

    def sample(self, context: list[Key], most: int, seed: int) -> list[Key]:
        context = [MARKERS[START], *context]
        found = self._seen(self._ids(context), context)
        return self._trie.keys.tolist(found.sample(self._unigram_table, most, seed))

    @cached_property
    def _ranked(self) -> NDArray[np.int32]:
        return np.argsort(-self._trie.levels[0].probabilities, kind="stable").astype(np.int32)

    @cached_property
    def _unigram_table(self) -> NDArray[np.uint32]:
        values = self._trie.levels[0].probabilities
        if not (values <= 0).all():
            raise unsound(np.nan, "a word")
        weights = 10 ** np.maximum(values.astype(np.float64), -300)
        weights[START] = 0
        return alias_table(weights)


def _power(value: float) -> float:
    if not -np.inf < value < 308:
        raise unsound(np.nan, "a word")
    return float(10.0**value)
