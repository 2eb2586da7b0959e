"""The interpolated strain and the surrogate likelihood with precession or higher modes."""

from functools import lru_cache
from typing import override

import numpy as np

from chirpsieve.models.binary.fast_likelihood import (
    WAVEFORM_CACHE_SIZE,
    FastLikelihood,
    select_sparse_bins,
    sum_nearest_bins,
)
from chirpsieve.models.binary.fiducial_harmonics import create_fiducial_harmonics
from chirpsieve.models.binary.mixture import create_mixture
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import (
    COS_IOTA,
    PHASE,
    TIME,
    WAVEFORM_PARAMETERS,
    HarmonicTuning,
)
from chirpsieve.waveforms.detectors import compute_antenna_response
from chirpsieve.waveforms.reference import compute_harmonic_window
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.binary.coordinates import SamplingCoordinates
from chirpsieve_kernels.binary.harmonic_sampler import HarmonicSampler
from chirpsieve_kernels.binary.interpolation import CubicInterpolator
from chirpsieve_kernels.binary.relative_binning import estimate_delay
from chirpsieve_kernels.binary.surrogate import SurrogateLikelihood
from chirpsieve_kernels.binary.waveform_proposals import WaveformProposals

# Before any refinement, in units of the fiducial `phase_scale`: the spacing of the nodes at which
# the waveform is called for the strain, and for the surrogate.
_FINE_STEP, _COARSE_STEP = 0.12, 1.15
# The surrogate's grid spacing (Hz) where the signal is loud, and its filter's phase step (rad).
_GRID_STEP, _FILTER_STEP = 2.0, 0.5
# In eleven dimensions, heavier tails would waste most proposals.
_DEGREES_OF_FREEDOM = 16


