"""The named tokenizers, as tables for the compiled splitter. Their Unicode rules are Python's."""

import sys
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, partial

import numpy as np

from fastembed._core.split import rewrite_non_ascii

Tokenize = str | Callable[[str], Iterable[str]]

CODE_POINTS = sys.maxunicode + 1
LAST_SPACE = 0x3000


class Tokenizer:
    """Tokens are runs of the characters marked in `in_token`; this one is `str.split`."""

    lower_ascii = False

    def __init__(self) -> None:
        self.in_token = np.ones(CODE_POINTS, np.uint8)
        self.in_token[[code for code in range(LAST_SPACE + 1) if chr(code).isspace()]] = 0

    def prepare(self, block: bytes) -> bytes:
        """What the splitter is given in place of a block of UTF-8 that ends between tokens."""
        return block


class FoldingTokenizer(Tokenizer):
    """Folds text, and keeps runs of the characters that pass a test.

    `fold` sees only words that are not pure ASCII, on lines that it must keep apart. ASCII is left
    to the splitter, which lower-cases it if `lower_ascii`.
    """

    def __init__(
        self, fold: Callable[[str], str], is_in_token: Callable[[str], bool], lower_ascii: bool
    ) -> None:
        self._fold, self._is_in_token, self.lower_ascii = fold, is_in_token, lower_ascii
        self.in_token = np.zeros(CODE_POINTS, np.uint8)
        self._met = np.zeros(CODE_POINTS, np.bool_)
        self._meet(np.arange(128))

    def _meet(self, codes: np.ndarray) -> None:
        """Testing all of Unicode at the start would take half a second."""
        for code in np.unique(codes[~self._met[codes]]).tolist():
            self.in_token[code] = self._is_in_token(chr(code))
            self._met[code] = True

    def _rewrite(self, runs: bytes) -> bytes:
        text = self._fold(runs.decode("utf-8", "surrogatepass"))
        self._meet(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"))
        return to_utf8(text)

    def prepare(self, block: bytes) -> bytes:
        return rewrite_non_ascii(block, self._rewrite)


def to_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _compose_and_lower(text: str) -> str:
    # By lines, because one combining mark takes a whole string off the quick check for NFC.
    return "\n".join(map(partial(unicodedata.normalize, "NFC"), text.split("\n"))).lower()


def _is_in_word(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character).startswith("M")


TOKENIZERS: dict[str, Callable[[], Tokenizer]] = {
    "whitespace": cache(Tokenizer),
    "words": cache(partial(FoldingTokenizer, _compose_and_lower, _is_in_word, lower_ascii=True)),
}


def check_tokenize(tokenize: Tokenize) -> None:
    if not callable(tokenize) and tokenize not in tuple(TOKENIZERS):
        names = ", ".join(map(repr, TOKENIZERS))
        raise ValueError(f"tokenize must be {names} or a function, not {tokenize!r}")


def tokenizer_name(tokenize: object) -> str | None:
    """What a model file keeps of a tokenizer: a function cannot be stored."""
    return tokenize if isinstance(tokenize, str) and tokenize in TOKENIZERS else None
