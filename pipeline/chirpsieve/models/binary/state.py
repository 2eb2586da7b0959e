"""The binary's parameters, data-dependent prior and tuning."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from chirpsieve.models.stored import StoredAs
from chirpsieve_kernels.arrays import FloatArray

# Indices into a source vector. The first six are intrinsic. The longitude is Earth-fixed, and the
# time counts from the segment's start. The spins are the aligned components, and the inclination
# is theta_jn. An in-plane fraction is a spin's in-plane component over the largest that its aligned
# component allows. An aligned-spin (2, 2) binary lacks the last four.
(
    CHIRP_MASS,
    MASS_RATIO,
    SPIN_1,
    SPIN_2,
    LAMBDA_1,
    LAMBDA_2,
    DISTANCE,
    PHASE,
    COS_IOTA,
    PSI,
    LONGITUDE,
    SIN_DEC,
    TIME,
    IN_PLANE_1,
    IN_PLANE_2,
    PHI_12,
    PHI_JL,
) = range(17)
INTRINSIC = slice(0, 6)
# With precession or higher modes, a change in any of these needs a waveform call.
WAVEFORM_PARAMETERS = np.r_[INTRINSIC, COS_IOTA, IN_PLANE_1, IN_PLANE_2, PHI_12, PHI_JL]


@dataclass(frozen=True)
class BinaryState:
    """A binary, as the detectors see it.

    Attributes:
        source: A vector with the indices above.
        calibration: For each detector that has an envelope, a row of the amplitude errors at the
            spline's nodes and then the phase errors (rad). None if no detector has one.
    """

    source: Annotated[FloatArray, StoredAs("cbc")]
    calibration: Annotated[FloatArray | None, StoredAs("cbc/calibration")] = None


@dataclass(frozen=True)
class CalibrationPrior:
    """By the name of each detector with an envelope, `tables` holds five rows.

    They are the nodes (Hz), the means of the amplitude and phase errors, and the sigmas of those.
    """

    tables: Annotated[dict[str, FloatArray], StoredAs("cbc/calibration/{detector}")]


@dataclass(frozen=True)
class ProposalTuning:
    """The proposals that call the waveform, in the free sampling coordinates.

    Attributes:
        shear: Each intrinsic coordinate's slope against the symmetric mass ratio.
        history: Earlier samples, for differential evolution.
        directions: The Fisher matrix's eigenvectors, each one sigma long.
        mixture_weights: Of the components of the independence proposal.
        mixture_means: Of the same components.
        mixture_factors: The Cholesky factors of their covariances.
    """

    shear: Annotated[FloatArray, StoredAs("cbc/bend")]
    history: Annotated[FloatArray, StoredAs("cbc/history")]
    directions: Annotated[FloatArray, StoredAs("cbc/directions")]
    mixture_weights: Annotated[FloatArray, StoredAs("cbc/weights")]
    mixture_means: Annotated[FloatArray, StoredAs("cbc/means")]
    mixture_factors: Annotated[FloatArray, StoredAs("cbc/factors")]


@dataclass(frozen=True)
class HarmonicTuning:
    """The tuning of a binary with precession or higher modes.

    Attributes:
        proposals: Those that call the waveform.
        branch_cuts: Where the circles of phi_12 and phi_jl are cut, in radians.
        batch_fraction: The length of a delayed-acceptance batch, relative to the longest.
    """

    proposals: ProposalTuning
    branch_cuts: Annotated[FloatArray, StoredAs("cbc/cuts")]
    batch_fraction: Annotated[float, StoredAs("cbc/length")] = 1.0
