"""What the master does in `chirpsieve run`: start or resume, direct the ranks, save, finish."""

import logging
import time
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.errors import EXIT_INTERRUPTED, EXIT_SUCCESS, InputError
from chirpsieve.io.atomic import remove_temporary_files
from chirpsieve.io.lease import Lease
from chirpsieve.io.names import LOG_FILE
from chirpsieve.models.joint.defaults import resolve_inputs
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.parallel.executor import MpiExecutor
from chirpsieve.products.write import has_products, write_products
from chirpsieve.run.commands import CheckpointCommand, SetUpWorkerCommand, WorkerResult
from chirpsieve.run.display import Display
from chirpsieve.run.interrupts import Interrupts
from chirpsieve.run.monitor import Monitor
from chirpsieve.run.resume import list_given_keys, restore_defaults
from chirpsieve.run.revision import is_review_due
from chirpsieve.run.state import (
    create_scheduler,
    create_state,
    restart_if_revised,
    restore_state,
    validate_run_directory,
)
from chirpsieve.run.stopwatch import Stopwatch
from chirpsieve.run.worker import Worker
from chirpsieve.sampler.progress import Action
from chirpsieve.sampler.scheduler import Scheduler
from chirpsieve.sampler.statistics import collect_result
from chirpsieve.storage.checkpoint import CheckpointStore
from chirpsieve.storage.codec import decode_run_state, encode_run_state
from chirpsieve.storage.run_state import RunState

log = logging.getLogger(__name__)

type Restart = tuple[RunState, Inputs]


class _Cancelled(BaseException):
    """A signal cancelled work that began with everything saved."""


