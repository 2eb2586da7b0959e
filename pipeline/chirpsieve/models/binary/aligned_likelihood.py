"""Relative binning for a binary with aligned spins and the (2, 2) mode alone."""

from functools import lru_cache
from typing import override

import numpy as np

from chirpsieve.models.binary.fast_likelihood import (
    WAVEFORM_CACHE_SIZE,
    FastLikelihood,
    select_sparse_bins,
    sum_nearest_bins,
)
from chirpsieve.models.binary.mixture import create_mixture
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import INTRINSIC, TIME, ProposalTuning
from chirpsieve.waveforms.formulas import compute_chirp_time
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.binary.extrinsic import ExtrinsicSampler
from chirpsieve_kernels.binary.interpolation import CubicInterpolator
from chirpsieve_kernels.binary.intrinsic import IntrinsicSampler
from chirpsieve_kernels.binary.likelihood import BinaryLikelihood
from chirpsieve_kernels.binary.relative_binning import WaveformRatio

# Before any refinement: the spacing in ln f of the nodes at which the waveform is called, the
# widest spacing (Hz) of the summary data's grid, and the matched filter's phase step (rad).
_NODE_STEP, _GRID_STEP, _FILTER_STEP = 0.035, 1.0, 0.3
_DEGREES_OF_FREEDOM = 8


class AlignedLikelihood(FastLikelihood):
    """Accurate near `fiducial`. Each `refinement` halves all spacings.

    Attributes:
        kernel: Holds the current binary and the summary data.
        grid_weights: The reference PSD's `weights`, summed over detectors, on the summary grid.
    """

    def __init__(
        self, space: BinarySpace, weights: FloatArray, fiducial: FloatArray, refinement: int
    ) -> None:
        super().__init__(space, weights)
        segment, scale = space.segment, 0.5**refinement
        f = segment.frequencies
        self._prior = space.create_kernel_prior()
        template = space.create_face_on_waveform(f)(*fiducial[INTRINSIC])
        chirp_times = compute_chirp_time(f, space.convert_to_named(fiducial))
        nodes = select_sparse_bins(f * _NODE_STEP * scale * segment.duration)
        grid = select_sparse_bins(_get_grid_spacing(space, chirp_times, scale) * segment.duration)
        phase_factor = _extract_phase_factor(template)
        self._fiducial_waveform = phase_factor * np.exp(-2j * np.pi * f * fiducial[TIME])
        self._interpolator = CubicInterpolator(f[grid], f)

        total, offset = weights.sum(axis=0), space.merger_offset
        # The floor is for a fiducial binary that has no power in the band.
        density = total * (np.abs(template) ** 2 * (chirp_times < offset) + 1e-70)
        density /= density.sum()
        self.waveform_ratio = WaveformRatio(
            lru_cache(WAVEFORM_CACHE_SIZE)(space.create_face_on_waveform(f[nodes])),
            f[nodes],
            phase_factor[nodes],
            sum_nearest_bins(total * (chirp_times < offset + segment.roll_off), nodes),
            sum_nearest_bins(density, nodes),
            f[grid],
            offset,
            segment.roll_off,
        )
        self.grid_weights = sum_nearest_bins(total, grid)
        self.kernel = BinaryLikelihood(self.waveform_ratio, self.network, fiducial[TIME])
        self._filter_spacing = self.compute_filter_spacing(_FILTER_STEP * scale, density)
        self.load_state(fiducial, segment.strain, weights)
        self.set_fiducial_snrs(self.kernel.get_squared_snrs(), density)

    @override
    def compute_strain(self, source: FloatArray) -> ComplexArray:
        self.kernel.load_state(source)
        ratios = self.kernel.compute_strain_ratios()
        return (
            np.array([self._interpolator.interpolate(x) for x in ratios]) * self._fiducial_waveform
        )

    def load_state(self, source: FloatArray, strain: ComplexArray, weights: FloatArray) -> None:
        """Put the kernel at `source`, with summary data of `strain` (1/Hz) under `weights`."""
        weighted = strain * self._fiducial_waveform.conj() * weights
        summary_data = [
            [self._interpolator.compute_summary_data(row) for row in part]
            for part in (weighted.real, weighted.imag, weights)
        ]
        self.kernel.load_state(source)
        self.kernel.set_data(np.array(summary_data))

    def create_intrinsic_sampler(self, tuning: ProposalTuning) -> IntrinsicSampler:
        """A sampler of the kernel's masses, spins and tides, with the proposals in `tuning`."""
        return IntrinsicSampler(
            self.kernel,
            self._prior,
            self.space.free_intrinsic,
            tuning.shear,
            tuning.history,
            tuning.directions,
            create_mixture(tuning, _DEGREES_OF_FREEDOM),
        )

    def create_extrinsic_sampler(self) -> ExtrinsicSampler:
        """A sampler of the kernel's extrinsic parameters, at its current intrinsic ones."""
        settings, spacing = self.extrinsic_settings, self._filter_spacing
        return ExtrinsicSampler(self.kernel, self._prior, *settings, spacing)


def _get_grid_spacing(space: BinarySpace, chirp_times: FloatArray, scale: float) -> FloatArray:
    """By bin, in Hz. The grid has every bin where the window tapers the fiducial binary."""
    segment = space.segment
    margin = segment.roll_off / scale
    taper_center = space.merger_offset - segment.roll_off / 2
    is_tapered = np.abs(taper_center - chirp_times) < segment.roll_off + margin
    spacing = np.minimum(_GRID_STEP, segment.frequencies * _NODE_STEP / 2) * scale
    return np.where(is_tapered & (chirp_times > margin), 0, spacing)


def _extract_phase_factor(template: ComplexArray) -> ComplexArray:
    """exp(i phase) of `template`, extrapolated linearly in phase where its amplitude vanishes."""
    amplitude = np.abs(template)
    vanishing = np.flatnonzero(amplitude <= 1e-7 * amplitude.max())
    stop = vanishing[0] if vanishing.size else amplitude.size
    if stop < 2:
        return np.ones_like(template)
    factor = template[:stop] / amplitude[:stop]
    slope = np.angle(factor[-1] / factor[-2])
    extension = factor[-1] * np.exp(1j * slope * np.arange(1, amplitude.size - stop + 1))
    return np.append(factor, extension)
