"""The signal model's parameters, fixed proposals and tuning."""

from dataclasses import dataclass
from typing import Annotated

from chirpsieve.models.stored import StoredAs
from chirpsieve_kernels.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class SignalState:
    """A coherent signal.

    Attributes:
        wavelets: Rows (t0, f0, Q, A, phi), with the time and phase in the reference detector.
        angles: The Earth-fixed longitude, sin(declination), psi and the ellipticity.
    """

    wavelets: Annotated[FloatArray, StoredAs("signal/wavelets")]
    angles: Annotated[FloatArray, StoredAs("signal/angles")]


@dataclass(frozen=True)
class SignalPrior:
    """The birth proposal: the `tiles` of a `Tiling`, and the `cell_weights` of its cells."""

    tiles: Annotated[FloatArray, StoredAs("signal/tiles")]
    cell_weights: Annotated[FloatArray, StoredAs("signal/births")]


@dataclass(frozen=True)
class SignalTuning:
    """`step_counts` holds one value, the wavelet sampler's steps in one scan."""

    step_counts: Annotated[IntArray, StoredAs("signal/steps")]
