"""gensim's import path for these names."""

from fastembed.text.preprocess import simple_preprocess
from fastembed.training.words import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP

__all__ = ["RULE_DEFAULT", "RULE_DISCARD", "RULE_KEEP", "simple_preprocess"]
