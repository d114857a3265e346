"""`fastembed train fasttext` and `fastembed train doc2vec`."""

import fastembed
from fastembed.cli.options import Parser
from fastembed.cli.train import declare_trainer


def fasttext(parser: Parser) -> None:
    declare_trainer(parser, fastembed.FastText, omit=("corpus_file", "null_word", "word_ngrams"))


def doc2vec(parser: Parser) -> None:
    declare_trainer(parser, fastembed.Doc2Vec, omit=("corpus_file", "cbow_mean"))
