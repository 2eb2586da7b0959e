"""The messages between ranks in `chirpsieve catalogue`."""

from dataclasses import dataclass
from pathlib import Path

from chirpsieve.catalogue.queue import EventQueue


@dataclass(frozen=True)
class RunQueueCommand:
    """From the master to all ranks: split into groups, and run the events of `queue`.

    Attributes:
        queue: The events to run, and the number of groups.
        output_directory: The parent of the events' run directories.
        seconds_left: The time until the deadline. It is relative because nodes share no clock.
    """

    queue: EventQueue
    output_directory: Path
    seconds_left: float


@dataclass(frozen=True)
class StartEventCommand:
    """From a group's leader to its workers: serve one run, until its `ExitCommand`."""


@dataclass(frozen=True)
class LeaveGroupCommand:
    """From a group's leader to its workers: the group will run no more events."""
