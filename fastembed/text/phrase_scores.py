"""How a candidate phrase is scored."""

import inspect
from collections.abc import Callable
from functools import lru_cache

from fastembed._core.matcher import npmi_score, original_score
from fastembed.runtime.checks import one_of

Scorer = Callable[..., float]

REMEMBERED = 1 << 18  # scores of a user's function


def original_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: float,
    corpus_word_count: int,
) -> float:
    """(bigram_count - min_count) * len_vocab / (worda_count * wordb_count)."""
    return original_score(worda_count, wordb_count, bigram_count, len_vocab, min_count)


def npmi_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: float,
    corpus_word_count: int,
) -> float:
    """Normalized pointwise mutual information, from -1 to 1; minus infinity below `min_count`."""
    return npmi_score(worda_count, wordb_count, bigram_count, corpus_word_count, min_count)


SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}


def checked_scorer(scoring: str | Scorer) -> Scorer:
    if not callable(scoring):
        return SCORERS[one_of("scoring", scoring, SCORERS)]
    names = list(inspect.signature(original_scorer).parameters)
    try:
        inspect.signature(scoring).bind(**dict.fromkeys(names))
    except TypeError as error:
        raise ValueError(f"a scoring function is given {', '.join(names)}: {error}") from None
    return scoring


def scorer_name(scorer: object) -> str | None:
    """None for a user's own function."""
    return next((name for name, ours in SCORERS.items() if ours is scorer), None)


def of_counts(scorer: Scorer, **totals: float) -> Callable[[int, int, int], float]:
    """A user's scorer as a function of the three counts, few of whose combinations occur."""

    @lru_cache(REMEMBERED)
    def score(a: int, b: int, both: int) -> float:
        return scorer(worda_count=a, wordb_count=b, bigram_count=both, **totals)

    return score
