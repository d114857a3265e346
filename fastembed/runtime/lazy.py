"""Names that are imported at their first use, so that importing the package costs nothing."""

import importlib
import sys
from collections.abc import Callable
from importlib.util import find_spec


def lazy_names(
    package: str, **modules: str
) -> tuple[list[str], Callable[[str], object], Callable[[], list[str]]]:
    """`__all__`, `__getattr__` and `__dir__` for a package, given the module of each name."""

    def get(name: str) -> object:
        if name in modules:
            value = getattr(importlib.import_module(f"fastembed.{modules[name]}"), name)
        elif name.isidentifier() and name[0] != "_" and find_spec(f"{package}.{name}"):
            value = importlib.import_module(f"{package}.{name}")
        else:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        setattr(sys.modules[package], name, value)
        return value

    return list(modules), get, lambda: sorted({*vars(sys.modules[package]), *modules})
