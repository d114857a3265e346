"""Command-line options, made from the signatures and docstrings of the Python API."""

import argparse
import importlib
import inspect
import re
import sys
from collections.abc import Callable, Collection
from typing import Any, NoReturn, get_args

SWITCHES = {"1": True, "true": True, "0": False, "false": False}


class Parser(argparse.ArgumentParser):
    def __init__(self, declared_by: str | None = None, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self._declared_by = declared_by

    def add_commands(self, title: str, table: dict[str, tuple[str, str]]) -> None:
        """By name: the "module.function" of this package that declares a command, and a summary."""
        commands = self.add_subparsers(required=True, metavar=title)
        for name, (target, summary) in table.items():
            commands.add_parser(name, declared_by=target, help=summary, description=summary)

    def parse_known_args(self, *words: Any, **settings: Any) -> Any:
        """Only the command that was chosen is imported."""
        if self._declared_by is not None:
            module, function = self._declared_by.split(".")
            self._declared_by = None
            getattr(importlib.import_module(f"fastembed.cli.{module}"), function)(self)
        return super().parse_known_args(*words, **settings)

    def error(self, message: str) -> NoReturn:
        print(f"{self.prog}: error: {message} (see {self.prog} --help)", file=sys.stderr)
        raise SystemExit(2)


def switch(text: str) -> bool:
    if text.lower() not in SWITCHES:
        raise argparse.ArgumentTypeError(f"expected 0 or 1, not {text!r}")
    return SWITCHES[text.lower()]


def _converter(annotation: object) -> Callable[[str], object] | None:
    kinds = get_args(annotation) or (annotation,)
    kind = next((kind for kind in (bool, float, int, str) if kind in kinds), None)
    return switch if kind is bool else kind


def _descriptions(function: Callable[..., object]) -> dict[str, str]:
    """A class inherits the descriptions of the arguments that it shares with its bases."""
    documented = reversed(inspect.getmro(function)) if inspect.isclass(function) else [function]
    section = "\n".join((inspect.getdoc(each) or "").partition("Args:\n")[2] for each in documented)
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", section, re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in entries}


def add_options(
    parser: argparse.ArgumentParser, function: Callable[..., object], omit: Collection[str] = ()
) -> None:
    """An option for each argument that has a default, a plain type and an effect."""
    descriptions = _descriptions(function)
    declared = parser.get_default("declared") or set()
    for name, parameter in inspect.signature(function).parameters.items():
        convert, text = _converter(parameter.annotation), descriptions.get(name, "")
        useless = text.startswith("has no effect") or parameter.default is parameter.empty
        if convert is None or useless or name in omit or name in declared:
            continue
        declared.add(name)
        shown = "" if parameter.default is None else f" (default: {parameter.default!r})"
        parser.add_argument(
            "--" + name.replace("_", "-"),
            type=convert,
            default=argparse.SUPPRESS,
            metavar="0|1" if convert is switch else convert.__name__.upper(),
            help=(text + shown).replace("%", "%%"),
        )
    parser.set_defaults(declared=declared)


def given_options(arguments: argparse.Namespace, function: Callable[..., object]) -> dict[str, Any]:
    """The options that were given and that `function` takes."""
    names = inspect.signature(function).parameters.keys() & arguments.declared
    return {name: value for name, value in vars(arguments).items() if name in names}
