"""Imports of optional libraries, with an error that says what to install."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports of a feature whose libraries come with an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{feature} needs {error.name}. Install cuboidrules with its {extra!r} extra: "
            f'in its folder, run pip install ".[{extra}]".',
            name=error.name,
        ) from error
