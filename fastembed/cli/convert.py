"""`fastembed convert`."""

import argparse
import sys

import fastembed
from fastembed.cli.inputs import add_model_argument, check_target, open_model
from fastembed.cli.tags import add_tags_option, chosen_vectors
from fastembed.storage.paths import suffixes
from fastembed.vectors.facebook import as_facebook_model, write_facebook

TEXT_AND_BINARY = {
    "word2vec": (False, True),
    "word2vec-binary": (True, True),
    "glove": (False, False),
    "fasttext": (False, True),
}
"""By format: whether it is binary, and whether it has a header."""

ENDINGS = {".fe": "fastembed", ".bin": "word2vec-binary", ".vec": "word2vec", ".txt": "word2vec"}


def convert(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser, "IN")
    parser.add_argument(
        "output", metavar="OUT", help="compressed if its name says so; - is standard output"
    )
    endings = ", ".join(f"{name} for {ending}" for ending, name in ENDINGS.items())
    parser.add_argument(
        "--to",
        choices=["fastembed", *TEXT_AND_BINARY, "fasttext-bin", "projector"],
        help=f"the format (default: {endings})",
    )
    add_tags_option(parser)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    target = arguments.to or ENDINGS.get(suffixes(output)[0])
    if target is None:
        raise ValueError(f"the name {output} does not say which format to write: give --to")
    if output == "-" and target not in TEXT_AND_BINARY:
        raise ValueError(f"the {target} format cannot go to standard output")
    if output != "-" and target != "projector":
        check_target(output, arguments.model)
    model = open_model(arguments)
    vectors = chosen_vectors(model, arguments)
    if target == "word2vec-binary" and not arguments.to and vectors.contents.infers:
        raise ValueError(
            f"{output} could be either kind of .bin: give --to fasttext-bin to keep the subwords, "
            "or --to word2vec-binary for the words alone"
        )
    if target == "fastembed":
        vectors.save(output)
    elif target == "fasttext-bin" and model.kind == "FastText":
        fastembed.save_facebook_model(model, output)
    elif target == "fasttext-bin":
        write_facebook(output, as_facebook_model(vectors))
    elif target == "projector":
        vectors.save_projector(output)
    else:
        binary, header = TEXT_AND_BINARY[target]
        file = sys.stdout.buffer if output == "-" else output
        vectors.save_word2vec_format(file, binary=binary, write_header=header, sort_attr=None)
