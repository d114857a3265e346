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

    A character that `stands_alone` folds the same in any company, and is mostly swapped by compiled
    code. `fold` sees the words that hold any other, on lines that it must keep apart. ASCII is
    left to the splitter, which lower-cases it if `lower_ascii`.
    """

    def __init__(
        self,
        fold: Callable[[str], str],
        is_in_token: Callable[[str], bool],
        lower_ascii: bool,
        stands_alone: Callable[[str], bool] = lambda character: True,
    ) -> None:
        self._fold, self._is_in_token, self._stands_alone = fold, is_in_token, stands_alone
        self.lower_ascii = lower_ascii
        self.in_token = np.zeros(CODE_POINTS, np.uint8)
        self.in_token[:128] = [is_in_token(chr(code)) for code in range(128)]
        self._folder = Folder(self._rewrite, self._meet)

    def _meet(self, code: int) -> bytes | None:
        """Testing all of Unicode at the start would take half a second."""
        character = chr(code)
        self.in_token[code] = self._is_in_token(character)
        if character == "Σ" or not self._stands_alone(character):  # Σ may be a word's last letter
            return None
        folded = self._fold(character)
        if folded != character:
            if len(folded) != 1 or len(to_utf8(folded)) != len(to_utf8(character)):
                return None
            self.in_token[ord(folded)] = self._is_in_token(folded)
        return to_utf8(folded)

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


def _joins_nothing(character: str) -> bool:
    """Only marks, Hangul jamo and a few historic letters join what precedes them."""
    joins = unicodedata.category(character) in ("Mn", "Mc") or "\u1100" <= character <= "\u11ff"
    return not joins and character <= "\uffff"


TOKENIZERS: dict[str, Callable[[], Tokenizer]] = {
    "whitespace": cache(Tokenizer),
    "words": cache(
        partial(FoldingTokenizer, _compose_and_lower, _is_in_word, True, _joins_nothing)
    ),
}


def check_tokenize(tokenize: object) -> None:
    if not callable(tokenize) and tokenize not in tuple(TOKENIZERS):
        names = ", ".join(map(repr, TOKENIZERS))
        raise ValueError(f"tokenize must be {names} or a function, not {tokenize!r}")


def tokenizer_name(tokenize: object) -> str | None:
    """What a model file keeps of a tokenizer: a function cannot be stored."""
    return tokenize if isinstance(tokenize, str) and tokenize in TOKENIZERS else None
