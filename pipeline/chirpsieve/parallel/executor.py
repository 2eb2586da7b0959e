"""Executors, which run independent tasks in this process or on all ranks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from chirpsieve.parallel.commands import RunTasksCommand
from chirpsieve.parallel.communicator import Communicator


class Executor(Protocol):
    """Runs independent tasks, on any ranks."""

    def __call__[T](self, tasks: Sequence[Callable[[], T]], /) -> list[T]:
        """Run `tasks` and return their results in order.

        A task must be picklable, such as a `functools.partial` of a module-level function.
        """


def run_serially[T](tasks: Sequence[Callable[[], T]], /) -> list[T]:
    """Run `tasks` in this process and return their results in order."""
    return [task() for task in tasks]


@dataclass
class MpiExecutor:
    """The master's executor, which scatters tasks round-robin over the ranks of `world`.

    `cpu_seconds` accumulates the CPU time that the other ranks spend on its tasks.
    """

    world: Communicator
    cpu_seconds: float = 0.0

    def __call__[T](self, tasks: Sequence[Callable[[], T]], /) -> list[T]:
        """Run `tasks` on all ranks and return their results in order."""
        self.world.broadcast(RunTasksCommand())
        results, cpu_seconds = zip(*_scatter_and_run(self.world, tasks), strict=True)
        self.cpu_seconds += sum(cpu_seconds[1:])
        rank_count = len(results)
        return [results[index % rank_count][index // rank_count] for index in range(len(tasks))]


def run_assigned_tasks(world: Communicator) -> None:
    """Run this worker's tasks, after the master of `world` has broadcast a RunTasksCommand."""
    _scatter_and_run(world, [])


def _scatter_and_run[T](
    world: Communicator, tasks: Sequence[Callable[[], T]]
) -> list[tuple[list[T], float]]:
    """Run the master's `tasks`, and return on the master each rank's results and CPU seconds."""
    start_time = time.process_time()
    tasks_by_rank = [tasks[rank :: world.size] for rank in range(world.size)]
    # The master's own tasks bypass the scatter, which would copy their arguments.
    local_tasks = world.scatter([[], *tasks_by_rank[1:]]) or tasks_by_rank[0]
    with world.propagate_errors():
        results = run_serially(local_tasks)
    return world.gather((results, time.process_time() - start_time))
