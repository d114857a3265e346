"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into the command that installs what is missing."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs the {extra!r} extra ({error}): "
            f'run pip install ".[{extra}]" in a clone of fastembed'
        ) from error
