"""Choosing the words that a model learns."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from fastembed.text.corpus import Corpus
from fastembed.text.vocabulary import Key, Vocabulary, by_falling_count
from fastembed.training.settings import WordSettings

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2
BYTES_A_WORD = 64  # its spelling, its offset, two counts and its place in the index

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


def check_given(given: object, settings: WordSettings, rule: TrimRule | None) -> None:
    if not isinstance(given, Vocabulary):
        raise TypeError(f"vocabulary must be a Vocabulary, not {type(given).__name__}")
    if len(given) < 2:
        raise ValueError(f"training needs two words, but the vocabulary has {len(given)}")
    if rule or settings.max_vocab_size or settings.max_final_vocab:
        raise ValueError("vocabulary= fixes the words: drop trim_rule and the limits on its size")


def from_frequencies(frequencies: Mapping[Key, int]) -> Vocabulary:
    if not hasattr(frequencies, "items"):
        raise TypeError(f"word_freq must be a dict of counts, not {type(frequencies).__name__}")
    given = dict(frequencies.items())
    if not given:
        raise ValueError("word_freq is empty")
    counts = np.array(list(given.values()))
    if counts.dtype.kind == "f" and (np.abs(counts) < 2**63).all() and not (counts % 1).any():
        counts = counts.astype(np.int64)
    return Vocabulary(given, counts)


def least_count(seen: Vocabulary, settings: WordSettings) -> int:
    """As in gensim, under `max_final_vocab` words with equal counts stay or go together."""
    most = settings.max_final_vocab
    if most is None or most >= len(seen):
        return settings.min_count
    return max(settings.min_count, 1 - int(np.partition(-seen.counts, most)[most]))


def frequent_words(
    seen: Vocabulary, least: int, settings: WordSettings, rule: TrimRule | None
) -> Vocabulary:
    counts = seen.counts
    chosen = counts >= least
    if rule is not None:
        pairs = zip(seen.table.tolist(), counts.tolist(), strict=True)
        verdicts = np.array([rule(key, count, least) for key, count in pairs], object)
        chosen = (chosen | (verdicts == RULE_KEEP)) & (verdicts != RULE_DISCARD)
    ids = by_falling_count(counts, chosen)[: settings.max_vocab_size]
    ids = ids if settings.sorted_vocab else np.sort(ids)
    return Vocabulary(seen.table.take(ids), counts[ids])


def too_few_words(seen: Vocabulary, settings: WordSettings, found: int) -> ValueError:
    limits = f"min_count={settings.min_count}"
    if settings.max_final_vocab is not None:
        limits += f" and max_final_vocab={settings.max_final_vocab}"
    return ValueError(
        f"training needs two words, but with {limits} the vocabulary has {found}. The corpus has "
        f"{len(seen.table):,} distinct words, and the commonest occurs {seen.counts.max():,} "
        "times: lower min_count, or give more text"
    )


def counts_in(seen: Vocabulary, words: Vocabulary) -> NDArray[np.int64]:
    rows = words.table.find_all(seen.table)
    counts = np.zeros(len(words), np.int64)
    counts[rows[rows >= 0]] = seen.counts[rows >= 0]
    return counts


def extended(old: Vocabulary, seen: Vocabulary, admitted: Vocabulary) -> Vocabulary:
    """The old words in their rows, with those seen counted in, and then the new ones."""
    new = np.flatnonzero(old.table.find_all(admitted.table) < 0)
    counts = np.concatenate([old.counts + counts_in(seen, old), admitted.counts[new]])
    return Vocabulary(admitted.table.take(new, after=old.table), counts)


def left_out(seen: Vocabulary, chosen: Vocabulary, earlier: Vocabulary | None) -> Vocabulary:
    """The words seen but not chosen, and those left out earlier that were not seen now."""
    ids = np.flatnonzero(chosen.table.find_all(seen.table) < 0)
    keys, counts = seen.table.take(ids), seen.counts[ids]
    if earlier is not None:
        ids = np.flatnonzero(seen.table.find_all(earlier.table) < 0)
        keys, counts = earlier.table.take(ids, after=keys), np.append(counts, earlier.counts[ids])
    return Vocabulary(keys, counts)
