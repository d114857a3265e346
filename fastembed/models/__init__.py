"""The models, under the names that gensim's `models` package has."""

from typing import TYPE_CHECKING

from fastembed.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from fastembed.models.doc2vec import Doc2Vec as Doc2Vec
    from fastembed.models.fasttext import FastText as FastText
    from fastembed.models.word2vec import Word2Vec as Word2Vec
    from fastembed.text.phrases import Phrases as Phrases
    from fastembed.vectors.keyed import KeyedVectors as KeyedVectors

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    Doc2Vec="models.doc2vec",
    FastText="models.fasttext",
    KeyedVectors="vectors.keyed",
    Phrases="text.phrases",
    Word2Vec="models.word2vec",
)
