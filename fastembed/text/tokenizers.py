"""The named tokenizers, as tables for the compiled splitter. Their Unicode rules are Python's."""

import sys
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, partial

import numpy as np

from fastembed._core.split import Folder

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

    `fold` sees only words that hold a character that is neither ASCII nor `is_plain`, on lines
    that it must keep apart. ASCII is left to the splitter, which lower-cases it if `lower_ascii`.
    """

    def __init__(
        self,
        fold: Callable[[str], str],
        is_in_token: Callable[[str], bool],
        lower_ascii: bool,
        is_plain: Callable[[str], bool] = lambda character: False,
    ) -> None:
        self._fold, self._is_in_token, self._is_plain = fold, is_in_token, is_plain
        self.lower_ascii = lower_ascii
        self.in_token = np.zeros(CODE_POINTS, np.uint8)
        self.in_token[:128] = [is_in_token(chr(code)) for code in range(128)]
        self._folder = Folder(self._rewrite, self._meet)

    def _meet(self, code: int) -> bool:
        """Testing all of Unicode at the start would take half a second."""
        self.in_token[code] = self._is_in_token(chr(code))
        return not self._is_plain(chr(code))

    def _rewrite(self, runs: bytes) -> bytes:
        return to_utf8(self._fold(runs.decode("utf-8", "surrogatepass")))

    def prepare(self, block: bytes) -> bytes:
        return self._folder.fold(block)


def to_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _compose_and_lower(text: str) -> str:
    # By lines, because one combining mark takes a whole string off the quick check for NFC.
    return "\n".join(map(partial(unicodedata.normalize, "NFC"), text.split("\n"))).lower()


def _is_in_word(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character).startswith("M")


def _is_composed_and_lower(character: str) -> bool:
    """In any company. Only marks, Hangul jamo and a few historic letters join what precedes."""
    joins = unicodedata.category(character) in ("Mn", "Mc") or "\u1100" <= character <= "\u11ff"
    return not joins and character <= "\uffff" and _compose_and_lower(character) == character


TOKENIZERS: dict[str, Callable[[], Tokenizer]] = {
    "whitespace": cache(Tokenizer),
    "words": cache(
        partial(FoldingTokenizer, _compose_and_lower, _is_in_word, True, _is_composed_and_lower)
    ),
}


def check_tokenize(tokenize: Tokenize) -> None:
    if not callable(tokenize) and tokenize not in tuple(TOKENIZERS):
        names = ", ".join(map(repr, TOKENIZERS))
        raise ValueError(f"tokenize must be {names} or a function, not {tokenize!r}")


def tokenizer_name(tokenize: object) -> str | None:
    """What a model file keeps of a tokenizer: a function cannot be stored."""
    return tokenize if isinstance(tokenize, str) and tokenize in TOKENIZERS else None
