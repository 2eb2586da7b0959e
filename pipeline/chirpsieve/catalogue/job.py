"""The master's side of `chirpsieve catalogue`: queues the unfinished events, and reports."""

import sys
import time
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from chirpsieve.catalogue.commands import RunQueueCommand
from chirpsieve.catalogue.console import print_message
from chirpsieve.catalogue.event import Event
from chirpsieve.catalogue.index import write_index
from chirpsieve.catalogue.names import INDEX_PAGE_FILE, QUEUE_DIRECTORY
from chirpsieve.catalogue.ordering import sort_longest_first
from chirpsieve.catalogue.outcome import Outcome, is_finished
from chirpsieve.catalogue.queue import EventQueue
from chirpsieve.catalogue.status import write_listing
from chirpsieve.catalogue.worker import run_queue
from chirpsieve.errors import (
    EXIT_BAD_INPUT,
    EXIT_FAILURE,
    EXIT_INTERRUPTED,
    EXIT_SUCCESS,
    InputError,
)
from chirpsieve.io.directories import create_output_directory
from chirpsieve.io.lease import Lease
from chirpsieve.io.names import LOG_FILE
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.run.interrupts import Interrupts


@dataclass(frozen=True)
class CatalogueJob:
    """Starts or resumes the events of a catalogue.

    Attributes:
        world: All ranks; this process is rank 0.
        interrupts: This process's signal state.
        output_directory: Receives the index and one run directory per event.
        deadline: When to checkpoint and stop (s, monotonic clock).
        min_group_size: The minimum number of ranks per event.
    """

    world: Communicator
    interrupts: Interrupts
    output_directory: Path
    deadline: float
    min_group_size: int = 1

    def run(self, events: list[Event], index: int | None = None) -> int:
        """Run all `events`, or only the one at `index`, and return the exit status."""
        directory = self.output_directory
        if index is not None and index >= len(events):
            raise InputError(f"--index {index}: the events are numbered 0 to {len(events) - 1}")
        if (directory / LOG_FILE).is_file():
            raise InputError(f"--out {directory}: contains a single run; use a new directory")
        create_output_directory(directory)
        selected = events if index is None else [events[index]]
        # The tasks of an array job share the directory, so each leases only its event's.
        with Lease(directory) if index is None else nullcontext():
            write_listing(directory, events)
            pending = [
                event
                for event in selected
                if not is_finished(directory / event.directory_name, event.digest)
            ]
            outcomes = self._run_events(pending) if pending else {}
            write_index(directory)
        ended_count = sum(not outcome.was_interrupted for outcome in outcomes.values())
        remaining_count = len(pending) - ended_count
        self._print_report(len(selected), remaining_count, outcomes)
        return EXIT_INTERRUPTED if remaining_count else _combine_exit_statuses(outcomes.values())

    def _run_events(self, events: list[Event]) -> dict[str, Outcome]:
        directory, rank_count = self.output_directory, self.world.size
        group_count = max(1, min(len(events), rank_count // self.min_group_size))
        queue = EventQueue(sort_longest_first(events), group_count, directory / QUEUE_DIRECTORY)
        write_index(directory)
        print_message(
            f"{len(events)} event(s) to run, on {rank_count} rank(s) in {group_count} group(s)"
        )
        with queue.open():
            command = RunQueueCommand(queue, directory, self.deadline - time.monotonic())
            return run_queue(self.world.broadcast(command), self.world, self.interrupts)

    def _print_report(
        self, event_count: int, remaining_count: int, outcomes: dict[str, Outcome]
    ) -> None:
        failures = {name: outcome for name, outcome in outcomes.items() if outcome.has_failed}
        finished_count = event_count - len(failures) - remaining_count
        hint = "; run the same command to resume" if remaining_count else ""
        print_message(
            f"{finished_count} finished, {len(failures)} failed, {remaining_count} left{hint}. "
            f"See {self.output_directory / INDEX_PAGE_FILE}"
        )
        for name, outcome in failures.items():
            print(f"chirpsieve: {name}: {outcome.message}", file=sys.stderr)


def _combine_exit_statuses(outcomes: Iterable[Outcome]) -> int:
    """Return the most severe exit status among `outcomes`."""
    statuses = {outcome.exit_status for outcome in outcomes}
    by_severity = (EXIT_FAILURE, EXIT_BAD_INPUT)
    return next((status for status in by_severity if status in statuses), EXIT_SUCCESS)
