"""The `fastembed` command. Results go to standard output, and an error is one line."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

import fastembed
from fastembed.cli.options import Parser

COMMANDS = {
    "train": ("train.train", "train a model on text"),
    "similar": ("query.similar", "show the nearest words to each word"),
    "analogy": ("query.analogy", "A is to B as C is to what?"),
    "evaluate": ("evaluate.evaluate", "score vectors on analogy and word similarity files"),
    "convert": ("convert.convert", "write vectors in another format"),
    "embed": ("embed.embed", "print a vector for each line of text"),
    "plot": ("plot.plot", "draw words in two dimensions"),
    "topics": ("topics.topics", "show the topics of a model"),
    "score": ("ngram.score", "print the log10 probability of each line of text"),
    "info": ("query.info", "describe a saved model"),
}


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="fastembed", description=fastembed.__doc__)
    parser.add_argument("--version", action="version", version=fastembed.__version__)
    parser.add_commands("COMMAND", COMMANDS)
    return parser.parse_args(words)


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # for a terminal that lacks a word's script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parse(sys.argv[1:] if words is None else words)
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; without this, the flush at exit would complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("fastembed: interrupted", file=sys.stderr)
        return 130
    except (ValueError, KeyError, TypeError, OSError, MemoryError, ImportError) as error:
        message = " ".join(str(error).splitlines()) or type(error).__name__
        print(f"fastembed: error: {message}", file=sys.stderr)
        return 1
    return 0
