"""The noise model's PSD and columns."""

from typing import override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.model import Columns, ConvergenceRole, SpectrumModel
from chirpsieve.models.noise.spectrum import DetectorSpectrum
from chirpsieve.models.noise.state import NoisePrior, NoiseState
from chirpsieve.models.setup import Setup
from chirpsieve_kernels.arrays import FloatArray

# Above this contrast, several lines are needed to fit one line's leakage, and they mix slowly.
_LOUD_LINE_CONTRAST = 1e5


class NoiseModel(SpectrumModel[NoiseState]):
    """An independent PSD in each detector of `segment`, as `config` and `setup` define it.

    Attributes:
        initial_wavelet_count: The most glitch wavelets in any detector's first fit.
    """

    name = "noise"

    def __init__(self, config: Config, segment: Segment, setup: Setup) -> None:
        self.segment, names = segment, segment.detectors
        self.prior: NoisePrior = setup.priors[self.name]
        self.spectra = {
            name: DetectorSpectrum(
                config.noise,
                self.prior.spectra[name],
                segment.frequencies[band],
                mask[band],
                segment.roll_off,
            )
            for name, mask, band in zip(
                names, segment.frequency_mask, segment.band_slices, strict=True
            )
        }
        glitch = setup.initial_parameters.get(GlitchModel.name)
        self.initial_wavelet_count = max(map(len, glitch.wavelets.values())) if glitch else 0
        self.integer_columns = tuple(
            f"{column}_{name}" for name in names for column in ("n_knots", "n_lines")
        )
        self.monitored_columns = {f"mean_log_psd_{x}": ConvergenceRole.CONTINUOUS for x in names}

    @override
    def compute_psd(self, state: NoiseState) -> FloatArray:
        return self._extend_to_all_bins(
            [x.compute_psd(state.spectra[name]) for name, x in self.spectra.items()]
        )

    @override
    def compute_reference_psd(self, state: NoiseState) -> FloatArray:
        return self._extend_to_all_bins(
            [x.compute_reference_psd(state.spectra[name]) for name, x in self.spectra.items()]
        )

    @override
    def extract_trace(self, state: NoiseState) -> FloatArray:
        """Each detector's numbers of knots, of lines and of loud lines in `state`."""
        counts = [
            (len(knots), len(lines), np.sum(lines[:, 2] > _LOUD_LINE_CONTRAST))
            for knots, lines in (state.spectra[name] for name in self.spectra)
        ]
        return np.array(counts, dtype=float).ravel()

    @override
    def compute_columns(self, state: NoiseState, mean_log_psds: FloatArray) -> Columns:
        columns: Columns = {}
        for name, mean_log_psd in zip(self.spectra, mean_log_psds, strict=True):
            knots, lines = state.spectra[name]
            columns[f"n_knots_{name}"], columns[f"n_lines_{name}"] = len(knots), len(lines)
            columns[f"mean_log_psd_{name}"] = mean_log_psd
        return columns

    def _extend_to_all_bins(self, psds: list[FloatArray]) -> FloatArray:
        """Bins outside a detector's band have no weight, and take the value at its edge."""
        full = np.empty(self.segment.frequency_mask.shape)
        for row, band, psd in zip(full, self.segment.band_slices, psds, strict=True):
            row[: band.start], row[band], row[band.stop :] = psd[0], psd, psd[-1]
        return full
