"""gensim's import path for these names."""

from fastembed.vectors.keyed import KeyedVectors

Word2VecKeyedVectors = KeyedVectors

__all__ = ["KeyedVectors", "Word2VecKeyedVectors"]
