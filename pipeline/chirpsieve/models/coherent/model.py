"""The signal model's strain, prior and columns."""

import math
from dataclasses import replace
from typing import override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.coherent.state import SignalPrior, SignalState
from chirpsieve.models.model import Columns, ConvergenceRole, StrainModel
from chirpsieve.models.setup import Setup
from chirpsieve.models.wavelets.prior import (
    MIN_Q,
    SNR_PEAK,
    create_wavelet_prior,
    find_band_edges,
)
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve.waveforms import detectors
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.binary.network import DetectorNetwork
from chirpsieve_kernels.coherent.sky import SkySampler
from chirpsieve_kernels.wavelets.overlaps import FrequencySeries
from chirpsieve_kernels.wavelets.prior import WaveletPrior

# The power-law index of the SNR prior's tail, which is steeper than a glitch's.
_SNR_INDEX = 5


def merge_detectors(segment: Segment) -> Segment:
    """`segment` as one virtual detector that uses every bin that any real detector uses."""
    mask = np.atleast_2d(segment.frequency_mask.any(axis=0))
    return replace(segment, detectors=("signal",), strain=segment.strain[:1], frequency_mask=mask)


class SignalModel(StrainModel[SignalState]):
    """Coherent wavelets in the network of `segment`, as `config` and `setup` define them.

    Attributes:
        ranking: Detector indices, the most sensitive first. That one is the reference detector.
        wavelet_prior: Measures network SNRs at the angles last given to `set_prior_angles`.
        detector_priors: Each detector's glitch prior, which measures single-detector SNRs.
    """

    name = "signal"
    integer_columns = ("n_signal_wavelets",)

    def __init__(self, config: Config, segment: Segment, setup: Setup) -> None:
        self.segment, self._settings = segment, config.signal
        self.prior: SignalPrior = setup.priors[self.name]
        self._reference_weights = weights = segment.compute_weights(setup.reference_psd)
        self._sensitivities = weights.sum(axis=1) / weights.sum()
        self.ranking = np.argsort(-self._sensitivities, kind="stable").tolist()
        self._network_weights = FrequencySeries(
            segment.first_bin, segment.bin_count, segment.duration
        )
        self.wavelet_prior = self.create_network_prior(config.signal.max_wavelets, _SNR_INDEX)
        self.sky_sampler = self.create_sky_sampler(self._sensitivities, self.ranking)
        self.detector_priors = [
            create_wavelet_prior(config.glitch, segment, index, row)
            for index, row in enumerate(weights)
        ]
        self.monitored_columns = {"n_signal_wavelets": ConvergenceRole.COUNT} | dict.fromkeys(
            ["signal_snr", "signal_ra", "signal_dec"], ConvergenceRole.CONTINUOUS
        )

    def create_network_prior(self, max_count: int, snr_index: float = 3) -> WaveletPrior:
        """A prior of at most `max_count` coherent wavelets, whose SNR tail has `snr_index`."""
        edges = find_band_edges(merge_detectors(self.segment), 0)
        q_range = MIN_Q, self._settings.q_max
        return WaveletPrior(self._network_weights, edges, q_range, SNR_PEAK, max_count, snr_index)

    def create_sky_sampler(self, sensitivities: FloatArray, ranking: list[int]) -> SkySampler:
        """A sampler whose gains have unit mean square when weighted by `sensitivities`.

        The first index in `ranking` is its reference detector.
        """
        names = self.segment.detectors
        network = DetectorNetwork(
            detectors.get_response_tensors(names), detectors.get_positions(names)
        )
        return SkySampler(
            network, self.wavelet_prior.snr_prior, sensitivities, ranking, self.segment.frequencies
        )

    def set_prior_angles(self, response: ComplexArray) -> None:
        """Make the network priors measure SNRs with the gains in `response`."""
        squared_gains = np.abs(response[:, :1]) ** 2
        self._network_weights.fill((squared_gains * self._reference_weights).sum(axis=0))

    def compute_response(self, angles: FloatArray) -> ComplexArray:
        """The transfer function at `angles` from the wavelets' sum, by detector and bin."""
        gains, delays = self.sky_sampler.compute_response(angles)
        response = np.repeat(gains[:, None], self.segment.bin_count, axis=1)
        for index in self.ranking[1:]:
            response[index] *= np.exp(-2j * np.pi * delays[index] * self.segment.frequencies)
        return response

    def compute_reference_response(self, angles: FloatArray) -> ComplexArray:
        """As `compute_response` at `angles`, from LAL's antenna patterns."""
        source = self._convert_to_named(angles) | {"geocent_time": self.segment.trigger_time}
        plus, cross, delays = np.transpose(
            [detectors.compute_antenna_response(name, source) for name in self.segment.detectors]
        )
        gains, reference = plus - 1j * source["ellipticity"] * cross, self.ranking[0]
        norm = np.sqrt(self._sensitivities @ np.abs(gains) ** 2)
        gains *= np.exp(-1j * np.angle(gains[reference])) / norm
        cycles = np.outer(delays - delays[reference], self.segment.frequencies)
        return gains[:, None] * np.exp(-2j * np.pi * cycles)

    @override
    def compute_strain(self, state: SignalState) -> ComplexArray:
        waveform = compute_wavelet_strain(state.wavelets, self.segment)
        return self.compute_response(state.angles) * waveform

    @override
    def compute_reference_strain(self, state: SignalState) -> ComplexArray:
        waveform = compute_reference_wavelet_strain(state.wavelets, self.segment.frequencies)
        return self.compute_reference_response(state.angles) * waveform

    @override
    def compute_effective_dimension(self, state: SignalState) -> float:
        return len(state.wavelets)

    @override
    def extract_trace(self, state: SignalState) -> FloatArray:
        """The wavelet count of `state`."""
        return np.array([float(len(state.wavelets))])

    @override
    def compute_columns(self, state: SignalState, snrs: FloatArray) -> Columns:
        columns = {"snr": float(np.linalg.norm(snrs))} | self._convert_to_named(state.angles)
        columns |= {f"snr_{name}": x for name, x in zip(self.segment.detectors, snrs, strict=True)}
        return {"n_signal_wavelets": len(state.wavelets)} | {
            f"signal_{name}": value for name, value in columns.items()
        }

    def _convert_to_named(self, angles: FloatArray) -> dict[str, float]:
        """Equatorial angles, with the Earth's orientation at the trigger time."""
        longitude, sin_dec, psi, ellipticity = angles.tolist()
        sidereal_time = detectors.compute_sidereal_time(self.segment.trigger_time)
        ra = (longitude + sidereal_time) % (2 * math.pi)
        return {"ra": ra, "dec": math.asin(sin_dec), "psi": psi, "ellipticity": ellipticity}
