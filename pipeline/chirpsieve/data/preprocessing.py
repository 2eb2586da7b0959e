"""Conditions all detectors' strain into a segment, and selects the PSD that is known beforehand."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.conditioning import (
    apply_high_pass,
    compute_windowed_transform,
    crop_to_contiguous_data,
)
from chirpsieve.data.off_source import OffSourcePsd, estimate_off_source_psd
from chirpsieve.data.segment import Segment
from chirpsieve.data.spectra import SpectrumFile
from chirpsieve.data.strain import Strain
from chirpsieve.errors import InputError
from chirpsieve.waveforms.approximant import compute_design_psd
from chirpsieve_kernels.arrays import FloatArray

# The median ASD (1/sqrt(Hz)) of any calibrated strain is within these limits.
MIN_ASD, MAX_ASD = 1e-27, 1e-16
# Beyond this dynamic range, rounding errors dominate a wavelet's norm where the PSD is highest.
_MAX_PSD_DYNAMIC_RANGE = 1e14


def condition_strains(
    strains: Mapping[str, Strain], segment: Segment
) -> tuple[Segment, list[OffSourcePsd]]:
    """Return `segment` with the transforms of `strains`, and each detector's off-source PSD."""
    start, duration = segment.start, segment.duration
    transforms, off_source_psds = np.zeros_like(segment.strain), []
    for index, (name, band) in enumerate(zip(segment.detectors, segment.band_slices, strict=True)):
        key = f"detectors.{name}.strain"
        contiguous = crop_to_contiguous_data(strains[name], start, duration, key)
        filtered, transient_duration = apply_high_pass(contiguous, segment.frequencies[band.start])
        transform = compute_windowed_transform(filtered, start, duration, segment.roll_off)
        transforms[index, band] = transform[segment.first_bin :][band]
        off_source = estimate_off_source_psd(filtered, transient_duration, segment, index)
        median_asd = math.sqrt(np.median(off_source.psd))
        if not MIN_ASD < median_asd < MAX_ASD:
            raise InputError(f"{key}: is not calibrated strain; its ASD is about {median_asd:.1g}")
        off_source_psds.append(off_source)
    return replace(segment, strain=transforms * segment.frequency_mask), off_source_psds


def select_known_psd(
    config: Config,
    segment: Segment,
    off_source_psds: list[OffSourcePsd],
    spectra: Mapping[str, SpectrumFile],
    log_warning: Callable[[str], None],
) -> FloatArray:
    """Return each detector's PSD (1/Hz): from its file, else its simulation, else off source.

    Args:
        config: The analysis settings.
        segment: Gives the frequency bins.
        off_source_psds: Each detector's estimate.
        spectra: The PSD files, by the names of the detectors that have one.
        log_warning: Receives any warnings.
    """
    psds = []
    for (name, detector), mask, off_source in zip(
        config.detectors.items(), segment.frequency_mask, off_source_psds, strict=True
    ):
        band = segment.frequencies[mask]
        if name in spectra:
            spectra[name].check_coverage(band)
            psd = spectra[name].interpolate(segment.frequencies)
            if config.fits_psd and not detector.is_simulated:
                log_warning(
                    f"{name}: models has {config.describe_models_with('fits_psd')}, so the PSD is "
                    "fitted, not fixed to the file's"
                )
        elif detector.is_simulated:
            psd = compute_design_psd(name, segment.frequencies)
        else:
            psd = off_source.interpolate(segment.frequencies)
        if (out_of_range := band[psd[mask] > _MAX_PSD_DYNAMIC_RANGE * psd[mask].min()]).size:
            raise InputError(
                f"detectors.{name}: from {out_of_range[0]:g} to {out_of_range[-1]:g} Hz the PSD is "
                f"over {_MAX_PSD_DYNAMIC_RANGE:g} times its minimum; exclude that range from the "
                "band, or notch it"
            )
        psds.append(psd)
    return np.array(psds)
