"""Choosing the words that a model learns."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fastembed.text.corpus import Corpus
from fastembed.text.vocabulary import Key, Vocabulary, by_falling_count
from fastembed.training.settings import WordSettings

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2

TrimRule = Callable[[Key, int, int], int | None]


def check_rule(rule: object) -> None:
    if rule is not None and not callable(rule):
        raise TypeError(f"trim_rule must be a function of (word, count, min_count), not {rule!r}")


def check_has_text(corpus: Corpus) -> None:
    if not corpus.n_tokens:
        raise ValueError(
            "the corpus is empty: it has no tokens. (A generator or stream can be read only once; "
            "to use it again, wrap it in Corpus)"
        )


def frequent_words(corpus: Corpus, settings: WordSettings, rule: TrimRule | None) -> Vocabulary:
    counts, least = corpus.counts, settings.min_count
    if settings.max_final_vocab is not None and settings.max_final_vocab < len(counts):
        # As in gensim, words with equal counts stay or go together.
        least = max(
            least,
            1 - int(np.partition(-counts, settings.max_final_vocab)[settings.max_final_vocab]),
        )
    chosen = counts >= least
    if rule is not None:
        pairs = zip(corpus.table.tolist(), counts.tolist(), strict=True)
        verdicts = np.array([rule(key, count, least) for key, count in pairs], object)
        chosen = (chosen | (verdicts == RULE_KEEP)) & (verdicts != RULE_DISCARD)
    ids = by_falling_count(counts, chosen)[: settings.max_vocab_size]
    ids = ids if settings.sorted_vocab else np.sort(ids)
    return Vocabulary(corpus.table.take(ids), counts[ids])


def too_few_words(corpus: Corpus, settings: WordSettings, found: int) -> ValueError:
    limits = f"min_count={settings.min_count}"
    if settings.max_final_vocab is not None:
        limits += f" and max_final_vocab={settings.max_final_vocab}"
    return ValueError(
        f"training needs two words, but with {limits} the vocabulary has {found}. The corpus has "
        f"{len(corpus.table):,} distinct words, and the commonest occurs {corpus.counts.max():,} "
        "times: lower min_count, or give more text"
    )


def counts_in(corpus: Corpus, words: Vocabulary) -> NDArray[np.int64]:
    rows = corpus.rows_in(words.table)
    counts = np.zeros(len(words), np.int64)
    counts[rows[rows >= 0]] = corpus.counts[rows >= 0]
    return counts


def extended(old: Vocabulary, corpus: Corpus, admitted: Vocabulary) -> Vocabulary:
    """The old words in their rows, with the corpus counted in, and then the new ones."""
    new = np.flatnonzero(old.table.find_all(admitted.table) < 0)
    counts = np.concatenate([old.counts + counts_in(corpus, old), admitted.counts[new]])
    return Vocabulary(admitted.table.take(new, after=old.table), counts)
