"""N-gram language models."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, Self, TypeVar

from fastembed.counts.ngram.arpa_in import read_arpa
from fastembed.counts.ngram.arpa_out import check_exportable, is_arpa, write_arpa
from fastembed.counts.ngram.estimating import estimate
from fastembed.counts.ngram.levels import stored_trie, trie_state
from fastembed.counts.ngram.room import shedding
from fastembed.counts.ngram.settings import SMOOTHINGS, Settings
from fastembed.models.ngram_queries import NgramQueries
from fastembed.runtime.checks import one_of, optional_whole, whole
from fastembed.runtime.progress import progress_bar
from fastembed.runtime.resources import worker_count
from fastembed.storage.model_file import State
from fastembed.storage.paths import Path, name_of
from fastembed.storage.saved import Saved
from fastembed.text.corpus import as_corpus
from fastembed.text.sources import Source
from fastembed.text.tokenizers import Tokenize, check_tokenize, tokenizer_name

T = TypeVar("T")


def ngrams(tokens: Iterable[T], n: int) -> list[tuple[T, ...]]:
    """Every run of `n` consecutive tokens, in order."""
    n = whole("n", n, 1)
    if isinstance(tokens, str):
        raise TypeError("ngrams takes tokens, not a str: pass text.split(), or list(text)")
    held = list(tokens)
    shifted = (islice(held, start, None) for start in range(n if n <= len(held) else 0))
    return list(zip(*shifted, strict=False))


class NgramModel(NgramQueries, Saved):
    """A language model that predicts each word from the few before it. Scores are log10.

    Methods that take text split it as the training text was split, or by their own `tokenize`.

    Args:
        corpus: a `Corpus`, or anything that makes one. Each document is a sentence.
        order: the length of the longest n-grams, up to 64.
        smoothing: "kneser-ney" (interpolated and modified), "mle" (maximum likelihood) or "add-k".
        prune: drop n-grams that occur this often or less. A count for each order from 1; the
            last also serves the orders above it.
        k: what "add-k" adds to every count; 1 unless given.
        max_memory: bytes, past which counts and the model go to temporary files; by default, half
            of what the process has left. The model is the same.
        workers: threads; by default, every usable core.
        seed: starts the random stream of `generate`. Training itself is exact.
        progress: whether to show a bar; by default, only to a person who is watching.
    """

    kind = "NgramModel"

    def __init__(
        self,
        corpus: Source,
        order: int = 3,
        smoothing: str = "kneser-ney",
        prune: int | Sequence[int] | None = None,
        *,
        k: float | None = None,
        max_memory: float | None = None,
        workers: int | None = None,
        seed: int | None = None,
        progress: bool | None = None,
    ) -> None:
        settings = Settings.checked(order, smoothing, prune, k, max_memory)
        threads, seed = worker_count(workers), optional_whole("seed", seed, 0)
        read = as_corpus(corpus, workers, progress)
        with progress_bar(progress, "estimating", 100, "%") as bar:
            trie = estimate(read, settings, threads, bar)
        self._hold(trie, smoothing, read.tokenize, workers, seed)

    def save_arpa(self, path: Path) -> None:
        """Write the text format of KenLM and SRILM, compressed as the name says."""
        check_exportable(self.smoothing)
        with shedding():
            write_arpa(self._trie, path, worker_count(self.workers))

    @classmethod
    def load_arpa(
        cls,
        path: Path,
        *,
        tokenize: Tokenize = "whitespace",
        encoding: str = "utf-8",
        errors: str = "strict",
        workers: int | None = None,
    ) -> Self:
        """Read an ARPA file, compressed or not. `tokenize` says how its text was split."""
        check_tokenize(tokenize)
        trie = read_arpa(path, encoding, errors, worker_count(workers))
        return cls.__new__(cls)._hold(trie, None, tokenize, workers, None)

    def save(self, path: Path) -> None:
        """Write one file. If that fails or is killed, an older file at `path` stays whole."""
        if is_arpa(path):
            raise ValueError(f"{name_of(path)} is named as an ARPA file: use save_arpa() for that")
        with shedding():
            super().save(path)

    def __repr__(self) -> str:
        return f"<NgramModel: order {self.order}, {sum(self.counts):,} n-grams>"

    def __reduce__(self) -> tuple[Any, ...]:
        """The compiled base class has no pickle of its own."""
        state = self._trie, self.smoothing, self.tokenize, self.workers, self._seed, self._random
        return type(self).__new__, (type(self),), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._hold(*state[:-1])._random = state[-1]

    def _summary(self) -> dict[str, object]:
        names = "order", "smoothing", "counts", "tokenize"
        return {name: getattr(self, name) for name in names}

    def _state(self) -> State:
        name = tokenizer_name(self.tokenize)
        own = {"smoothing": self.smoothing, "tokenize": name, "seed": self._seed}
        return trie_state(self._trie) | own

    @classmethod
    def _from_state(cls, state: State) -> Self:
        smoothing = one_of("smoothing", state["smoothing"], (None, *SMOOTHINGS))
        tokenize, seed = tokenizer_name(state["tokenize"]), state["seed"]
        return cls.__new__(cls)._hold(stored_trie(state), smoothing, tokenize, None, seed)
