"""Code regions for msrstat. Outside `msrstat run` they do nothing. MIT licence.

    with msrstat.region("solve"):
        ...

    @msrstat.region
    def solve(): ...

Regions belong to a thread, and nest.
"""

from __future__ import annotations

import ctypes
import functools
import os
from typing import Any, Callable, NamedTuple, TypeVar, cast, overload

__all__ = ["Counts", "Region", "begin", "end", "get", "region", "reset"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MOST_EVENTS = 4096

# PyDLL keeps the interpreter's lock. Waiting to get it back would count as part of the region.
_library = ctypes.PyDLL(os.path.join(os.path.dirname(os.path.abspath(__file__)), "libmsrstat.so"))
_begin, _end = _library.msrstat_library_begin, _library.msrstat_library_end
_library.msrstat_library_prepare()


def _encode(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a region's name must be a str, not {type(name).__name__}")
    if "\0" in name:
        raise ValueError(f"a region's name cannot hold a null character: {name!r}")
    return name.encode(errors="surrogateescape")


def begin(name: str) -> None:
    _begin(_encode(name))


def end(name: str) -> None:
    _end(_encode(name))


def reset(name: str) -> None:
    """Forgets what this thread's CPU has counted in a region that is not open, as after warming up."""
    _library.msrstat_library_reset(_encode(name))


class Counts(NamedTuple):
    calls: int
    seconds: float
    events: list[float]


def get(name: str) -> Counts:
    """What this thread's CPU has counted in the regions of this name. A value that cannot be trusted is NaN."""
    events = (ctypes.c_double * _MOST_EVENTS)()
    event_count, seconds, calls = ctypes.c_int(len(events)), ctypes.c_double(), ctypes.c_int()
    _library.msrstat_library_get(_encode(name), ctypes.byref(event_count), events, ctypes.byref(seconds),
                                 ctypes.byref(calls))
    return Counts(calls.value, seconds.value, events[:event_count.value])


class Region:
    """A context manager and a decorator. It keeps no state, so threads and recursive calls may share it."""

    def __init__(self, name: str) -> None:
        self._name = _encode(name)

    def __enter__(self) -> None:
        _begin(self._name)

    def __exit__(self, *exception: object) -> None:
        _end(self._name)

    def __call__(self, function: _Function) -> _Function:
        import inspect  # slow to load, and only decorators need it

        if (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function)
                or inspect.isasyncgenfunction(function)):
            raise TypeError(f"{function!r} returns before its body runs, so its region would be empty: "
                            "put 'with msrstat.region(...)' around the code that runs it")

        @functools.wraps(function)
        def marked(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        return cast(_Function, marked)


@overload
def region(name: str) -> Region: ...


@overload
def region(name: _Function) -> _Function: ...


def region(name: str | Callable[..., Any]) -> Any:
    """Marks a `with` block or a function. As a bare decorator, it takes the function's qualified name."""
    return Region(name.__qualname__)(name) if callable(name) else Region(name)
