"""The regular expressions that the compiled splitter can stand in for: runs of one class."""

import re
from collections.abc import Callable
from functools import lru_cache

from fastembed.text.tokenizers import FoldingTokenizer, Tokenizer

Fold = Callable[[str], str]

RUNS = re.compile(
    r"""(?:\(\?u\))? (?P<edge>(?:\\b)?)
    (?P<one>\\[wSd] | \[\^?(?:[^\\\[\]^]|\\.)+\]) (?P<more>(?P=one)*)
    (?:\+ | \{(?P<least>[1-9][0-9]{0,3}),\}) (?P=edge)""",
    re.VERBOSE,
)
BREAKS = " \t\n\v\f\r"  # where the reader may cut a text


class _LowerFirst(FoldingTokenizer):
    """For a fold that can bring capitals in after lower-casing, as ™ becomes TM."""

    def prepare(self, block: bytes) -> bytes:
        return super().prepare(block.lower())


@lru_cache(maxsize=32)
def compile_pattern(pattern: str, lower: bool, strip: Fold | None) -> tuple[Tokenizer, int] | None:
    """A tokenizer and the fewest characters in a token; None if the pattern is of another shape.

    The text is lower-cased, and then put through `strip`, which must treat each character alone.
    """
    parts = RUNS.fullmatch(pattern)
    if parts is None or (parts["edge"] and parts["one"] != r"\w"):
        return None
    matches = re.compile(parts["one"]).match
    if any(map(matches, BREAKS)):
        return None

    def fold(text: str) -> str:
        text = text.lower() if lower else text
        return text if strip is None else strip(text)

    kind = _LowerFirst if lower and strip else FoldingTokenizer
    tokenizer = kind(fold, lambda c: bool(matches(c)), lower and not strip)
    return tokenizer, len(parts["more"]) // len(parts["one"]) + int(parts["least"] or 1)
