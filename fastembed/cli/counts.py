"""`fastembed train glove` and `fastembed train ppmi`."""

from fastembed.cli.options import Parser
from fastembed.cli.train import allow_cluster, declare_trainer
from fastembed.models.glove import GloVe
from fastembed.models.ppmi import PPMI


def glove(parser: Parser) -> None:
    declare_trainer(parser, GloVe)
    allow_cluster(parser, GloVe, "glove")


def ppmi(parser: Parser) -> None:
    declare_trainer(parser, PPMI)
