"""The glitch model's parameters, fixed proposals and tuning."""

from dataclasses import dataclass
from typing import Annotated

from chirpsieve.models.stored import StoredAs
from chirpsieve_kernels.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class GlitchState:
    """`wavelets` holds rows (t0, f0, Q, A, phi) by detector name."""

    wavelets: Annotated[dict[str, FloatArray], StoredAs("glitch/{detector}")]


@dataclass(frozen=True)
class BirthProposal:
    """Where one detector's wavelets are born.

    Attributes:
        tiles: The rows of its `Tiling`.
        cell_weights: The relative probability of each cell.
        peaks: Rows (t0, f0, Q) near which some births are proposed.
    """

    tiles: Annotated[FloatArray, StoredAs("glitch/{detector}/tiles")]
    cell_weights: Annotated[FloatArray, StoredAs("glitch/{detector}/births")]
    peaks: Annotated[FloatArray, StoredAs("glitch/{detector}/peaks")]


@dataclass(frozen=True)
class GlitchPrior:
    """`births` is by detector name. The prior itself follows from the config and reference PSD."""

    births: dict[str, BirthProposal]


@dataclass(frozen=True)
class GlitchTuning:
    """`step_counts` holds each detector's steps in one scan."""

    step_counts: Annotated[IntArray, StoredAs("glitch/steps")]
