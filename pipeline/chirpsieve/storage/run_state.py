"""The master rank's part of a checkpoint."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.setup import Setup
from chirpsieve.sampler.progress import Progress
from chirpsieve.sampler.samples import Samples


@dataclass
class RunState:
    """All of a run but its chains.

    Attributes:
        config: With every default and automatic setting filled in.
        given_keys: The dotted config keys that the user set when the run began.
        config_directory: Where the config's relative paths last started.
        fingerprints: The SHA-256 of the values read, by config key.
        versions: Of the software that last worked on the run.
        revisions: The changes to automatic settings so far, as summary.json lists them. None if
            the run began before there were any, and so keeps all its settings.
        cpu_seconds: Over all ranks and jobs.
    """

    config: Config
    given_keys: list[str]
    config_directory: Path
    fingerprints: dict[str, str]
    versions: dict[str, str]
    segment: Segment
    setup: Setup
    progress: Progress
    samples: Samples
    revisions: list[dict[str, Any]] | None
    cpu_seconds: float = 0.0
