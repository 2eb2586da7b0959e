"""The commands that the scheduler gives the ladders, and their results. None depends on a clock.

`refinement` is the accuracy level of the fast likelihoods.
"""

from dataclasses import dataclass, field

from chirpsieve.models.joint.scan import CostEstimate
from chirpsieve.models.model import Columns
from chirpsieve.moves.protocol import Parameters
from chirpsieve.sampler.chain import ChainStatistics


@dataclass(frozen=True)
class InitializeCommand:
    """Search for a starting point. `attempt` counts the earlier searches."""

    attempt: int


@dataclass(frozen=True)
class SampleCommand:
    """Run Gibbs scans.

    Attributes:
        in_warmup: Whether to record traces for adaptation.
        sweeps: Whole scans, numbered from the start of the adaptation window or of sampling.
        row_stride: The cold chain returns a row for each sweep that is a multiple of this.
        draw_stride: It returns all its parameters for each multiple of this.
    """

    refinement: int
    in_warmup: bool
    sweeps: range
    sweeps_per_scan: int
    row_stride: int
    draw_stride: int


@dataclass(frozen=True)
class AdaptCommand:
    """End an adaptation window: fit the proposals, temperatures and fiducial states."""

    refinement: int


@dataclass(frozen=True)
class CheckCommand:
    """Compare the fast likelihoods with the reference one, on each ladder's `draws`."""

    refinement: int
    draws: list[list[Parameters]]


type LadderCommand = InitializeCommand | SampleCommand | AdaptCommand | CheckCommand


@dataclass
class LadderResult:
    """One rank's result for its part of one ladder. Only the cold chain's rank fills it all in.

    Attributes:
        statistics: By temperature index.
        likelihood_error: The largest range over the draws of a fast likelihood's error in ln L.
        has_restarted: Whether an initialisation replaced the chains.
        cost: After an initialisation or an adaptation.
    """

    ladder_index: int
    statistics: dict[int, ChainStatistics] = field(default_factory=dict)
    rows: list[Columns] = field(default_factory=list)
    draws: list[Parameters] = field(default_factory=list)
    likelihood_error: float = 0.0
    has_restarted: bool = False
    cost: CostEstimate | None = None
