"""Handles the signals that ask a job to checkpoint and exit."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn


class Interrupts:
    """Records SIGUSR1, SIGTERM and SIGINT in `received`, which the job polls between commands."""

    def __init__(self) -> None:
        self.received = False
        self._on_signal: Callable[[], NoReturn] | None = None
        self.install_handlers()

    def install_handlers(self) -> None:
        """Install the signal handlers, replacing any existing ones."""
        for signal_number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT):
            signal.signal(signal_number, self._handle_signal)

    @contextmanager
    def handle_immediately(self, on_signal: Callable[[], NoReturn]) -> Iterator[None]:
        """Call `on_signal` once if a signal arrives during the block, or arrived before it.

        For long operations that start with all state saved, and can therefore be abandoned.
        """
        self._on_signal = on_signal
        try:
            if self.received:
                self._handle_signal()
            yield
        finally:
            self._on_signal = None

    def _handle_signal(self, *_: object) -> None:
        self.received = True
        on_signal, self._on_signal = self._on_signal, None
        if on_signal:
            on_signal()
