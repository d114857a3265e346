"""The tokenizer that gensim's tutorials use."""

import unicodedata

from fastembed._core.alphabetic import alphabetic_words


class _Unaccented(dict[int, int | None]):
    """A table for `str.translate` that drops non-spacing marks, filled as characters are met."""

    def __missing__(self, code: int) -> int | None:
        self[code] = None if unicodedata.category(chr(code)) == "Mn" else code
        return self[code]


_UNACCENTED = _Unaccented()


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """The lower-cased alphabetic words of a text, exactly as gensim splits them.

    Combining marks end a word here, which breaks up Hindi or Thai: for those, use
    `Corpus(..., tokenize="words")`.

    Args:
        doc: a text. Bytes are read as UTF-8, and those that do not decode are dropped.
        deacc: whether to remove accents.
        min_len: shorter words are dropped.
        max_len: longer words are dropped.
    """
    if isinstance(doc, bytes | bytearray):
        doc = doc.decode("utf-8", "ignore")
    elif not isinstance(doc, str):
        raise TypeError(f"simple_preprocess takes one text, not {type(doc).__name__}: {doc!r:.60}")
    text = doc.lower()
    if deacc and not text.isascii():
        bare = unicodedata.normalize("NFD", text).translate(_UNACCENTED)
        text = unicodedata.normalize("NFC", bare)
    return alphabetic_words(text, min_len, max_len)
