"""Printing results, for people or for scripts."""

import argparse
import json
from collections.abc import Iterable

from fastembed.text.printing import printable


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
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) >= 0.01 else f"{value:.4g}"
    if isinstance(value, list):
        return " ".join(map(_cell, value))
    return printable(value)
