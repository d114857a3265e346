"""`fastembed evaluate`."""

import argparse
import io
import sys

from fastembed.cli.inputs import add_model_argument, open_vectors
from fastembed.cli.options import add_options, given_options
from fastembed.cli.output import add_json_option, show
from fastembed.text.decoding import read_text
from fastembed.vectors.evaluation import holds_analogies
from fastembed.vectors.keyed import KeyedVectors


def evaluate(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="analogies, which start with a ': heading' line, or word pairs; - is standard input",
    )
    add_options(parser, KeyedVectors.evaluate_word_analogies, omit=["analogies"])
    add_options(parser, KeyedVectors.evaluate_word_pairs, omit=["pairs"])
    add_json_option(parser)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> None:
    vectors = open_vectors(arguments)
    results = {name: _scores(vectors, name, arguments) for name in arguments.files}
    rows = ((name, *item) for name, scores in results.items() for item in scores.items())
    show(arguments, results, rows)


def _scores(vectors: KeyedVectors, name: str, arguments: argparse.Namespace) -> dict[str, float]:
    # Held in memory, because it is read twice and may be a pipe.
    source = sys.stdin.buffer if name == "-" else name
    file = io.StringIO("".join(read_text(source, getattr(arguments, "encoding", "utf-8"))))
    file.name = name
    are_analogies = holds_analogies(file)
    file.seek(0)
    if are_analogies:
        options = given_options(arguments, vectors.evaluate_word_analogies)
        accuracy, sections = vectors.evaluate_word_analogies(file, **options)
        total = sections[-1]
        return {"accuracy": accuracy, "questions": len(total["correct"] + total["incorrect"])}
    options = given_options(arguments, vectors.evaluate_word_pairs)
    pearson, spearman, unknown = vectors.evaluate_word_pairs(file, **options)
    return {
        "pearson": float(pearson[0]),
        "spearman": float(spearman[0]),
        "unknown_percent": unknown,
    }
