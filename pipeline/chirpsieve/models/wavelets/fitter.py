"""A greedy wavelet fit of one detector's excess power."""

import numpy as np
from numpy.random import Generator

from chirpsieve.config.models import GlitchConfig
from chirpsieve.data.segment import Segment
from chirpsieve.models.wavelets.prior import (
    NO_WAVELETS,
    OCCAM_PENALTY,
    create_wavelet_prior,
    get_time_range,
)
from chirpsieve.models.wavelets.sampling import (
    NO_PEAKS,
    WAVELET_MOVE_WEIGHTS,
    compute_wavelet_strain,
)
from chirpsieve.models.wavelets.tiling import Tiling
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.wavelets.proposals import BirthMap
from chirpsieve_kernels.wavelets.sampler import WaveletSampler
from chirpsieve_kernels.wavelets.wavelet_set import WaveletSet

_MAX_ITERATIONS, _MAX_STALLED_ITERATIONS = 25, 3


class WaveletFitter:
    """Fits strain (1/Hz, by bin) in one detector.

    Args:
        settings: The wavelets' prior.
        segment: Gives the bins.
        detector: The detector's index in `segment`.
        weights: The inner product's fixed weights, by bin.
    """

    def __init__(
        self, settings: GlitchConfig, segment: Segment, detector: int, weights: FloatArray
    ) -> None:
        self.segment, self.weights = segment, weights
        self.tiling = Tiling(segment, detector, settings.q_max)
        self._allowed_cells = self.tiling.select_cells(*get_time_range(settings, segment))
        self._wavelet_set = WaveletSet(create_wavelet_prior(settings, segment, detector, weights))

    def fit_wavelets(
        self, strain: ComplexArray, rng: Generator, initial: FloatArray = NO_WAVELETS
    ) -> FloatArray:
        """Add to `initial` where the residual of `strain` is loudest, until it looks like noise.

        Between additions, all wavelets take MCMC steps drawn from `rng`.
        """
        wavelet_set, tiling = self._wavelet_set, self.tiling
        wavelet_set.load_state(initial, strain, self.weights)
        best_score, stalled = -np.inf, 0
        for _ in range(_MAX_ITERATIONS):
            wavelets = wavelet_set.get_rows()
            residual = strain - compute_wavelet_strain(wavelets, self.segment)
            squared_snrs = self._compute_squared_snrs(residual)
            score = wavelet_set.get_log_likelihood_ratio() - OCCAM_PENALTY * len(wavelets)
            stalled = 0 if score > best_score + OCCAM_PENALTY else stalled + 1
            best_score = max(best_score, score)
            if squared_snrs.max() < tiling.max_noise_snr**2 or stalled == _MAX_STALLED_ITERATIONS:
                break
            # Concentrated on the loudest cells, but with enough elsewhere that deaths are accepted.
            loudest = (squared_snrs / squared_snrs.max()) ** 6
            birth_weights = loudest / loudest.sum() + tiling.volumes / tiling.volumes.sum()
            births = BirthMap(tiling.rows, birth_weights, self.segment.duration, NO_PEAKS)
            WaveletSampler(wavelet_set, births).run(
                rng, 1.0, 200 + 60 * len(wavelets), list(WAVELET_MOVE_WEIGHTS.values())
            )
        return wavelet_set.get_rows()

    def compute_birth_weights(self, strain: ComplexArray) -> FloatArray:
        """Probabilities of the tiling's cells, for proposing wavelets where `strain` has power."""
        return self.tiling.compute_birth_weights(self._compute_squared_snrs(strain))

    def _compute_squared_snrs(self, strain: ComplexArray) -> FloatArray:
        return self.tiling.compute_squared_snrs(strain, self.weights) * self._allowed_cells


def create_fitters(
    settings: GlitchConfig, segment: Segment, psds: FloatArray
) -> dict[str, WaveletFitter]:
    """By name, a fitter with `settings` for each detector of `segment`, under `psds` (1/Hz)."""
    weights = segment.compute_weights(psds)
    return {
        name: WaveletFitter(settings, segment, index, weights[index])
        for index, name in enumerate(segment.detectors)
    }
