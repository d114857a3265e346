"""gensim's import path for these names."""

from fastembed.training.callbacks import CallbackAny2Vec, Checkpoint

__all__ = ["CallbackAny2Vec", "Checkpoint"]
