"""The only module that calls MPI. Without an MPI library, the world is this process alone."""

import os
import sys
import time
import traceback
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, cast

from chirpsieve.errors import InputError

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

# Seconds for which a waiting rank only yields its core, before it starts to sleep.
_SPIN_DURATION = 0.002
_MAX_SLEEP_INTERVAL = 0.02


class RankError(RuntimeError):
    """An unexpected error on another rank."""


class Communicator:
    """A group of ranks and its collective operations, whose root is rank 0.

    `mpi_communicator` is None for a single rank. `shared_error` is the last error that was raised
    on all the ranks.
    """

    # Seconds that this process has waited for other ranks, over all its communicators.
    wait_seconds: ClassVar[float] = 0.0

    def __init__(self, mpi_communicator: Intracomm | None = None) -> None:
        """Wrap `mpi_communicator`, or represent this process alone if it is None."""
        self.rank = mpi_communicator.rank if mpi_communicator else 0
        self.size = mpi_communicator.size if mpi_communicator else 1
        self.mpi_communicator = mpi_communicator if self.size > 1 else None
        self.shared_error: Exception | None = None
        self._split_cache: dict[tuple[int, ...], Communicator] = {}

    def split(self, color: int) -> Communicator:
        """Return the communicator of the ranks that pass the same `color`."""
        if not self.mpi_communicator:
            return self
        # A catalogue repeats the same split for each event, and MPI limits its communicators.
        colors = tuple(self.allgather(color))
        if colors not in self._split_cache:
            subgroup = cast("Intracomm", self.mpi_communicator.Split(color, self.rank))
            self._split_cache[colors] = Communicator(subgroup)
        return self._split_cache[colors]

    @contextmanager
    def propagate_errors(self) -> Iterator[None]:
        """Raise any rank's error in the block on all ranks, so that none blocks in a collective."""
        try:
            yield
        except Exception as error:
            if error is not self.shared_error:
                self._wait_for_ranks(error)
                self.shared_error = error
            raise
        self._wait_for_ranks()

    def broadcast(self, value: Any) -> Any:
        """Return the root's `value` on every rank."""
        self._wait_for_ranks()
        return self.mpi_communicator.bcast(value) if self.mpi_communicator else value

    def gather[T](self, value: T) -> list[T]:
        """Return every rank's `value` on the root, and an empty list on the other ranks."""
        self._wait_for_ranks()
        return (self.mpi_communicator.gather(value) or []) if self.mpi_communicator else [value]

    def scatter[T](self, values: list[T]) -> T:
        """Return this rank's element of the root's `values`."""
        self._wait_for_ranks()
        if not self.mpi_communicator:
            return values[0]
        # The default scatter holds two copies of every rank's value at once; pkl5 holds none.
        from mpi4py.util import pkl5

        return cast(T, pkl5.Intracomm(self.mpi_communicator).scatter(values))

    def allgather[T](self, value: T) -> list[T]:
        """Return every rank's `value` on every rank."""
        self._wait_for_ranks()
        return self.mpi_communicator.allgather(value) if self.mpi_communicator else [value]

    def abort(self, status: int) -> NoReturn:
        """Terminate every rank now, with the exit `status`."""
        sys.stdout.flush()
        if self.mpi_communicator:
            time.sleep(0.5)  # MPICH's launcher discards output that it has not yet forwarded
            self.mpi_communicator.Abort(status)
        raise SystemExit(status)

    def _wait_for_ranks(self, error: Exception | None = None) -> None:
        """Run a barrier that releases the core. MPI's own busy-waits, which counts as CPU time.

        If any rank passes an `error`, the ranks that pass none raise it.
        """
        if not self.mpi_communicator:
            return
        has_failed, failure_count = array("i", [error is not None]), array("i", [0])
        request = self.mpi_communicator.Iallreduce(has_failed, failure_count)
        start_time = time.monotonic()
        while not request.Test():
            elapsed = time.monotonic() - start_time
            if elapsed < _SPIN_DURATION:
                os.sched_yield()
            else:
                time.sleep(min(elapsed / 20, _MAX_SLEEP_INTERVAL))
        Communicator.wait_seconds += time.monotonic() - start_time
        if failure_count[0]:
            errors = self.mpi_communicator.allgather(error and _create_picklable_error(error))
            if error is None:
                self.shared_error = next(filter(None, errors))
                raise self.shared_error


def get_world() -> Communicator:
    """Return the communicator of all ranks, initialising MPI if a library is installed."""
    try:
        from mpi4py import MPI
    except ImportError, RuntimeError:  # mpi4py finds no MPI library
        return Communicator()
    return Communicator(MPI.COMM_WORLD)


def _create_picklable_error(error: Exception) -> Exception:
    """Return a picklable copy of `error`. Pickling drops the traceback, so it becomes a note."""
    if isinstance(error, RankError):
        return error
    for error_type in (InputError, OSError):
        if isinstance(error, error_type):
            return error_type(str(error))
    rank_error = RankError(f"{type(error).__name__}: {error}")
    rank_error.add_note("On another rank:\n" + "".join(traceback.format_exception(error)))
    return rank_error
