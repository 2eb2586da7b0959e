"""Rank 0 of a group in `chirpsieve catalogue`, which is the master of each of the group's runs."""

import copy
import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from chirpsieve.catalogue.commands import LeaveGroupCommand, StartEventCommand
from chirpsieve.catalogue.console import print_message
from chirpsieve.catalogue.event import Event
from chirpsieve.catalogue.names import OUTCOME_FILE
from chirpsieve.catalogue.outcome import Outcome
from chirpsieve.errors import EXIT_BAD_INPUT, EXIT_FAILURE, InputError
from chirpsieve.io.directories import create_output_directory
from chirpsieve.io.lease import is_lease_held
from chirpsieve.parallel.commands import ExitCommand
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.run.interrupts import Interrupts
from chirpsieve.run.status import get_run_status

# A single run derives this from the rank count. Here that would make an event's samples depend on
# the size of its group.
_DEFAULT_LADDER_COUNT = 2
_INDEX_UPDATE_INTERVAL = 30  # s


@dataclass(frozen=True)
class GroupLeader:
    """Runs events one after another on a group of ranks.

    Attributes:
        group: The group's communicator, in which this process is rank 0.
        interrupts: This process's signal state.
        output_directory: The parent of the events' run directories.
        deadline: When to checkpoint and stop (s, monotonic clock).
    """

    group: Communicator
    interrupts: Interrupts
    output_directory: Path
    deadline: float

    def run_events(self, events: Iterable[Event]) -> dict[str, Outcome]:
        """Run `events` until a signal or the deadline, and then release the group's workers.

        Returns:
            The outcome of each event that was started, by name.
        """
        # Deferred, so that workers do not import the plotting libraries.
        from chirpsieve.catalogue.index import write_index

        outcomes = {}
        last_index_time = time.monotonic()
        for event in () if self.interrupts.received else events:
            self.group.broadcast(StartEventCommand())
            outcome = outcomes[event.name] = self._run_event(event)
            self.group.broadcast(ExitCommand(outcome.exit_status))
            # The signal that interrupted the event may have reached only another rank.
            if outcome.was_interrupted or self._should_stop():
                break
            if time.monotonic() - last_index_time >= _INDEX_UPDATE_INTERVAL:
                write_index(self.output_directory)
                last_index_time = time.monotonic()
        self.group.broadcast(LeaveGroupCommand())
        return outcomes

    def _should_stop(self) -> bool:
        return self.interrupts.received or time.monotonic() >= self.deadline

    def _run_event(self, event: Event) -> Outcome:
        """Run `event`, and record and print its outcome."""
        directory = self.output_directory / event.directory_name
        outcome = self._run_job(event, directory)
        try:
            # If another job holds the lease, that job writes the outcome.
            if not is_lease_held(directory):
                copy.replace(outcome, digest=event.digest).write(directory)
        except OSError as error:
            outcome = Outcome(EXIT_FAILURE, outcome.message or str(error))
        status = f"failed: {outcome.message}" if outcome.has_failed else get_run_status(directory)
        print_message(f"{event.name}: {status}")
        return outcome

    def _run_job(self, event: Event, directory: Path) -> Outcome:
        """Run `event` in `directory`. An exception fails this event only."""
        from chirpsieve.run.job import Job

        try:
            (create_output_directory(directory) / OUTCOME_FILE).unlink(missing_ok=True)
            config = event.resolve_config()
            config.sampler.ladders = config.sampler.ladders or _DEFAULT_LADDER_COUNT
            print_message(f"{event.name}: running on {self.group.size} rank(s)")
            job = Job(self.group, self.interrupts, directory, self.deadline, shares_process=True)
            return Outcome(job.run(config, event.config_directory))
        except InputError as error:
            return Outcome(EXIT_BAD_INPUT, str(error))
        except Exception as error:
            if not isinstance(error, OSError):
                traceback.print_exc()
            return Outcome(EXIT_FAILURE, f"{type(error).__name__}: {error}")
