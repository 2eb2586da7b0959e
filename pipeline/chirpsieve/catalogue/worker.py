"""What every rank does in `chirpsieve catalogue`: join a group, and run that group's events."""

import time

from chirpsieve.catalogue.commands import LeaveGroupCommand, RunQueueCommand, StartEventCommand
from chirpsieve.catalogue.leader import GroupLeader
from chirpsieve.catalogue.outcome import Outcome
from chirpsieve.parallel.commands import ExitCommand
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.run.interrupts import Interrupts
from chirpsieve.run.worker import serve


def serve_catalogue(world: Communicator, interrupts: Interrupts) -> int:
    """Execute the commands that the master of `world` broadcasts, and return the exit status.

    `interrupts` is this process's signal state.
    """
    while True:
        match world.broadcast(None):
            case RunQueueCommand() as command:
                run_queue(command, world, interrupts)
            case ExitCommand(status):
                return status
            case unexpected:
                raise TypeError(f"unexpected command from the master: {unexpected!r}")


def run_queue(
    command: RunQueueCommand, world: Communicator, interrupts: Interrupts
) -> dict[str, Outcome]:
    """Execute `command`, collectively on all ranks of `world`, until done or `interrupts` is set.

    Returns:
        On the master, the outcome of each event that was started, by name. Elsewhere, empty.
    """
    group_index = command.queue.get_group_index(world.rank, world.size)
    group = world.split(group_index)
    outcomes = {}
    if group.rank:
        _serve_group(group, interrupts)
    else:
        deadline = time.monotonic() + command.seconds_left
        leader = GroupLeader(group, interrupts, command.output_directory, deadline)
        outcomes = leader.run_events(command.queue.claim_events(group_index))
    return {name: outcome for part in world.gather(outcomes) for name, outcome in part.items()}


def _serve_group(group: Communicator, interrupts: Interrupts) -> None:
    while True:
        match group.broadcast(None):
            case StartEventCommand():
                serve(group, interrupts, time.process_time())
            case LeaveGroupCommand():
                return
            case unexpected:
                raise TypeError(f"unexpected command from the group's leader: {unexpected!r}")
