"""The word that follows a context: its probability, the likeliest ones, and samples."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastembed._core.ngram_next import Context, value_after
from fastembed._core.ngram_trie import START, Trie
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
        return context if type(context) is list else tokens_of(context)
    if tokenize == "whitespace" and not context.startswith(MARKERS[START]):
        return context.split()  # type: ignore[return-value]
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
        self._trie = trie

    def _seen(self, context: list[Key]) -> Context:
        found = Context(self._trie, context)
        if not found.seen:
            raise ValueError(
                f"the context {context[-found.length :]} was never seen before a word, so maximum "
                "likelihood cannot say what follows it. Use smoothing='kneser-ney' or 'add-k'"
            )
        return found

    def probability(self, word: Key, context: list[Key]) -> float:
        value = value_after(self._trie, context, word)
        if self._trie.unseen is not None:
            self._seen(context)
        return 0.0 if value is None else _power(value)

    def likeliest(self, context: list[Key], count: int | None) -> list[tuple[Key, float]]:
        keys = self._trie.keys
        found = self._seen(context)
        best = found.likeliest(self._ranked, min(count or len(keys), len(keys)))
        return [(keys[word], _power(value)) for word, value in best]

    def sample(self, context: list[Key], most: int, seed: int) -> list[Key]:
        context = [MARKERS[START], *context]
        found = self._seen(context)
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
    if not -math.inf < value < 308:
        raise unsound(np.nan, "a word")
    return float(10.0**value)
