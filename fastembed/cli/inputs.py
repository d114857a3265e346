"""Corpora, models and words, as they are named on a command line."""

import argparse
import os
import re
import sys
from dataclasses import dataclass

import fastembed
from fastembed.cli.options import add_options, given_options
from fastembed.text.corpus import Corpus
from fastembed.text.vocabulary import Key
from fastembed.vectors.keyed import KeyedVectors


@dataclass(frozen=True)
class _Named(os.PathLike[str]):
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
    return Corpus(list(map(_Named, arguments.sources)), **options)


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model")


def open_vectors(arguments: argparse.Namespace) -> KeyedVectors:
    model = fastembed.load(arguments.model, mmap="r")
    vectors = getattr(model, "wv", model)
    if not isinstance(vectors, KeyedVectors):
        raise ValueError(f"{arguments.model} holds a {model.kind}, which has no word vectors")
    return vectors


def key_for(vectors: KeyedVectors, word: str) -> Key:
    """The word, or the integer key that it spells."""
    if word not in vectors and re.fullmatch(r"-?[0-9]+", word):
        row = vectors.get_index(int(word), -1)
        if row >= 0 and vectors._index.at([row]) == [int(word)]:
            return int(word)
    return word
