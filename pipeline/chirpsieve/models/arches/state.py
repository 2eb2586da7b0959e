"""The arch model's parameters, fixed proposals and tuning."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from chirpsieve.models.stored import StoredAs
from chirpsieve_kernels.arches.grid import MAX_FOURIER_MODES, MAX_MODULATION_MODES
from chirpsieve_kernels.arrays import FloatArray, IntArray

# The column of a track that holds the fundamental's apex (Hz). The other coefficients follow it.
FIRST_COEFFICIENT = 4
TRACK_SIZE = FIRST_COEFFICIENT + MAX_FOURIER_MODES + 2 * MAX_MODULATION_MODES


class Arches(NamedTuple):
    """One detector's arches.

    Attributes:
        tracks: Rows (centre time and half-duration in seconds, modulation frequency in Hz,
            spectral index, the fundamental's coefficients in Hz).
        terms: Rows (track index, harmonic, order of the envelope, A in strain, phi in radians).
    """

    tracks: Annotated[FloatArray, StoredAs("arches/{detector}/tracks")]
    terms: Annotated[FloatArray, StoredAs("arches/{detector}/terms")]

    @property
    def parameter_count(self) -> int:
        """The number of real parameters that fix the strain."""
        is_nonzero = self.tracks[:, FIRST_COEFFICIENT:] != 0
        is_modulated = is_nonzero[:, MAX_FOURIER_MODES]
        track_count, term_count = len(self.tracks), len(self.terms)
        return int(3 * track_count + is_modulated.sum() + is_nonzero.sum() + 2 * term_count)

    @property
    def effective_dimension(self) -> float:
        """The approximate Occam penalty, as an equivalent wavelet count."""
        return self.parameter_count / 6


NO_ARCHES = Arches(np.empty((0, TRACK_SIZE)), np.empty((0, 5)))


@dataclass(frozen=True)
class ArchesState:
    """`arches` is by detector name."""

    arches: dict[str, Arches]


@dataclass(frozen=True)
class ArchesPrior:
    """`birth_sites` holds, by detector name, the tracks near which arches are born."""

    birth_sites: Annotated[dict[str, FloatArray], StoredAs("arches/{detector}/sites")]


@dataclass(frozen=True)
class ArchesTuning:
    """`step_counts` holds each detector's steps in one scan."""

    step_counts: Annotated[IntArray, StoredAs("arches/steps")]
