"""Which arguments a vectorizer takes. scikit-learn's own checks are private."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from numbers import Real
from typing import Any

from fastembed.counts.grams import document_limit
from fastembed.models.analysis import DEFAULT_PATTERN
from fastembed.runtime.checks import flag, one_of, optional_whole

NAMES: dict[str, tuple[str, ...]] = {
    "input": ("content", "filename", "file"),
    "decode_error": ("strict", "ignore", "replace"),
    "strip_accents": ("ascii", "unicode"),
    "analyzer": ("word", "char", "char_wb"),
    "stop_words": ("english",),
}
KINDS: dict[str, tuple[Any, str]] = {
    "input": (str, "a str"),
    "encoding": (str, "a str"),
    "decode_error": (str, "a str"),
    "strip_accents": ((str, Callable, type(None)), "a name, a function or None"),
    "preprocessor": ((Callable, type(None)), "a function or None"),
    "tokenizer": ((Callable, type(None)), "a function or None"),
    "analyzer": ((str, Callable), "a name or a function"),
    "stop_words": (str | list | tuple | Set | None, "'english', a list or None"),
    "token_pattern": (str | None, "a str or None"),
    "ngram_range": (tuple | list, "a pair of numbers"),
}


def check_arguments(model: Any) -> None:
    """Refuses an argument of a wrong type or value."""
    for name, (kind, expected) in KINDS.items():
        if not isinstance(value := getattr(model, name), kind):
            raise TypeError(f"{name} must be {expected}, not {value!r:.60}")
        if isinstance(value, str) and name in NAMES:
            one_of(name, value, NAMES[name])
    for name in ("lowercase", "binary"):
        flag(name, getattr(model, name))
    for name in ("min_df", "max_df"):
        document_limit(name, getattr(model, name))
    optional_whole("max_features", model.max_features, 1)
    span = model.ngram_range
    if len(span) != 2 or not all(isinstance(n, Real) for n in span) or span[0] > span[1]:
        raise ValueError(f"ngram_range must be two numbers, the lower first, not {span!r:.60}")


def warn_of_unused(model: Any) -> None:
    """Of each argument that another leaves without effect."""
    own_pattern = model.token_pattern not in (None, DEFAULT_PATTERN)
    given = {
        "token_pattern": own_pattern,
        "tokenizer": model.tokenizer is not None,
        "stop_words": model.stop_words is not None,
        "preprocessor": model.preprocessor is not None,
        "ngram_range": tuple(model.ngram_range) != (1, 1),
    }
    if callable(model.analyzer):
        cause, unused = "'analyzer' is a function", [*given]
    elif model.analyzer != "word":
        cause, unused = "'analyzer' is not 'word'", ["token_pattern", "tokenizer", "stop_words"]
    else:
        cause, unused = "'tokenizer' is given", ["token_pattern"] * given["tokenizer"]
    for name in filter(given.__getitem__, unused):
        # Begins as scikit-learn's does, so that users' filters still match.
        warnings.warn(f"The parameter {name!r} will not be used since {cause}", stacklevel=5)


def given_columns(vocabulary: Any) -> dict[Any, int]:
    """The column of each term of `vocabulary=`. A set has no order, so it is sorted."""
    if isinstance(vocabulary, str) or not isinstance(vocabulary, Iterable):
        raise TypeError(f"vocabulary must be a list of terms or a dict, not {vocabulary!r:.60}")
    if isinstance(vocabulary, Mapping):
        columns = dict(vocabulary)
    else:
        terms = sorted(vocabulary) if isinstance(vocabulary, set | frozenset) else list(vocabulary)
        columns = dict(zip(terms, range(len(terms)), strict=True))
        if len(columns) < len(terms):
            raise ValueError(
                f"Duplicate term in vocabulary: {Counter(terms).most_common(1)[0][0]!r}"
            )
    if not columns:
        raise ValueError("empty vocabulary passed to fit")
    return columns
