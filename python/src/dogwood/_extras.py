"""Names the extra to install when an adapter's framework is absent."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        error.add_note(f"Install Dogwood's package with the extra [{extra}].")
        raise
