"""N-gram language models."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, Literal, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from fastembed._core.ngram_trie import Level, Trie
from fastembed.counts.ngram import scoring
from fastembed.counts.ngram.arpa_in import read_arpa
from fastembed.counts.ngram.arpa_out import check_exportable, is_arpa, write_arpa
from fastembed.counts.ngram.counting import bracketed, count_orders
from fastembed.counts.ngram.estimating import estimate
from fastembed.counts.ngram.following import Following, Text, token_for, tokens_in
from fastembed.counts.ngram.scoring import LEAST, Options, Readers, Scores, Sentences
from fastembed.counts.ngram.settings import SMOOTHINGS, Settings
from fastembed.runtime.checks import flag, one_of, optional_whole, real, whole
from fastembed.runtime.progress import progress_bar
from fastembed.runtime.resources import worker_count
from fastembed.storage.model_file import State
from fastembed.storage.paths import Path, name_of
from fastembed.storage.saved import Saved, keys_state, stored_array, stored_keys
from fastembed.text.corpus import as_corpus
from fastembed.text.sources import Source
from fastembed.text.tokenizers import Tokenize, check_tokenize, tokenizer_name
from fastembed.text.vocabulary import Key

T = TypeVar("T")

LEVEL_TYPES = Level(np.int32, np.float32, np.float32, np.uint32)._asdict()  # type: ignore[arg-type]


def ngrams(tokens: Iterable[T], n: int) -> list[tuple[T, ...]]:
    """Every run of `n` consecutive tokens, in order."""
    n = whole("n", n, 1)
    if isinstance(tokens, str):
        raise TypeError("ngrams takes tokens, not a str: pass text.split(), or list(text)")
    held = list(tokens)
    shifted = (islice(held, start, None) for start in range(n if n <= len(held) else 0))
    return list(zip(*shifted, strict=False))


class NgramModel(Saved):
    """A language model that predicts each word from the few before it. Scores are log10.

    Methods that take text split it as the training text was split, or by their own `tokenize`.

    Args:
        corpus: a `Corpus`, or anything that makes one. Each document is a sentence.
        order: the length of the longest n-grams, up to 64.
        smoothing: "kneser-ney" (interpolated and modified), "mle" (maximum likelihood) or "add-k".
        prune: drop n-grams that occur this often or less. A count for each order from 1; the
            last also serves the orders above it.
        k: what "add-k" adds to every count; 1 unless given.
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
        workers: int | None = None,
        seed: int | None = None,
        progress: bool | None = None,
    ) -> None:
        settings = Settings.checked(order, smoothing, prune, k)
        threads, seed = worker_count(workers), optional_whole("seed", seed, 0)
        read = as_corpus(corpus, workers, progress)
        tokenize, (keys, text) = read.tokenize, bracketed(read, threads)
        orders = count_orders(text, len(keys), settings.order, threads)
        del read, text
        with progress_bar(progress, "counting", settings.order, "orders") as bar:
            trie = estimate(keys, orders, settings, threads, bar)
        self._hold(trie, smoothing, tokenize, workers, seed)

    def _hold(
        self,
        trie: Trie,
        smoothing: str | None,
        tokenize: Tokenize | None,
        workers: int | None,
        seed: int | None,
    ) -> Self:
        self._trie, self._readers, self._following = trie, Readers(trie), Following(trie)
        self._seed, self._random = seed, np.random.default_rng(seed)
        self.workers = workers
        self.smoothing = smoothing
        """None if the model came from an ARPA file."""
        self.tokenize = tokenize
        """How text is split; None if that is not known."""
        return self

    @property
    def order(self) -> int:
        return len(self._trie.levels)

    @property
    def counts(self) -> list[int]:
        """How many n-grams of each order the model holds, from 1."""
        return [len(level.probabilities) for level in self._trie.levels]

    @property
    def keys(self) -> list[Key]:
        """<unk>, <s>, </s>, and the words."""
        return self._trie.keys.tolist()

    def __contains__(self, word: object) -> bool:
        return self._trie.keys.find(word) > 0

    def probability(
        self, word: Key, context: Text = (), *, tokenize: Tokenize | None = None
    ) -> float:
        """The chance of one token after a text or tokens, which may begin with "<s>"."""
        tokenize = tokenize or self.tokenize
        if self._trie.keys.find(word) < 0:
            word = token_for(word, tokenize)
        return self._following.probability(word, tokens_in(context, tokenize))

    def predict(
        self, context: Text = (), topn: int | None = 10, *, tokenize: Tokenize | None = None
    ) -> list[tuple[Key, float]]:
        """The likeliest next tokens with their probabilities; for None, all that are possible."""
        tokens = tokens_in(context, tokenize or self.tokenize)
        return self._following.likeliest(tokens, optional_whole("topn", topn, 1))

    def generate(
        self,
        context: Text = (),
        max_length: int = 100,
        seed: int | None = None,
        *,
        tokenize: Tokenize | None = None,
    ) -> list[Key]:
        """The rest of a sentence that begins with `context`, drawn word by word."""
        tokens = tokens_in(context, tokenize or self.tokenize)
        random = self._random if seed is None else np.random.default_rng(whole("seed", seed, 0))
        most = whole("max_length", max_length, 0)
        return self._following.sample(tokens, most, int(random.integers(2**63)))

    def score(
        self,
        sentence: Text,
        bos: bool = True,
        eos: bool = True,
        *,
        tokenize: Tokenize | None = None,
    ) -> float:
        """The log10 probability of a text or of tokens: after <s> if `bos`, with </s> if `eos`."""
        tokenize = tokenize or self.tokenize
        if isinstance(sentence, str) and isinstance(tokenize, str):
            total = self._readers[tokenize].score(sentence, bos, eos)
        else:
            total = self._readers[None].score(scoring.framed(sentence, tokenize), bos, eos)
        if not LEAST < total < -LEAST:
            raise scoring.unsound(total, "the sentence")
        return total

    @overload
    def score_batch(
        self, sentences: Sentences, *ends: bool, per_token: Literal[False] = False, **options: Any
    ) -> NDArray[np.float64]: ...
    @overload
    def score_batch(
        self, sentences: Sentences, *ends: bool, per_token: Literal[True], **options: Any
    ) -> list[NDArray[np.float32]]: ...
    def score_batch(  # type: ignore[misc]
        self,
        sentences: Sentences,
        bos: bool = True,
        eos: bool = True,
        *,
        per_token: bool = False,
        tokenize: Tokenize | None = None,
    ) -> NDArray[np.float64] | list[NDArray[np.float32]]:
        """The `score` of each sentence; or with `per_token`, an array of its terms for each.

        Args:
            sentences: texts, token lists, a `Corpus`, a `pathlib.Path` or an open file.
        """
        switches = flag("bos", bos), flag("eos", eos), flag("per_token", per_token)
        scores = self._score_all(sentences, tokenize, *switches)
        totals = scoring.checked(scores.sentences["total"].copy())
        return scores.by_sentence() if per_token else totals

    def perplexity(
        self, corpus: Sentences, include_oov: bool = True, *, tokenize: Tokenize | None = None
    ) -> float:
        """Per token, with a </s> for each sentence. `corpus` is as for `score_batch`."""
        include_oov = flag("include_oov", include_oov)
        scores = self._score_all(corpus, tokenize, True, True, False).sentences
        total = scoring.checked(scores["total" if include_oov else "known"]).sum()
        left_out = 0 if include_oov else scores["unknown"].sum()
        return scoring.perplexity(total, scores["tokens"].sum() - left_out)

    def _score_all(
        self, sentences: Sentences, tokenize: Tokenize | None, bos: bool, eos: bool, per_token: bool
    ) -> Scores:
        options = Options(bos, eos, per_token, worker_count(self.workers))
        return scoring.score_all(self._readers, sentences, tokenize or self.tokenize, options)

    def save_arpa(self, path: Path) -> None:
        """Write the text format of KenLM and SRILM, compressed as the name says."""
        check_exportable(self.smoothing)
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
        super().save(path)

    def __repr__(self) -> str:
        return f"<NgramModel: order {self.order}, {sum(self.counts):,} n-grams>"

    def __getstate__(self) -> tuple[Any, ...]:
        return self._trie, self.smoothing, self.tokenize, self.workers, self._seed, self._random

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._hold(*state[:-1])._random = state[-1]

    def _summary(self) -> dict[str, object]:
        names = "order", "smoothing", "counts", "tokenize"
        return {name: getattr(self, name) for name in names}

    def _state(self) -> State:
        return {
            "keys": keys_state(self._trie.keys),
            "levels": {str(k): level._asdict() for k, level in enumerate(self._trie.levels)},
            "unseen": self._trie.unseen,
            "smoothing": self.smoothing,
            "tokenize": tokenizer_name(self.tokenize),
            "seed": self._seed,
        }

    @classmethod
    def _from_state(cls, state: State) -> Self:
        stored = (state["levels"][str(k)] for k in range(len(state["levels"])))
        levels = [
            Level(*(stored_array(level, name, kind, None) for name, kind in LEVEL_TYPES.items()))
            for level in stored
        ]
        unseen = None if state["unseen"] is None else real("unseen", state["unseen"])
        trie = Trie(stored_keys(state["keys"]), levels, unseen)
        smoothing = one_of("smoothing", state["smoothing"], (None, *SMOOTHINGS))
        tokenize, seed = tokenizer_name(state["tokenize"]), state["seed"]
        return cls.__new__(cls)._hold(trie, smoothing, tokenize, None, seed)