class HarmonicLikelihood(FastLikelihood):
    """Accurate near `fiducial`. Each `refinement` halves the spacing of the strain's nodes.

    Attributes:
        surrogate: The first stage of delayed acceptance.
        call_cost: The estimated microseconds of one waveform call by the surrogate.
        strain_cost: Those of `compute_strain`. Both are fixed, so that no schedule reads a clock.
    """

    def __init__(
        self, space: BinarySpace, weights: FloatArray, fiducial: FloatArray, refinement: int
    ) -> None:
        super().__init__(space, weights)
        segment, f = space.segment, space.segment.frequencies
        self._orders = np.array(space.approximant.orders)
        harmonics = create_fiducial_harmonics(space, weights, fiducial)
        self._nodes = nodes = select_sparse_bins(
            harmonics.phase_scale * _FINE_STEP * 0.5**refinement * segment.duration
        )
        self._waveform = space.create_harmonic_waveform(f[nodes])
        self._interpolator = CubicInterpolator(f[nodes], f)
        self._inverse_fiducials = 1 / harmonics.waveforms[:, None, nodes]
        self._node_densities = sum_nearest_bins(harmonics.density, nodes)
        # Approximants differ in their time origin.
        _, delay = self._compute_ratios(fiducial)
        self._fiducials = harmonics.waveforms * _compute_time_shifts(f, np.array([delay]))
        self._inverse_fiducials = 1 / self._fiducials[:, None, nodes]
        # A scan asks again for the strain at a batch's end, and a ladder's chains alternate.
        self._get_cached_strain = lru_cache(maxsize=6)(self._interpolate_strain)

        # The surrogate need not be accurate, so it is refined more slowly.
        scale = 0.8**refinement
        spacing = harmonics.phase_scale * _COARSE_STEP * scale
        coarse = select_sparse_bins(spacing * segment.duration)
        is_quiet = np.cumsum(harmonics.density) > 0.9999
        grid = select_sparse_bins(
            np.minimum(spacing / 3, _GRID_STEP * scale * (1 + 2 * is_quiet)) * segment.duration
        )
        binary = space.convert_to_named(fiducial)
        windows = [self._compute_window(f, order, binary) for order in self._orders]
        self.surrogate = SurrogateLikelihood(
            lru_cache(WAVEFORM_CACHE_SIZE)(space.create_harmonic_waveform(f[coarse])),
            self._orders,
            f[coarse],
            np.ascontiguousarray(1 / self._fiducials[:, coarse]),
            sum_nearest_bins(harmonics.density, coarse),
            f[grid],
            CubicInterpolator(f[grid], f),
            self._fiducials * windows * _compute_time_shifts(f, fiducial[[TIME]]),
            fiducial[TIME],
            self.compute_filter_spacing(_FILTER_STEP * scale, harmonics.density),
            self.network,
        )
        squared_snrs = np.sum(weights * np.abs(self.compute_strain(fiducial)) ** 2, axis=1)
        self.set_fiducial_snrs(squared_snrs, harmonics.density)
        overhead, order_count = space.approximant.call_overhead, self._orders.size
        if space.is_precessing:
            overhead += space.approximant.estimate_integration_cost(binary["chirp_mass"], f[0])
        self.call_cost = 60 + order_count * (overhead + coarse.size)
        self.strain_cost = 200 + order_count * (overhead + nodes.size + 0.02 * weights.size)

    @override
    def compute_strain(self, source: FloatArray) -> ComplexArray:
        """The strain (1/Hz) by detector and bin. It is NaN if LALSimulation fails for `source`."""
        return self._get_cached_strain(source.tobytes())

    def compute_exact_log_likelihood(
        self, source: FloatArray, strain: ComplexArray, weights: FloatArray
    ) -> tuple[float, FloatArray]:
        """The ln L ratio of `source` for `strain` under `weights`, and each detector's SNR."""
        signal = self.compute_strain(source)
        weighted = weights * signal
        squared_snrs = np.vecdot(weighted, signal).real
        return float(np.vdot(weighted, strain).real - squared_snrs.sum() / 2), np.sqrt(squared_snrs)

    def create_sampler(self, tuning: HarmonicTuning) -> HarmonicSampler:
        """A sampler under the surrogate, with the proposals in `tuning`."""
        space, fitted = self.space, tuning.proposals
        proposals = WaveformProposals(
            space.create_kernel_prior(),
            SamplingCoordinates(*space.waveform_box, fitted.shear, tuning.branch_cuts),
            np.flatnonzero(space.waveform_box[1]),
            fitted.history,
            fitted.directions,
            create_mixture(fitted, _DEGREES_OF_FREEDOM),
        )
        return HarmonicSampler(self.surrogate, proposals, *self.extrinsic_settings)

    def _interpolate_strain(self, source_bytes: bytes) -> ComplexArray:
        source, segment = np.frombuffer(source_bytes), self.space.segment
        binary, f = self.space.convert_to_named(source), segment.frequencies
        node_frequencies = f[self._nodes]
        ratios, delay = self._compute_ratios(source)
        # With its delay divided out, a ratio is smoother to interpolate.
        ratios *= np.exp(2j * np.pi * delay * node_frequencies) / binary["luminosity_distance"]
        plus, cross, delays = np.transpose(
            [compute_antenna_response(name, binary) for name in segment.detectors]
        )
        strain = np.zeros_like(segment.strain)
        for order, ratio, fiducial in zip(self._orders, ratios, self._fiducials, strict=True):
            projected = np.outer(plus, ratio[0]) + np.outer(cross, ratio[1])
            harmonic = np.array([self._interpolator.interpolate(row) for row in projected])
            harmonic *= fiducial
            # The window need only be computed up to where it reaches 1.
            tapered = np.flatnonzero(self._compute_window(node_frequencies, order, binary) < 1)
            if tapered.size:
                stop = self._nodes[min(int(tapered[-1]) + 1, node_frequencies.size - 1)] + 1
                harmonic[:, :stop] *= self._compute_window(f[:stop], order, binary)
            strain += harmonic
        strain *= _compute_time_shifts(f, source[TIME] + delay + delays)
        return strain

    def _compute_ratios(self, source: FloatArray) -> tuple[ComplexArray, float]:
        """The ratios to the fiducials, by harmonic, polarisation and node, and their delay (s)."""
        harmonics = self._waveform(*source[WAVEFORM_PARAMETERS].tolist(), phase=source[PHASE])
        ratios = harmonics * self._inverse_fiducials
        # The stronger circular polarisation of the dominant harmonic.
        circular = ratios[0, 0] + np.copysign(1, source[COS_IOTA]) * 1j * ratios[0, 1]
        node_frequencies = self.space.segment.frequencies[self._nodes]
        return ratios, estimate_delay(circular, node_frequencies, self._node_densities)

    def _compute_window(
        self, frequencies: FloatArray, order: int, binary: dict[str, float]
    ) -> FloatArray:
        offset, roll_off = self.space.merger_offset, self.space.segment.roll_off
        return compute_harmonic_window(frequencies, order, binary, offset, roll_off)


def _compute_time_shifts(f: FloatArray, times: FloatArray) -> ComplexArray:
    """exp(-2 pi i f t) by time and by evenly spaced f, as products of two short tables."""
    block_size = int(f.size**0.5) + 1
    angles = -2j * np.pi * times[:, None]
    coarse, fine = np.exp(angles * f[::block_size]), np.exp(angles * (f[:block_size] - f[0]))
    return (coarse[:, :, None] * fine[:, None]).reshape(times.size, -1)[:, : f.size]
