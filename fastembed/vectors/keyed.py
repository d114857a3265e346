"""The public face of the vector store, with gensim's names."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from fastembed._core.keys import KeyTable
from fastembed.runtime.checks import one_of
from fastembed.storage.model_file import Stored
from fastembed.storage.paths import Path
from fastembed.text.decoding import File
from fastembed.text.tokenizers import Tokenize
from fastembed.text.vocabulary import Key
from fastembed.vectors import evaluation, lookup, plots
from fastembed.vectors.arrays import Floats, Indices
from fastembed.vectors.comparing import Comparing
from fastembed.vectors.contents import Contents
from fastembed.vectors.editing import listed, ranks_as_counts
from fastembed.vectors.formats import Formats
from fastembed.vectors.means import Texts, corpus_for, embed
from fastembed.vectors.store import KEY_TYPES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class KeyedVectors(Comparing, Formats):
    """Vectors by key, and the questions that can be asked of them.

    Args:
        vector_size: the length of a vector.
        count: rows to allocate for `add_vector` to fill.
        dtype: always float32.
        mapfile_path: has no effect, as in gensim.
    """

    kind = "KeyedVectors"

    @classmethod
    def _from_stored(cls, path: Path, stored: Stored) -> Self:
        """As in gensim, `KeyedVectors.load` opens FastText's vectors too."""
        from fastembed.vectors.subword_vectors import FastTextKeyedVectors

        if cls is KeyedVectors and stored.kind == FastTextKeyedVectors.kind:
            return cast(Self, FastTextKeyedVectors._from_stored(path, stored))
        return super()._from_stored(path, stored)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """A new, plain store with those of `keys` that have a vector, in their order.

        Args:
            keys: the keys; repeats are ignored.
            allow_inference: include words whose vectors come from subwords alone.
            copy_vecattrs: keep the attributes, which are 0 for such words. Otherwise "count" only
                records the order.
        """
        distinct: Iterable[Any] = dict.fromkeys(listed("keys", keys))
        table = KeyTable(filter(lambda key: isinstance(key, KEY_TYPES), distinct))
        own = self.contents.index.find_all(table)
        rows, vectors = (
            self.contents.resolve(table) if allow_inference else (own, self.contents.matrix())
        )
        kept = np.flatnonzero(rows >= 0)
        store = KeyedVectors.over(Contents(table.take(kept), vectors[rows[kept]]))
        store.expandos, store.tokenize = ranks_as_counts(len(store)), self.tokenize
        if copy_vecattrs:
            for name, values in self._attributes().items():
                store.expandos[name] = np.append(values, np.zeros(1, values.dtype))[own[kept]]
        return store

    def evaluate_word_analogies(
        self,
        analogies: File,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str = "utf-8",
    ) -> tuple[float, list[evaluation.Section]]:
        """The accuracy on a file like `questions-words.txt`, and the answers by section.

        Args:
            analogies: headings (`: name`), each followed by lines of four words.
            restrict_vocab: use only so many of the most frequent keys.
            case_insensitive: match words in any case, taking the most frequent form.
            dummy4unknown: count a question with an unknown word as wrong, and do not skip it.
            similarity_function: how answers are found.
            encoding: the encoding of the file.
        """
        one_of("similarity_function", similarity_function, ["most_similar"])
        words = evaluation.Words(self.contents, restrict_vocab, case_insensitive)
        return evaluation.evaluate_analogies(words, analogies, encoding, dummy4unknown)

    def evaluate_word_pairs(
        self,
        pairs: File,
        delimiter: str | None = "\t",
        encoding: str = "utf-8",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's correlation with human scores, and the percentage unknown.

        Args:
            pairs: lines of two words and a score. `#` starts a comment; one heading is allowed.
            delimiter: what separates the three; None for any white space.
            encoding: the encoding of the file.
            restrict_vocab: use only so many of the most frequent keys.
            case_insensitive: match words in any case, taking the most frequent form.
            dummy4unknown: give a pair with an unknown word the cosine 0, and do not skip it.
        """
        words = evaluation.Words(self.contents, restrict_vocab, case_insensitive)
        return evaluation.evaluate_pairs(words, pairs, encoding, delimiter, dummy4unknown)

    log_accuracy = staticmethod(evaluation.log_accuracy)
    log_evaluate_word_pairs = staticmethod(evaluation.log_pairs)

    def embed(
        self,
        texts: str | Texts,
        *,
        tokenize: Tokenize | None = None,
        pre_normalize: bool = False,
        post_normalize: bool = False,
        workers: int | None = None,
    ) -> Floats:
        """The mean vector of each text's known words, or zeros if it has none.

        Args:
            texts: raw texts, token lists or a `Corpus`. One str is one text, and gives one vector.
            tokenize: how to split raw text; by default, as the training text was split.
            pre_normalize: scale each word's vector to length 1 first.
            post_normalize: scale each result to length 1.
            workers: threads; by default, every usable core.
        """
        many = [texts] if isinstance(texts, str) else texts
        corpus = corpus_for(many, tokenize or self.tokenize, workers)
        means = embed(self.contents, corpus, pre_normalize, post_normalize, workers)
        return means[0] if isinstance(texts, str) else means

    def encode(
        self, texts: Texts, max_length: int | None = None, *, tokenize: Tokenize | None = None
    ) -> Indices:
        """A row of ids for each text: 0 for padding, 1 for an unknown word, or else its row + 2.

        Args:
            texts: raw texts, token lists or a `Corpus`.
            max_length: cut or pad each text to this; by default, pad to the longest.
            tokenize: how to split raw text; by default, as the training text was split.
        """
        return lookup.encode(
            self.contents, corpus_for(texts, tokenize or self.tokenize), max_length
        )

    def to_torch(self, freeze: bool = True) -> Any:
        """The `torch.nn.Embedding` that `encode` indexes: two rows of zeros, then the vectors.

        Args:
            freeze: keep the vectors fixed. The padding row never learns.
        """
        return lookup.embedding(self.contents, freeze)

    def plot(
        self,
        words: Iterable[Key] | int | None = None,
        path: Path | None = None,
        *,
        arrows: Iterable[Sequence[Key]] = (),
        method: str = "pca",
        seed: int = 1,
        ax: "Axes | None" = None,
    ) -> "Figure | None":
        """Draw words in two dimensions. Returns the figure, unless a page was written.

        Args:
            words: the keys, or how many of the most frequent. By default, those of `arrows`;
                without arrows, 150 for an image and 2,000 for a page.
            path: an image to write, such as a .png, or a searchable .html page.
            arrows: pairs of keys to join, such as [("france", "paris"), ("japan", "tokyo")].
            method: "pca" keeps parallel arrows parallel; "tsne" keeps neighbours together.
            seed: for "tsne".
            ax: Matplotlib axes to draw on.
        """
        return plots.plot_words(self.contents, words, path, arrows, method, seed, ax)
