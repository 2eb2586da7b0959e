"""Mutual exclusion on a run directory, without file locks and without comparing nodes' clocks.

Leases are numbered files. The highest number holds the directory while its heartbeat changes.
Exclusive creation of the next number resolves any race to succeed a dead job.
"""

import json
import os
import socket
import sys
import threading
import time
from pathlib import Path
from typing import Any, Self

from chirpsieve.errors import EXIT_FAILURE, InputError

# Seconds between heartbeats.
HEARTBEAT_INTERVAL = 0.5
# Seconds without a heartbeat after which the holder is considered dead.
LEASE_TIMEOUT = 12.0
_LEASE_DIRECTORY = ".lease"
_RECORD_SIZE = 512


class Lease:
    """Holds a run directory from construction until `release` or the end of its `with` block."""

    def __init__(self, directory: Path) -> None:
        """Acquire the lease on `directory`, or raise InputError if a live job holds it."""
        self._directory = directory
        self._released = threading.Event()
        self._heartbeat_thread = threading.Thread(target=self._send_heartbeats, daemon=True)
        (directory / _LEASE_DIRECTORY).mkdir(exist_ok=True)
        previous_numbers = _list_lease_numbers(directory)
        if previous_numbers:
            self._wait_for_expiry(previous_numbers[-1])
        self.number = max(previous_numbers, default=0) + 1
        try:
            _get_lease_path(directory, self.number).touch(exist_ok=False)
        except FileExistsError:
            raise self._create_conflict_error({}) from None
        if _list_lease_numbers(directory)[-1] != self.number:
            raise self._create_conflict_error({})
        self._write_record()
        for number in previous_numbers:
            _get_lease_path(directory, number).unlink(missing_ok=True)
        self._heartbeat_thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        """Stop the heartbeat and mark the lease as released."""
        self._released.set()
        self._heartbeat_thread.join()
        self.verify()
        self._write_record()

    def verify(self) -> None:
        """Exit the process at once if another job has taken over, as after a long suspension."""
        if _list_lease_numbers(self._directory)[-1:] != [self.number]:
            message = f"chirpsieve: {self._directory} was moved or taken over by another job"
            print(message, file=sys.stderr)
            os._exit(EXIT_FAILURE)

    def _wait_for_expiry(self, number: int) -> None:
        """Wait until lease `number` ends or times out. Raise InputError on a heartbeat."""
        path = _get_lease_path(self._directory, number)
        initial_record, deadline = _read_record(path), time.monotonic() + LEASE_TIMEOUT
        while not _has_ended(record := _read_record(path)) and time.monotonic() < deadline:
            if record != initial_record:
                raise self._create_conflict_error(record or initial_record)
            time.sleep(HEARTBEAT_INTERVAL / 5)

    def _create_conflict_error(self, record: dict[str, Any]) -> InputError:
        holder = f" (process {record['pid']} on {record['space'][0]})" if record else ""
        return InputError(
            f"{self._directory}: another job{holder} is working in this directory. If you started "
            "only one, the launcher belongs to another MPI than mpi4py's, and made each rank a "
            "separate job"
        )

    def _send_heartbeats(self) -> None:
        while not self._released.wait(HEARTBEAT_INTERVAL):
            try:
                self.verify()
                self._write_record()
            except OSError:
                continue  # a transient file system error must not end the run

    def _write_record(self) -> None:
        record = {
            "space": _get_pid_namespace(),
            "pid": os.getpid(),
            "beat": time.monotonic_ns(),
            "released": self._released.is_set(),
        }
        # Overwriting in place works on a full disk. NFS shows a write to other nodes on close.
        with _get_lease_path(self._directory, self.number).open("r+") as file:
            file.write(json.dumps(record).ljust(_RECORD_SIZE))


def is_lease_held(directory: Path) -> bool:
    """Return whether a job appears to hold `directory`.

    For display only, because it compares a modification time with this node's clock.
    """
    paths = [_get_lease_path(directory, number) for number in _list_lease_numbers(directory)[-1:]]
    return any(
        not _has_ended(_read_record(path)) and time.time() - path.stat().st_mtime < LEASE_TIMEOUT
        for path in paths
    )


def _get_lease_path(directory: Path, number: int) -> Path:
    return directory / _LEASE_DIRECTORY / str(number)


def _list_lease_numbers(directory: Path) -> list[int]:
    return sorted(int(path.name) for path in (directory / _LEASE_DIRECTORY).glob("[0-9]*"))


def _read_record(path: Path) -> dict[str, Any]:
    """Return a lease file's contents, or {} if it is missing or partly written."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return {}


def _get_pid_namespace() -> list[Any]:
    """Return an identifier that two processes share only if they see the same process ids."""
    return [socket.gethostname(), Path("/proc/self/ns/pid").stat().st_ino]


def _has_ended(record: dict[str, Any]) -> bool:
    """Return whether the holder is known to have ended, without waiting for its heartbeat."""
    if record.get("released"):
        return True
    if record.get("space") == _get_pid_namespace():
        try:
            os.kill(record["pid"], 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False
