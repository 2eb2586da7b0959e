"""The `chirpsieve` command. Imports are deferred, so that invalid input is rejected quickly."""

from chirpsieve.cli.dispatch import main

__all__ = ["main"]
