"""Fits the proposals that call the waveform to a chain's history."""

import numpy as np
from numpy.random import Generator

from chirpsieve.models.binary.aligned_likelihood import AlignedLikelihood
from chirpsieve.models.binary.harmonic_likelihood import HarmonicLikelihood
from chirpsieve.models.binary.mixture import fit_mixture
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import (
    COS_IOTA,
    INTRINSIC,
    MASS_RATIO,
    PHI_JL,
    SPIN_1,
    SPIN_2,
    WAVEFORM_PARAMETERS,
    HarmonicTuning,
    ProposalTuning,
)
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.binary.coordinates import SamplingCoordinates, extract_waveform_parameters
from chirpsieve_kernels.binary.intrinsic import convert_coordinates, should_combine_spins

_MAX_HISTORY = 1000
# The mixtures' pseudo-counts. A precessing binary has more dimensions to fit from as short a
# history, and its mixture predicts best with more.
_ALIGNED_PSEUDO_COUNT, _HARMONIC_PSEUDO_COUNT = 1 / 3, 2.0


def fit_aligned_tuning(
    likelihood: AlignedLikelihood, sources: FloatArray, beta: float, rng: Generator
) -> ProposalTuning:
    """Proposals for `likelihood`, fitted with `rng` to `sources` from a chain at `beta`."""
    sources, space = _thin_history(sources), likelihood.space
    shear = _fit_shear(sources, space)
    history = _convert_intrinsic(space, sources, shear, True)[:, space.free_intrinsic]
    directions = _compute_aligned_directions(likelihood, sources[-1], shear, beta)
    return _fit_proposals(shear, history, directions, _ALIGNED_PSEUDO_COUNT, rng)


def fit_harmonic_tuning(
    likelihood: HarmonicLikelihood, sources: FloatArray, beta: float, rng: Generator
) -> HarmonicTuning:
    """Proposals for `likelihood`, fitted with `rng` to `sources` from a chain at `beta`."""
    sources, space = _thin_history(sources), likelihood.space
    rows, shear = extract_waveform_parameters(sources), _fit_shear(sources, space)
    # Each azimuth's branch cut is opposite its circular mean.
    branch_cuts = np.angle(np.exp(1j * rows[:, -2:]).sum(axis=0)) + np.pi
    coordinates = SamplingCoordinates(*space.waveform_box, shear, branch_cuts)
    history = coordinates.convert(rows, True)[:, np.flatnonzero(space.waveform_box[1])]
    directions = _compute_harmonic_directions(likelihood, sources[-1], coordinates, beta)
    proposals = _fit_proposals(shear, history, directions, _HARMONIC_PSEUDO_COUNT, rng)
    return HarmonicTuning(proposals, branch_cuts)


