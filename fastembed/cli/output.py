"""Printing results, for people or for scripts."""

import argparse
import json
from collections.abc import Iterable


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def show(arguments: argparse.Namespace, result: object, rows: Iterable[Iterable[object]]) -> None:
    """`result` as JSON, or `rows` with tabs between their cells."""
    if arguments.json:
        print(json.dumps(result))
    else:
        for row in rows:
            print(*map(_cell, row), sep="\t")


def _cell(value: object) -> str:
    """Control characters in a word are spelled out, so they cannot add rows or steer a terminal."""
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) >= 0.01 else f"{value:.4g}"
    if isinstance(value, list):
        return " ".join(map(_cell, value))
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))
