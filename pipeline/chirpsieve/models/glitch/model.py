"""The glitch model's strain, prior and columns."""

from typing import override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.glitch.state import GlitchPrior, GlitchState
from chirpsieve.models.joint.likelihood import compute_power
from chirpsieve.models.model import Columns, ConvergenceRole, StrainModel
from chirpsieve.models.setup import Setup
from chirpsieve.models.wavelets.prior import create_wavelet_prior
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain
from chirpsieve_kernels.arrays import ComplexArray, FloatArray


class GlitchModel(StrainModel[GlitchState]):
    """Independent wavelets in each detector of `segment`, as `config` and `setup` define them."""

    name = "glitch"

    def __init__(self, config: Config, segment: Segment, setup: Setup) -> None:
        self.segment, self.reference_weights = segment, segment.compute_weights(setup.reference_psd)
        self.prior: GlitchPrior = setup.priors[self.name]
        self.wavelet_priors = [
            create_wavelet_prior(config.glitch, segment, index, weights)
            for index, weights in enumerate(self.reference_weights)
        ]
        self.integer_columns = tuple(f"n_wavelets_{name}" for name in segment.detectors)
        roles = {"n_wavelets": ConvergenceRole.COUNT, "glitch_snr": ConvergenceRole.CONTINUOUS}
        self.monitored_columns = {
            f"{column}_{name}": role for name in segment.detectors for column, role in roles.items()
        }

    def list_wavelets(self, state: GlitchState) -> list[FloatArray]:
        """Each detector's wavelets in `state`, in the segment's order."""
        return [state.wavelets[name] for name in self.segment.detectors]

    @override
    def compute_strain(self, state: GlitchState) -> ComplexArray:
        wavelets = self.list_wavelets(state)
        return np.array([compute_wavelet_strain(rows, self.segment) for rows in wavelets])

    @override
    def compute_reference_strain(self, state: GlitchState) -> ComplexArray:
        frequencies, wavelets = self.segment.frequencies, self.list_wavelets(state)
        return np.array([compute_reference_wavelet_strain(rows, frequencies) for rows in wavelets])

    @override
    def compute_effective_dimension(self, state: GlitchState) -> float:
        return sum(map(len, state.wavelets.values()))

    @override
    def extract_trace(self, state: GlitchState) -> FloatArray:
        """Each detector's wavelet count in `state`, then the SNR of each detector's sum."""
        power = compute_power(self.compute_strain(state))
        snrs = np.sqrt((self.reference_weights * power).sum(axis=1))
        return np.append([len(rows) for rows in self.list_wavelets(state)], snrs)

    @override
    def compute_columns(self, state: GlitchState, snrs: FloatArray) -> Columns:
        columns: Columns = {}
        for name, snr in zip(self.segment.detectors, snrs, strict=True):
            columns |= {f"n_wavelets_{name}": len(state.wavelets[name]), f"glitch_snr_{name}": snr}
        return columns
