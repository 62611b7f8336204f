"""A template's limit of memory. The kernel sets it, since no sandbox sees every way to make a large value."""

import resource
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

MEMORY = 1 << 30
_SIZES = Path("/proc/self/statm")  # macOS has neither this nor the limit.
_USUAL = resource.getrlimit(resource.RLIMIT_DATA)
_ceiling: ContextVar[int | None] = ContextVar("ceiling", default=None)


@contextmanager
def limited() -> Iterator[None]:
    """Growing by more than MEMORY in here raises MemoryError. A process that has a limit already keeps it."""
    if not _SIZES.exists() or resource.getrlimit(resource.RLIMIT_DATA)[1] != resource.RLIM_INFINITY:
        yield
        return
    try:
        _set(_used() + MEMORY)
        yield
    finally:
        _set(None)


@contextmanager
def not_counted() -> Iterator[None]:
    """For reading the store, which may load the model and reserve memory for each processor."""
    if (ceiling := _ceiling.get()) is None:
        yield
        return
    left = ceiling - _used()
    try:
        _set(None)
        yield
    finally:
        _set(_used() + left)


def _set(ceiling: int | None) -> None:
    _ceiling.set(ceiling)
    resource.setrlimit(resource.RLIMIT_DATA, (ceiling, resource.RLIM_INFINITY) if ceiling else _USUAL)


def _used() -> int:
    return int(_SIZES.read_text().split()[5]) * resource.getpagesize()