def _thin_history(sources: FloatArray) -> FloatArray:
    return sources[:: -(-len(sources) // _MAX_HISTORY)]


def _fit_proposals(
    shear: FloatArray,
    history: FloatArray,
    directions: FloatArray,
    pseudo_count: float,
    rng: Generator,
) -> ProposalTuning:
    history = np.ascontiguousarray(history)
    weights, means, covariances = fit_mixture(history, directions.T @ directions, pseudo_count, rng)
    factors = np.linalg.cholesky(covariances)
    return ProposalTuning(shear, history, directions, weights, means, factors)


def _convert_intrinsic(
    space: BinarySpace, rows: FloatArray, shear: FloatArray, to_coordinates: bool
) -> FloatArray:
    """`rows` in the sampling coordinates of `space` if `to_coordinates`, or else the reverse."""
    combine_spins = should_combine_spins(space.widths[SPIN_1], space.widths[SPIN_2])
    return convert_coordinates(rows, shear, to_coordinates, combine_spins)


def _fit_shear(sources: FloatArray, space: BinarySpace) -> FloatArray:
    """Each coordinate's slope against the symmetric mass ratio, in which the phase is linear."""
    shear, free = np.zeros(INTRINSIC.stop), space.free_intrinsic
    x = _convert_intrinsic(space, sources, shear, True)
    eta = x[:, MASS_RATIO] / (1 + x[:, MASS_RATIO]) ** 2
    eta -= eta.mean()
    # The ridge term shrinks slopes that a narrow history cannot measure.
    shear[free] = eta @ x[:, free] / (eta @ eta + 1e-4)
    return shear


def _compute_aligned_directions(
    likelihood: AlignedLikelihood, source: FloatArray, shear: FloatArray, beta: float
) -> FloatArray:
    """The tempered Fisher matrix's scaled eigenvectors at `source`, in sampling coordinates."""
    space, free = likelihood.space, likelihood.space.free_intrinsic
    widths = space.widths[free]
    # Slightly inside the prior, so that the finite differences stay inside too.
    margin, steps = 1e-4 * space.widths, 1e-7 * widths
    interior = np.clip(source, space.lower_bounds + margin, space.upper_bounds - margin)
    points = _convert_intrinsic(space, np.tile(interior, (1 + widths.size, 1)), shear, True)
    points[1 + np.arange(widths.size), free] += steps
    base, *shifted = (
        likelihood.waveform_ratio.compute_normalized_ratio(point)
        for point in _convert_intrinsic(space, points, shear, False)
    )
    derivatives = (np.array(shifted) - base) * (widths / steps)[:, None]
    information = ((derivatives * likelihood.grid_weights) @ derivatives.conj().T).real
    return _scale_eigenvectors(beta * likelihood.squared_snr * information, widths)


def _compute_harmonic_directions(
    likelihood: HarmonicLikelihood,
    source: FloatArray,
    coordinates: SamplingCoordinates,
    beta: float,
) -> FloatArray:
    """As `_compute_aligned_directions`, marginalised over the time, phase and distance."""
    lower_bounds, widths = likelihood.space.waveform_box
    free, margin = np.flatnonzero(widths), 1e-3 * widths
    row = extract_waveform_parameters(source[None])
    interior = np.clip(row, lower_bounds + margin, lower_bounds + widths - margin)
    # The prior of a transformed coordinate has about unit variance.
    is_untransformed = (free < INTRINSIC.stop) & (free != MASS_RATIO)
    widths = np.where(is_untransformed, widths[free], 12**0.5)
    points = coordinates.convert(np.tile(interior, (1 + free.size, 1)), True)
    points[1 + np.arange(free.size), free] += 1e-6 * widths

    def compute_whitened_strain(waveform_parameters: FloatArray) -> ComplexArray:
        point = source.copy()
        point[WAVEFORM_PARAMETERS] = waveform_parameters
        if source[COS_IOTA] < 0:
            point[COS_IOTA], point[PHI_JL] = -point[COS_IOTA], point[PHI_JL] + np.pi
        return likelihood.compute_strain(point) * np.sqrt(likelihood.weights)

    base, *shifted = map(compute_whitened_strain, coordinates.convert(points, False))
    nuisance = [base, 1j * base, 1j * base * likelihood.space.segment.frequencies / 100]
    derivatives = np.nan_to_num([*nuisance, *((x - base) / 1e-6 for x in shifted)])
    derivatives = derivatives.reshape(len(derivatives), -1).view(float)
    gram = derivatives @ derivatives.T
    projected = gram[3:, :3] @ np.linalg.pinv(gram[:3, :3]) @ gram[:3, 3:]
    return _scale_eigenvectors(beta * (gram[3:, 3:] - projected), widths)


def _scale_eigenvectors(information: FloatArray, widths: FloatArray) -> FloatArray:
    """Rows one sigma long, of `information` in units of the prior's `widths`, plus the prior's."""
    values, vectors = np.linalg.eigh(information + 12 * np.eye(widths.size))
    return np.ascontiguousarray(vectors.T / np.sqrt(np.maximum(values, 12))[:, None] * widths)
