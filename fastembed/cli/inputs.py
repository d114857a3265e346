"""Corpora, models and words, as they are named on a command line."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import fastembed
from fastembed.cli.options import add_options, given_options, switch
from fastembed.runtime.checks import one_of
from fastembed.storage.atomic import check_output
from fastembed.storage.paths import expand, is_url, name_of, open_input
from fastembed.text.corpus import Corpus
from fastembed.text.vocabulary import Key
from fastembed.vectors.facebook import load_facebook_vectors
from fastembed.vectors.keyed import KeyedVectors
from fastembed.vectors.layout import FASTTEXT_FILE, MODEL_FILE

# Arguments of load_word2vec_format. --encoding is taken: it is that of a corpus or a test set.
FILE_OPTIONS: dict[str, tuple[str, Callable[[str], object], str]] = {
    "--limit": ("limit", int, "read only so many vectors from the top"),
    "--key-type": ("key_type", str, "str, or int to read integer keys back"),
    "--key-encoding": ("encoding", str, "the encoding of the keys (default: utf-8)"),
    "--unicode-errors": ("unicode_errors", str, "replace or ignore, for keys that do not decode"),
    "--no-header": ("no_header", switch, "take a first line of two integers for a row"),
}


@dataclass(frozen=True)
class PathAsTyped(os.PathLike[str]):
    """A path that is left as typed: `pathlib.Path` would fold the // of a URL."""

    name: str

    def __fspath__(self) -> str:
        return self.name


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="CORPUS",
        help="files, folders, globs or URLs, with a document on each line; - is standard input",
    )
    add_options(parser, Corpus)


def read_corpus(arguments: argparse.Namespace) -> Corpus:
    options = given_options(arguments, Corpus)
    if arguments.sources == ["-"]:
        return Corpus(sys.stdin.buffer, **options)
    if "-" in arguments.sources:
        raise ValueError("standard input (-) cannot be mixed with files")
    return Corpus(list(map(PathAsTyped, arguments.sources)), **options)


def add_model_argument(parser: argparse.ArgumentParser, metavar: str = "MODEL") -> None:
    parser.add_argument(
        "model",
        metavar=metavar,
        help="a saved model, fastText's .bin, a vector file (word2vec, GloVe or fastText .vec; - "
        "is standard input), or a folder of projector files",
    )
    group = parser.add_argument_group("reading a vector file")
    for flag, (name, convert, text) in FILE_OPTIONS.items():
        metavar = "0|1" if convert is switch else "INT" if convert is int else "STR"
        group.add_argument(flag, dest=f"file_{name}", type=convert, metavar=metavar, help=text)


def open_model(arguments: argparse.Namespace) -> Any:
    """A saved model of any kind, or the vectors of a file in another format."""
    name, given = arguments.model, vars(arguments)
    flags = [flag for flag, (key, *_) in FILE_OPTIONS.items() if given[f"file_{key}"] is not None]
    options = {key: given[f"file_{key}"] for key, *_ in map(FILE_OPTIONS.__getitem__, flags)}
    start = _start_of(name)
    if MODEL_FILE.match(start):
        if flags:
            raise ValueError(f"{flags[0]} applies to vector files, and {name} is a saved model")
        return fastembed.load(name, mmap="r")
    if "key_type" in options:
        key_type = one_of("--key-type", options["key_type"], ("str", "int"))
        options["key_type"] = int if key_type == "int" else str
    if os.path.isdir(name_of(name)):
        if options.keys() & {"limit", "no_header"}:
            raise ValueError("--limit and --no-header do not apply to projector files")
        return KeyedVectors.load_projector(name, **options)
    source = sys.stdin.buffer if name == "-" else name
    try:
        if not FASTTEXT_FILE.match(start):
            return KeyedVectors.load_word2vec_format(source, binary=None, **options)
        if options.keys() & {"limit", "no_header", "key_type"}:
            raise ValueError("--limit, --no-header and --key-type do not apply to fastText's .bin")
        return load_facebook_vectors(name, **options)
    except ValueError as error:
        raise ValueError(str(error).replace("encoding=", "--key-encoding ")) from None


def _start_of(name: str) -> bytes:
    """A file's first bytes. A pipe must not be looked into: it can be read only once."""
    if name == "-" or not (is_url(name) or os.path.isfile(name_of(name))):
        return b""
    with open_input(name) as stream:
        return stream.read(12)


def vectors_in(model: Any, name: str) -> KeyedVectors:
    vectors = getattr(model, "wv", model)
    if not isinstance(vectors, KeyedVectors):
        raise ValueError(f"{name} holds a {model.kind}, which has no word vectors")
    return vectors


def open_vectors(arguments: argparse.Namespace) -> KeyedVectors:
    return vectors_in(open_model(arguments), arguments.model)


def check_target(output: str, *inputs: str) -> None:
    """Before any work: the output can be written, and is none of the inputs."""
    if output == "-":
        raise ValueError("this cannot go to standard output: give it a file name")
    files = (file for name in inputs if name != "-" for file in expand(name))
    if os.path.exists(name_of(output)) and any(
        os.path.exists(file) and os.path.samefile(file, name_of(output)) for file in files
    ):
        raise ValueError(f"{output} is also an input: write to another name")
    check_output(output)


def key_for(vectors: KeyedVectors, word: str) -> Key:
    """The word, or the integer key that it spells."""
    if not vectors.has_index_for(word) and re.fullmatch(r"-?[0-9]+", word):
        row = vectors.get_index(int(word), -1)
        if row >= 0 and vectors.contents.index.at([row]) == [int(word)]:
            return int(word)
    return word
