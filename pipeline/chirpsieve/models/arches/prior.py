"""The prior of one detector's arches, and the grid on which their strain is computed."""

import numpy as np

from chirpsieve.config.models import MAX_ARCH_FREQUENCY, ArchesConfig
from chirpsieve.data.segment import Segment
from chirpsieve.data.window import sample_window
from chirpsieve.errors import InputError
from chirpsieve.models.arches.reference import count_arch_bins, count_arch_samples
from chirpsieve.models.arches.state import Arches
from chirpsieve.models.smoothing import compute_smooth_asd
from chirpsieve.models.wavelets.prior import SNR_PEAK
from chirpsieve_kernels.arches.grid import (
    MAX_FOURIER_MODES,
    MAX_HARMONICS,
    MAX_MODULATION_MODES,
    ArchGrid,
)
from chirpsieve_kernels.arches.prior import ArchPrior
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.wavelets.prior import SnrPrior

# Shorter bursts (s), and harmonics so dense (Hz) that they fit any shape, are left to wavelets.
HALF_DURATION_RANGE, FUNDAMENTAL_RANGE = (0.5, 8.0), (4.0, MAX_ARCH_FREQUENCY)
# Of the modulation frequency, in Hz.
MODULATION_RANGE = (1.5, 6.0)
# An apex may lie this many seconds outside the segment, and down to this fraction of f_low.
TIME_MARGIN, MIN_APEX_FRACTION = 1.0, 0.85
# Mean and sigma. Phase coupling of the scattered light has index 0, and radiation pressure 2.
SPECTRAL_INDEX = 0.7, 0.8
# Of each coefficient, relative to the fundamental's apex.
COEFFICIENT_SIGMAS = (
    *(0.2 / (n + 1) for n in range(MAX_FOURIER_MODES)),
    *[0.03] * (2 * MAX_MODULATION_MODES),
)
# That each harmonic has a term. Each needs one more reflection than the last.
HARMONIC_PROBABILITIES = tuple(0.6 * 0.8**n for n in range(MAX_HARMONICS))
# Of one more envelope term, Fourier mode and modulation mode.
EXTRA_TERM_PROBABILITY, EXTRA_MODE_PROBABILITY, EXTRA_MODULATION_PROBABILITY = 0.4, 0.7, 0.3
# Weaker power is left to wavelets.
MIN_SNR = 12.0


class DetectorArchModel:
    """The arches of one detector.

    Args:
        settings: The config's section.
        segment: Gives the bins and the window.
        detector: The detector's index in `segment`.
        psds: The reference PSD (1/Hz), by detector and bin, under which the prior measures SNRs.
        min_snr: The prior's lower bound on one arch's SNR.

    Attributes:
        band: The range (Hz) of the apex of any harmonic that has terms.
    """

    def __init__(
        self,
        settings: ArchesConfig,
        segment: Segment,
        detector: int,
        psds: FloatArray,
        min_snr: float = MIN_SNR,
    ) -> None:
        self.segment, bins = segment, segment.band_slices[detector]
        frequencies = segment.frequencies[bins]
        f_low, f_high, min_fundamental = frequencies[0], frequencies[-1], FUNDAMENTAL_RANGE[0]
        self.band = max(MIN_APEX_FRACTION * f_low, min_fundamental), min(f_high, MAX_ARCH_FREQUENCY)
        if not max(f_low, min_fundamental) < self.band[1]:
            raise InputError(
                f"models: arches need data of {segment.detectors[detector]} between "
                f"{min_fundamental:g} and {MAX_ARCH_FREQUENCY:g} Hz, outside the notches"
            )
        asd_frequencies, asd = compute_smooth_asd(frequencies, psds[detector, bins])
        bin_count = count_arch_bins(segment)
        self.prior = ArchPrior(
            time_range=(-TIME_MARGIN, segment.duration + TIME_MARGIN),
            band=self.band,
            half_duration_range=HALF_DURATION_RANGE,
            fundamental_range=FUNDAMENTAL_RANGE,
            modulation_range=MODULATION_RANGE,
            spectral_index=SPECTRAL_INDEX,
            coefficient_sigmas=COEFFICIENT_SIGMAS,
            harmonic_probabilities=HARMONIC_PROBABILITIES,
            extra_term_probability=EXTRA_TERM_PROBABILITY,
            extra_mode_probability=EXTRA_MODE_PROBABILITY,
            extra_modulation_probability=EXTRA_MODULATION_PROBABILITY,
            snr_prior=SnrPrior(SNR_PEAK),
            min_snr=min_snr,
            frequencies=asd_frequencies,
            asd=asd,
            weights=segment.compute_weights(psds)[detector, :bin_count],
            max_count=settings.max_arches,
        )
        window = sample_window(segment, count_arch_samples(segment))
        self.grid = ArchGrid(segment.first_bin, bin_count, segment.duration, window)

    def compute_strain(self, arches: Arches) -> ComplexArray:
        """The Fourier transform (strain / Hz) of `arches`, on all bins of the segment."""
        strain = np.zeros(self.segment.bin_count, dtype=complex)
        if len(arches.tracks):
            strain[: self.grid.bin_count] = self.grid.compute_strain(*arches)
        return strain
