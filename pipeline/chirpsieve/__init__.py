"""Fits a compact binary, glitches and the noise spectrum to gravitational-wave strain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chirpsieve.errors import InputError

if TYPE_CHECKING:
    from chirpsieve.api import Band, Run, analyse

__all__ = ["Band", "InputError", "Run", "analyse"]


def __getattr__(name: str) -> Any:
    """Import the API on first use: the CLI must set the thread limits before numpy loads."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("chirpsieve.api"), name)
