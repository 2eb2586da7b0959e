"""What every rank does in a run: execute the master's commands on its own chains."""

import time

from chirpsieve.models.registry import create_posterior
from chirpsieve.parallel.commands import ExitCommand, RunTasksCommand
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.parallel.executor import run_assigned_tasks
from chirpsieve.run.commands import CheckpointCommand, SetUpWorkerCommand, WorkerResult
from chirpsieve.run.interrupts import Interrupts
from chirpsieve.sampler.commands import LadderCommand
from chirpsieve.sampler.ladder import Ladder
from chirpsieve.sampler.layout import assign_chains
from chirpsieve.storage.checkpoint import write_records
from chirpsieve.storage.codec import decode_chain, encode_chain, get_record_index


class Worker:
    """One rank's chains. Every rank constructs it and calls each method, in the same order.

    Args:
        world: The ranks of the run.
        command: What to sample.
        interrupts: This process's signals.
        records: On the master, those of the checkpoint to resume from, if there is one.
        cpu_origin: The CPU time (s) that this process spent on other runs.
    """

    def __init__(
        self,
        world: Communicator,
        command: SetUpWorkerCommand,
        interrupts: Interrupts,
        records: list[bytes],
        cpu_origin: float = 0.0,
    ) -> None:
        self._world, self._interrupts, self._cpu_origin = world, interrupts, cpu_origin
        self._temperature_count = command.config.sampler.temperatures
        with world.propagate_errors():
            self._create_ladders(command, records)

    def execute_command(self, command: LadderCommand) -> list[WorkerResult]:
        """Execute `command` on this rank's ladders. On the master, return every rank's result."""
        with self._world.propagate_errors(), self._ladder_communicator.propagate_errors():
            results = [ladder.execute_command(command) for ladder in self._ladders.values()]
        cpu_seconds = time.process_time() - self._cpu_origin
        return self._world.gather(
            WorkerResult(results, cpu_seconds, Communicator.wait_seconds, self._interrupts.received)
        )

    def write_checkpoint(self, command: CheckpointCommand, master_record: bytes = b"") -> None:
        """Write this rank's chains as `command` says, and on the master its `master_record`."""
        records = {0: master_record} if master_record else {}
        with self._world.propagate_errors():
            for index, ladder in self._ladders.items():
                for level, chain in ladder.chains.items():
                    record_index = get_record_index(index, level, self._temperature_count)
                    records[record_index] = encode_chain(chain)
            write_records(command.path, records, self._world)

    def _create_ladders(self, command: SetUpWorkerCommand, records: list[bytes]) -> None:
        world, config, temperature_count = self._world, command.config, self._temperature_count
        assert config.sampler.ladders
        assignments = [
            assign_chains(rank, world.size, config.sampler.ladders, temperature_count)
            for rank in range(world.size)
        ]
        local = assignments[world.rank]
        self._ladder_communicator = communicator = world.split(local.group)
        self.posterior = create_posterior(config, command.segment, command.setup)
        self._ladders = {
            index: Ladder(
                index,
                local.temperature_indices,
                communicator,
                config,
                command.setup,
                self.posterior,
            )
            for index in local.ladder_indices
        }
        # A checkpoint from before the first search has no chains.
        records_by_rank = [
            {
                (index, level): records[get_record_index(index, level, temperature_count)]
                for index in assignment.ladder_indices
                for level in assignment.temperature_indices
                if records[1:]
            }
            for assignment in assignments
        ]
        for (index, level), record in world.scatter(records_by_rank).items():
            self._ladders[index].chains[level] = decode_chain(record, self.posterior)


def serve(world: Communicator, interrupts: Interrupts, cpu_origin: float = 0.0) -> int:
    """Execute the commands of the master of `world` until it sends an exit status, and return that.

    `interrupts` and `cpu_origin` are as for `Worker`.
    """
    while not isinstance(command := world.broadcast(None), ExitCommand):
        try:
            match command:
                case RunTasksCommand():
                    run_assigned_tasks(world)
                case SetUpWorkerCommand():
                    worker = Worker(world, command, interrupts, [], cpu_origin)
                case CheckpointCommand():
                    worker.write_checkpoint(command)
                case _:
                    worker.execute_command(command)
        except Exception as error:
            # The master has every shared error too. It reports it, and sends the next command.
            if error is not world.shared_error:
                raise
    return command.status
