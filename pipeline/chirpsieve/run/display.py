"""Log output and progress reporting: a progress bar on a terminal, plain log lines otherwise."""

import logging
import math
import os
import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import Self, override

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

log = logging.getLogger("chirpsieve")

_PROGRESS_LOG_INTERVAL = 10  # s
_LAUNCHER_NAMES = ("mpirun", "mpiexec", "hydra", "prte", "srun")


def _is_output_terminal() -> bool:
    """Whether standard output reaches a terminal.

    MPI launchers forward their ranks' output through pipes, so this tests the outermost launcher's.
    """
    pid, output = os.getppid(), Path("/proc/self/fd/1")
    try:
        while Path(f"/proc/{pid}/comm").read_text().startswith(_LAUNCHER_NAMES):
            output = Path(f"/proc/{pid}/fd/1")
            pid = _get_parent_pid(pid)
        return str(output.readlink()).startswith(("/dev/pts/", "/dev/tty"))
    except OSError:
        return sys.stdout.isatty()


def _get_parent_pid(pid: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


class Display(logging.Handler):
    """A context manager that prints the package's log to standard output, above a progress bar.

    If `quiet` is true it prints nothing, and only writes the log file.
    """

    def __init__(self, quiet: bool = False) -> None:
        super().__init__()
        formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        formatter.converter = time.gmtime  # writing a frame file changes the process's time zone
        self.setFormatter(formatter)
        self.setLevel(logging.INFO)
        self._file_handler: logging.Handler | None = None
        self._buffered_records: list[logging.LogRecord] = []
        self._console = Console(
            force_terminal=not quiet and _is_output_terminal(),
            quiet=quiet,
            soft_wrap=True,
            highlight=False,
        )
        self._progress_bar = Progress(
            BarColumn(bar_width=12),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            auto_refresh=False,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task_id = self._progress_bar.add_task("", total=1)
        self._last_progress_log_time = -math.inf

    def __enter__(self) -> Self:
        log.setLevel(logging.DEBUG)
        log.addHandler(self)
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._progress_bar.stop()
        log.removeHandler(self)
        if self._file_handler:
            log.removeHandler(self._file_handler)
            self._file_handler.close()

    @override
    def emit(self, record: logging.LogRecord) -> None:
        """Print `record`, unless it duplicates the progress bar."""
        if not self._file_handler:
            self._buffered_records.append(record)
        if not (self._console.is_terminal and hasattr(record, "is_progress")):
            self._console.print(self.format(record), markup=False, emoji=False)

    def add_log_file(self, path: Path) -> None:
        """Append to `path` the records displayed so far, and all later ones including DEBUG."""
        self._file_handler = logging.FileHandler(path, encoding="utf-8")
        self._file_handler.setFormatter(self.formatter)
        for record in self._buffered_records:
            self._file_handler.handle(record)
        log.addHandler(self._file_handler)

    def show_progress(self, text: str, fraction: float, seconds_left: float | None) -> None:
        """Update the progress bar, and periodically log its text.

        Args:
            text: A description of the current state.
            fraction: The completed fraction of the work, from 0 to 1.
            seconds_left: The estimated remaining time, or None if it is unknown.
        """
        if seconds_left is not None:
            text += f", {timedelta(seconds=round(seconds_left))} left"
        self._progress_bar.start()
        self._progress_bar.update(self._task_id, description=text, completed=fraction, refresh=True)
        if time.monotonic() - self._last_progress_log_time >= _PROGRESS_LOG_INTERVAL:
            self._last_progress_log_time = time.monotonic()
            log.info("%s", text, extra={"is_progress": True})