@dataclass
class Job:
    """One attempt by the ranks of `world` to finish the run in `directory`.

    Attributes:
        deadline: On the monotonic clock.
        shares_process: Whether other runs share the MPI job, the terminal and this process.
    """

    world: Communicator
    interrupts: Interrupts
    directory: Path
    deadline: float
    shares_process: bool = False

    def run(self, config: Config, config_directory: Path) -> int:
        """Run `config`, whose paths start in `config_directory`; return the exit status."""
        self._cpu_origin = time.process_time() if self.shares_process else 0.0
        self._stopwatch, self._checkpoints = Stopwatch(), CheckpointStore(self.directory)
        self._lease: Lease | None = None
        with Display(quiet=self.shares_process) as self._display, ExitStack() as self._exit_stack:
            try:
                state, inputs, records = self._open_run(config, config_directory)
                while isinstance(outcome := self._continue_run(state, inputs, records), tuple):
                    (state, inputs), records = outcome, []
                return outcome
            except _Cancelled:
                return EXIT_INTERRUPTED

    def _open_run(
        self, config: Config, config_directory: Path
    ) -> tuple[RunState, Inputs, list[bytes]]:
        given_keys, executor = list_given_keys(config), MpiExecutor(self.world)
        records, saved = (
            self._lock_directory() if self._checkpoints.has_checkpoint() else ([], None)
        )
        if saved:
            config = restore_defaults(config, saved, self.directory)
        with self._allow_cancellation():
            resumed_config = saved.config if saved else None
            inputs = resolve_inputs(config, config_directory, executor, resumed_config)
        # A new run's directory is created only now, so that refused input leaves nothing behind.
        if not self._lease:
            records, saved = self._lock_directory()
        validate_run_directory(inputs, saved, self.directory, self.world.size)
        self._display.add_log_file(self.directory / LOG_FILE)
        if saved:
            state = restore_state(saved, inputs, self.world.size)
        else:
            with self._allow_cancellation():
                state, inputs = create_state(
                    inputs, given_keys, config_directory, self.world.size, executor
                )
        state.config_directory = config_directory.resolve()
        remove_temporary_files(self.directory)
        self._earlier_cpu = state.cpu_seconds
        return state, replace(inputs, segment=state.segment), records

    def _lock_directory(self) -> tuple[list[bytes], RunState | None]:
        """Take the lease, and return the records and the state of any checkpoint."""
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            self._lease = self._exit_stack.enter_context(Lease(self.directory))
        except OSError as error:
            raise InputError(f"--out {self.directory}: {error.strerror}") from error
        records = self._checkpoints.load_records()
        return records, decode_run_state(records[0]) if records else None

    def _continue_run(self, state: RunState, inputs: Inputs, records: list[bytes]) -> int | Restart:
        """Returns the exit status, or a new start if the automatic settings were revised."""
        command = self.world.broadcast(SetUpWorkerCommand(state.config, state.segment, state.setup))
        worker = Worker(self.world, command, self.interrupts, records, self._cpu_origin)
        scheduler = create_scheduler(state, worker.posterior)
        monitor = Monitor(self.directory, self._display, state, scheduler, worker.posterior)
        if state.progress.action == Action.STOP and has_products(
            self.directory, scheduler.status, state.samples.sweep_count
        ):
            log.info("The run is already finished, and %s", scheduler.status)
            return EXIT_SUCCESS
        if state.progress.action == Action.INITIALIZE:
            self._write_checkpoint(worker, state)
        self._stopwatch.record_phase("setup")
        results, restart = self._execute_commands(worker, state, scheduler, monitor)
        if restart:
            return restart
        monitor.report_progress(force=True)
        if results:
            log.debug(
                "Each rank's seconds of CPU: %s; of waiting: %s",
                ", ".join(f"{result.cpu_seconds:.1f}" for result in results),
                ", ".join(f"{result.wait_seconds:.1f}" for result in results),
            )
        if state.progress.action != Action.STOP:
            log.info("Checkpointed. The same command resumes from here")
            return EXIT_INTERRUPTED
        counted_cpu = self._cpu_origin + (results[0].cpu_seconds if results else 0)
        self._write_products(inputs, state, worker, scheduler, state.cpu_seconds - counted_cpu)
        log.log(
            logging.INFO if scheduler.status == "converged" else logging.WARNING,
            "Finished, %s: %s. Results are in %s",
            scheduler.status,
            monitor.describe_progress(),
            self.directory,
        )
        return EXIT_SUCCESS

    def _execute_commands(
        self, worker: Worker, state: RunState, scheduler: Scheduler, monitor: Monitor
    ) -> tuple[list[WorkerResult], Restart | None]:
        """Continue until the run finishes or restarts, or the job must stop.

        Returns the ranks' last results, and any new start.
        """
        progress, checkpoint_time, must_stop = state.progress, time.monotonic(), False
        results: list[WorkerResult] = []
        while not must_stop and (command := scheduler.create_command()):
            if is_review_due(state):
                executor = MpiExecutor(self.world)
                if restart := restart_if_revised(
                    state, worker.posterior, self.world.size, executor
                ):
                    return results, restart
            monitor.report_progress()
            is_search = progress.action == Action.INITIALIZE
            with self._allow_cancellation() if is_search else nullcontext():
                results = worker.execute_command(self.world.broadcast(command))
            phase = "warm-up" if progress.in_warmup else "sampling"
            self._stopwatch.record_phase("search" if is_search else phase)
            scheduler.process_results(command, [x for y in results for x in y.ladder_results])
            state.cpu_seconds = self._earlier_cpu + sum(result.cpu_seconds for result in results)
            must_stop = any(x.is_interrupted for x in results) or time.monotonic() >= self.deadline
            is_due = time.monotonic() - checkpoint_time >= state.config.checkpoint.interval
            # Searches and products can be cancelled, so each needs a checkpoint before it.
            is_boundary = is_search or progress.action in (Action.INITIALIZE, Action.STOP)
            if must_stop or is_due or is_boundary:
                self._write_checkpoint(worker, state)
                checkpoint_time = time.monotonic()
            self._stopwatch.record_phase("master")
        return results, None

    def _write_products(
        self,
        inputs: Inputs,
        state: RunState,
        worker: Worker,
        scheduler: Scheduler,
        other_cpu_seconds: float,
    ) -> None:
        """`other_cpu_seconds` is the run's CPU time so far outside this process."""
        executor, posterior = MpiExecutor(self.world), worker.posterior

        def get_cpu_seconds() -> float:
            return other_cpu_seconds + executor.cpu_seconds + time.process_time()

        with self._allow_cancellation():
            result = collect_result(scheduler, posterior, state.revisions)
            write_products(
                self.directory, inputs, state.setup, posterior, result, get_cpu_seconds, executor
            )
        self._stopwatch.record_phase("products")
        log.debug("This job's seconds by phase: %s", self._stopwatch)

    def _write_checkpoint(self, worker: Worker, state: RunState) -> None:
        assert self._lease
        start_time = time.monotonic()
        try:
            with self._checkpoints.commit_checkpoint() as path:
                command = self.world.broadcast(CheckpointCommand(path))
                worker.write_checkpoint(command, encode_run_state(state))
                self._lease.verify()
        except (OSError, RuntimeError) as error:
            raise OSError(
                f"cannot write a checkpoint, but the last one is intact: {error}"
            ) from error
        log.debug("Checkpoint written in %.3f s", time.monotonic() - start_time)

    def _allow_cancellation(self) -> AbstractContextManager[None]:
        """Let a signal end long work on all ranks, which must begin with everything saved."""
        # Stopping other ranks in mid-work needs an MPI abort, which would end the other runs too.
        if self.shares_process and self.world.size > 1:
            return nullcontext()
        return self.interrupts.handle_immediately(self._cancel)

    def _cancel(self) -> NoReturn:
        log.info("Interrupted. The same command resumes from the last checkpoint")
        if self.shares_process:
            raise _Cancelled
        if self._lease:
            self._lease.release()
        self.world.abort(EXIT_INTERRUPTED)
