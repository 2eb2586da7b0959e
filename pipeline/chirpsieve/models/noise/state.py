"""The noise model's parameters, data-dependent prior and tuning."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from chirpsieve.models.stored import StoredAs
from chirpsieve_kernels.arrays import FloatArray, IntArray

NO_LINES: FloatArray = np.empty((0, 3))


class SpectrumState(NamedTuple):
    """One detector's spectrum.

    Attributes:
        knots: Rows (frequency in Hz, ln PSD less the baseline).
        lines: Rows (frequency in Hz, half width in Hz, contrast). The contrast is the line's peak
            over the prior's central spectrum.
    """

    knots: Annotated[FloatArray, StoredAs("noise/{detector}/knots")]
    lines: Annotated[FloatArray, StoredAs("noise/{detector}/lines")]


@dataclass(frozen=True)
class NoiseState:
    """`spectra` is by detector name."""

    spectra: dict[str, SpectrumState]


@dataclass(frozen=True)
class SpectrumPrior:
    """One detector's prior. A knot's value is a mixture of a normal and a wide component.

    Attributes:
        knot_table: Three rows: the knot grid (Hz), and the normal's mean and sigma on it.
        wide_fraction: The probability of the wide component.
        curves: Three rows, by bin of the band: the baseline of ln S, a soft upper bound on S
            (1/Hz), and its log-prior penalty. Wherever S exceeds the bound, by a knot, by the
            spline between knots or by a line, the prior gains exp(-penalty (1 - bound / S)).
    """

    knot_table: Annotated[FloatArray, StoredAs("noise/{detector}/knot_prior")]
    wide_fraction: Annotated[float, StoredAs("noise/{detector}/wide_share")]
    curves: Annotated[FloatArray, StoredAs("noise/{detector}/curves")]

    @property
    def knot_grid(self) -> FloatArray:
        """The frequencies (Hz) at which knots may lie."""
        return self.knot_table[0]

    @property
    def knot_means(self) -> FloatArray:
        """The central value of a knot at each frequency of the grid."""
        return self.knot_table[1]

    @property
    def baseline(self) -> FloatArray:
        """The fixed part of ln S, by bin of the band."""
        return self.curves[0]

    def compute_central_psd(self, frequencies: FloatArray) -> FloatArray:
        """The PSD (1/Hz) at the prior's centre, given the `frequencies` (Hz) of its bins."""
        return np.exp(self.baseline + np.interp(frequencies, self.knot_grid, self.knot_means))


@dataclass(frozen=True)
class NoisePrior:
    """By detector name: the `spectra` priors, and the `excess_power` that guides line births.

    The excess power is a periodogram over the continuum, by bin of the band.
    """

    spectra: dict[str, SpectrumPrior]
    excess_power: Annotated[dict[str, FloatArray], StoredAs("noise/{detector}/excess")]


@dataclass(frozen=True)
class NoiseTuning:
    """`step_counts` holds a row (knot steps, line steps) of one scan for each detector."""

    step_counts: Annotated[IntArray, StoredAs("noise/steps")]
