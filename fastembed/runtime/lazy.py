"""Names that are imported at their first use, so that importing the package costs nothing."""

import importlib
import sys
from collections.abc import Callable


def lazy_names(
    package: str, **modules: str
) -> tuple[list[str], Callable[[str], object], Callable[[], list[str]]]:
    """`__all__`, `__getattr__` and `__dir__` for a package, given the module of each name."""

    def get(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(importlib.import_module(f"fastembed.{modules[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return list(modules), get, lambda: sorted({*vars(sys.modules[package]), *modules})
