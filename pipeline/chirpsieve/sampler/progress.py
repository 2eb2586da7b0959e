"""The scheduler's state."""

from dataclasses import dataclass, field
from enum import Enum, auto

from chirpsieve.sampler.chain import ChainStatistics
from chirpsieve.sampler.convergence import Diagnostics

# In scans.
FIRST_WINDOW_LENGTH = 4


class Action(Enum):
    """What the ladders do next."""

    INITIALIZE = auto()
    SAMPLE = auto()
    ADAPT = auto()
    CHECK = auto()
    STOP = auto()


@dataclass
class Progress:
    """Where a run stands.

    Attributes:
        warmup_converged: Whether the ladders agreed in the last adaptation window.
        window_length: Of the current adaptation window, in scans.
        search_count: The searches for starting points so far.
        refinement: The accuracy level of the fast likelihoods.
        next_assessment: The sweep at which convergence is next assessed.
        likelihood_error: From the last check of the fast likelihoods, in ln L.
        chain_statistics: By ladder and temperature index.
    """

    action: Action = Action.INITIALIZE
    in_warmup: bool = True
    warmup_converged: bool = False
    warmup_sweeps: int = 0
    warmup_scans: int = 0
    sweeps_per_scan: int = 1
    scans_per_command: int = 1
    window_length: int = FIRST_WINDOW_LENGTH
    search_count: int = 0
    refinement: int = 0
    next_assessment: int = 0
    likelihood_error: float = 0.0
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    chain_statistics: list[list[ChainStatistics]] = field(default_factory=list)
