"""The noise model's prior and first fit."""

from collections.abc import Mapping
from typing import NamedTuple, override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.data.segment import Segment
from chirpsieve.models.initializer import DetectorFit, Initializer
from chirpsieve.models.noise.fitter import fit_spectrum
from chirpsieve.models.noise.prior import create_spectrum_prior
from chirpsieve.models.noise.sampler import SpectrumSampler
from chirpsieve.models.noise.spectrum import DetectorSpectrum
from chirpsieve.models.noise.state import NoisePrior, NoiseState, SpectrumPrior, SpectrumState
from chirpsieve.models.wavelets.fitter import WaveletFitter
from chirpsieve.models.wavelets.prior import get_time_range
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve_kernels.arrays import FloatArray

_ALTERNATION_COUNT = 2


class _NoiseFit(NamedTuple):
    prior: SpectrumPrior
    excess_power: FloatArray
    state: SpectrumState


class NoiseInitializer(Initializer[NoisePrior, NoiseState]):
    """Fits wavelets and the spectrum alternately, so that no transient biases the spectrum."""

    @override
    def validate_prior(self, config: Config, segment: Segment) -> None:
        get_time_range(config.glitch, segment)

    @override
    def fit_detector(self, fit: DetectorFit) -> _NoiseFit:
        config, segment, index = fit.config, fit.segment, fit.index
        strain, band = segment.strain[index], segment.band_slices[index]
        frequencies, mask = segment.frequencies[band], segment.frequency_mask[index, band]
        prior, fit.psds[index, band] = create_spectrum_prior(
            config.noise, fit.off_source_psd, frequencies, fit.rng
        )
        continuum, state = prior.compute_central_psd(frequencies), None
        for _ in range(_ALTERNATION_COUNT):
            fitter = WaveletFitter(config.glitch, segment, index, fit.weights)
            fit.wavelets = fitter.fit_wavelets(strain, fit.rng, fit.wavelets)
            residual = (strain - compute_wavelet_strain(fit.wavelets, segment))[band]
            periodogram = 2 * np.abs(residual) ** 2 / (segment.duration * segment.window_power)
            excess_power = periodogram / continuum * mask
            spectrum = DetectorSpectrum(config.noise, prior, frequencies, mask, segment.roll_off)
            sampler = SpectrumSampler(spectrum, excess_power)
            fitted = fit_spectrum(sampler, periodogram, segment.window_power, fit.rng, state)
            fit.psds[index] = np.interp(segment.frequencies, frequencies, fitted.psd)
            continuum, state = fitted.continuum, fitted.state
        return _NoiseFit(prior, excess_power, fitted.state)

    @override
    def create_prior(
        self, inputs: Inputs, reference_psd: FloatArray, detector_fits: Mapping[str, _NoiseFit]
    ) -> tuple[NoisePrior, NoiseState]:
        prior = NoisePrior(
            {name: fit.prior for name, fit in detector_fits.items()},
            {name: fit.excess_power for name, fit in detector_fits.items()},
        )
        return prior, NoiseState({name: fit.state for name, fit in detector_fits.items()})
