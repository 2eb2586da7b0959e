"""How a model asks for an automatic setting to change, once the fit shows that it is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.setup import Setup
from chirpsieve.moves.protocol import Parameters
from chirpsieve.parallel.executor import Executor


@dataclass(frozen=True)
class Revision:
    """A change after which the run starts again.

    Attributes:
        reason: A phrase for the log and the report.
        settings: New values by dotted key. If the user set any of these keys, nothing changes.
        derived_keys: Settings that follow from those. The automatic ones are resolved again.
    """

    reason: str
    settings: dict[str, Any]
    derived_keys: Sequence[str] = ()


@dataclass(frozen=True)
class RevisionContext:
    """The state of a run at which settings are reviewed.

    Attributes:
        posterior: Its fiducial states suit `draws`.
        samples: The cold chains' latest rows, or None before any chain has started.
        draws: A few of their draws; before any chain has started, the first fit.
        executor: Runs the tasks of any search.
        ladders_agree: Whether `samples` are close enough to one posterior to show its shape.
    """

    config: Config
    setup: Setup
    posterior: JointPosterior
    samples: np.ndarray | None
    draws: Sequence[Parameters]
    executor: Executor
    ladders_agree: bool
