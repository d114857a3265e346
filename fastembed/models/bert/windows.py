"""Texts as tokens, and tokens as windows that fit the model."""

from itertools import pairwise
from typing import Any, NamedTuple

from tokenizers import normalizers

OVERLAP = 4  # neighbouring windows share at least a quarter of their tokens


class Window(NamedTuple):
    """One input of the model. Each token of a text is taken from the `own` part of one window."""

    ids: list[int]
    text: int
    own: slice
    segments: list[int] | None = None


class Splitter:
    """`limit` counts the special tokens too."""

    def __init__(self, tokenizer: Any, limit: int, lower_case: bool) -> None:
        self._tokenizer = backend = tokenizer.backend_tokenizer
        backend.no_truncation()
        backend.no_padding()
        if lower_case:
            then = [] if backend.normalizer is None else [backend.normalizer]
            backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), *then])
        self.limit, self.unknown = limit, tokenizer.unk_token_id
        places = backend.encode("a").sequence_ids
        self._before, self._after = places.index(0), places[::-1].index(0)
        if limit <= self._before + self._after:
            raise ValueError(f"its limit of {limit} tokens leaves no room for text")

    def ids(self, texts: list[str]) -> list[list[int]]:
        try:
            return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]
        except TypeError:
            _check(texts)
            raise

    def one(self, text: str, pair: str | None) -> tuple[Any, list[Window]]:
        """The tokenizer's `Encoding` of a text or a pair, and its windows."""
        _check([text] if pair is None else [text, pair])
        encoding = self._tokenizer.encode(text, pair)
        if pair is None:
            return encoding, self.windows(encoding.ids, 0)
        if len(encoding) > self.limit:
            raise ValueError(
                f"the pair has {len(encoding):,} tokens, and the model takes {self.limit:,}. "
                "Only a single text can be split into windows"
            )
        return encoding, [Window(encoding.ids, 0, slice(0, len(encoding)), encoding.type_ids)]

    def without_added(self, window: Window) -> Window:
        """The same input, which no longer owns its [CLS] and [SEP]."""
        start, end = max(window.own.start, self._before), len(window.ids) - self._after
        return window._replace(own=slice(start, min(window.own.stop, end)))

    def windows(self, ids: list[int], text: int) -> list[Window]:
        """Full windows, evenly spaced. Where two overlap, each owns the half nearer its middle."""
        if len(ids) <= self.limit:
            return [Window(ids, text, slice(0, len(ids)))]
        before, after = ids[: self._before], ids[len(ids) - self._after :]
        room, beyond = self.limit - len(before) - len(after), len(ids) - self.limit
        steps = -(-beyond // (room - room // OVERLAP))
        shifts = [beyond * step // steps for step in range(steps + 1)]
        cuts = [0, *(len(before) + (a + b + room) // 2 for a, b in pairwise(shifts)), len(ids)]
        return [
            Window(
                before + ids[len(before) + shift : len(before) + shift + room] + after,
                text,
                slice(start - shift, end - shift),
            )
            for shift, (start, end) in zip(shifts, pairwise(cuts), strict=True)
        ]


def _check(texts: list[str]) -> None:
    """The tokenizer's own errors name no cause."""
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"expected one text as a str, not a {type(text).__name__}")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            near = text[max(0, error.start - 20) : error.end + 20]
            raise ValueError(f"{near!a} has a lone surrogate, which is not text") from None
