"""Writes docs/api.md from the docstrings."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import fastembed
from fastembed import distributed

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

Made from the docstrings by `make docs`. A class also has the methods of those that it extends.
"""


def public() -> dict[str, object]:
    names = {name: getattr(fastembed, name) for name in fastembed.__all__}
    names |= {f"distributed.{name}": getattr(distributed, name) for name in distributed.__all__}
    return dict(sorted(names.items(), key=lambda item: item[0].lower()))


def call(name: str, function: object) -> str:
    """Names and defaults. Annotations would read differently in each version of Python."""
    parameters = [
        p.replace(annotation=p.empty)
        for p in inspect.signature(function).parameters.values()
        if p.name not in ("self", "cls")
    ]
    text = re.sub(
        r"<(?:built-in function|class) '?([\w.]+)'?>", r"\1", str(inspect.Signature(parameters))
    )
    return f"`{name}{text}`"


def prose(documented: object) -> str:
    text, _, arguments = (inspect.getdoc(documented) or "").partition("\n\nArgs:\n")
    listed = re.sub(r"^ {4}(\w+): ", r"- `\1`: ", arguments, flags=re.MULTILINE)
    whole = f"{text}\n\n{listed.replace(' ' * 8, '  ')}".strip()
    # Outside code, Markdown would take these for a tag or for emphasis.
    return re.sub(r"(`[^`]*`)|[<*]", lambda found: found[1] or f"\\{found[0]}", whole)


def is_ours(value: object) -> bool:
    return (getattr(value, "__module__", None) or "").startswith("fastembed")


def members(cls: type, listed: list[type]) -> Iterator[tuple[str, object]]:
    """Those that we wrote, and that no public base has already."""
    for name in sorted(name for name in dir(cls) if not name.startswith("_")):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        member = vars(owner)[name]
        if is_ours(owner) and not any(owner in base.__mro__ for base in listed):
            if isinstance(member, property | cached_property):
                yield f"`{name}`", member
            elif inspect.isroutine(method := getattr(cls, name)) and is_ours(method):
                yield call(name, method), method


def sections() -> Iterator[tuple[str, object | None]]:
    """Each line that heads something, with what it documents."""
    names = public()
    for name, value in names.items():
        yield f"## {name}", None
        if value.__name__ != name.rpartition(".")[2]:
            yield f"Another name for `{value.__name__}`.", None
            continue
        yield call(name, value), value
        if inspect.isclass(value):
            bases = [base for base in value.__mro__[1:] if base in names.values()]
            if bases:
                yield f"Extends [{bases[0].__name__}](#{bases[0].__name__.lower()}).", None
            yield from ((f"#### {line}", member) for line, member in members(value, bases))


def page() -> str:
    links = " · ".join(f"[{name}](#{name.replace('.', '').lower()})" for name in public())
    parts = (f"{line}\n\n{prose(what)}".strip() if what else line for line, what in sections())
    return "\n\n".join([INTRODUCTION.strip(), links, *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
