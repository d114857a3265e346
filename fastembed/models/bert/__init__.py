"""Contextual embeddings from Hugging Face encoders. torch is imported when a model is opened."""

from fastembed.models.bert.model import Bert, InputEmbeddings, TokenVectors, WordVectors

__all__ = ["Bert", "InputEmbeddings", "TokenVectors", "WordVectors"]
