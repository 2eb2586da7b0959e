"""The master's commands to the other ranks of a run, besides the ladders' own, and their reply."""

from dataclasses import dataclass
from pathlib import Path

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.setup import Setup
from chirpsieve.sampler.commands import LadderResult


@dataclass(frozen=True)
class SetUpWorkerCommand:
    """Build the posterior, and receive any chains of a checkpoint."""

    config: Config
    segment: Segment
    setup: Setup


@dataclass(frozen=True)
class CheckpointCommand:
    """Write the chains to the new checkpoint file at `path`."""

    path: Path


@dataclass(frozen=True)
class WorkerResult:
    """One rank's reply to a ladder command.

    Attributes:
        cpu_seconds: That it has spent on this job.
        wait_seconds: That it has waited for other ranks.
        is_interrupted: Whether it has received a signal.
    """

    ladder_results: list[LadderResult]
    cpu_seconds: float
    wait_seconds: float
    is_interrupted: bool
