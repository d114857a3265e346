"""What can be asked of an n-gram model."""

from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import NDArray

from fastembed._core.ngram_score import Reader, Scorer
from fastembed._core.ngram_trie import Trie
from fastembed.counts.ngram import scoring
from fastembed.counts.ngram.following import Following, Text, token_for, tokens_in
from fastembed.counts.ngram.scoring import Options, Readers, Scores, Sentences
from fastembed.runtime.checks import flag, optional_whole, whole
from fastembed.runtime.resources import worker_count
from fastembed.text.tokenizers import Tokenize
from fastembed.text.vocabulary import Key


class NgramQueries(Scorer):
    """The part of `NgramModel` that does not depend on where its trie came from."""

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
        """The length of the longest n-grams."""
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

    def _reader_for(self, name: str) -> Reader:
        return self._readers[name]

    def _score_any(self, sentence: Text, bos: bool, eos: bool, tokenize: Tokenize | None) -> float:
        return scoring.score_one(self._readers, sentence, bos, eos, tokenize)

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
