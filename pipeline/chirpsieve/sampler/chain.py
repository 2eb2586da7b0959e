"""A tempered chain's whole state."""

from dataclasses import dataclass, field

from chirpsieve.moves.context import AcceptanceCounts, MoveContext
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import FloatArray


@dataclass
class ChainStatistics:
    """One temperature level's counts since the last adaptation.

    Attributes:
        swap_probability_sum: Of the attempted swaps with the next hotter level.
        round_trips: On the cold level, the states that have returned from the hottest.
    """

    beta: float
    acceptance_counts: AcceptanceCounts
    swap_probability_sum: float
    swap_attempts: int
    round_trips: int

    @property
    def swap_rate(self) -> float:
        """The mean acceptance probability of swaps with the next hotter level."""
        return self.swap_probability_sum / max(self.swap_attempts, 1)


@dataclass
class Chain:
    """One temperature level. Swaps exchange only `parameters` and `has_visited_hottest`.

    Attributes:
        reference_state: The ladder's state whose residual tempers the spectrum.
        fiducial: The ladder's states on which the fast likelihoods are centred.
        traces: By model name, a row for each sweep of the current adaptation window.
    """

    context: MoveContext
    parameters: Parameters
    reference_state: Parameters
    fiducial: Parameters
    has_visited_hottest: bool = False
    traces: dict[str, list[FloatArray]] = field(default_factory=dict)
    swap_probability_sum: float = 0.0
    swap_attempts: int = 0
    round_trips: int = 0

    def get_statistics(self) -> ChainStatistics:
        """A snapshot of the counts."""
        return ChainStatistics(
            self.context.beta,
            dict(self.context.acceptance_counts),
            self.swap_probability_sum,
            self.swap_attempts,
            self.round_trips,
        )

    def reset_statistics(self) -> None:
        """Discard the counts and traces, at the end of an adaptation window."""
        self.context.acceptance_counts, self.traces = {}, {}
        self.swap_probability_sum, self.swap_attempts, self.round_trips = 0.0, 0, 0
