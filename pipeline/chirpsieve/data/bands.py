"""Each detector's frequency band, and the segment's frequency bins."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.band_limits import BandLimits, narrow_band
from chirpsieve.data.segment import Segment
from chirpsieve.data.strain import Strain
from chirpsieve.errors import InputError

# The default f_high, as a fraction of the analysis rate and of the input's rate. Open data are
# filtered above the second: at 0.406, GW150914's 4 kHz files have lost 5% of their amplitude.
_ANALYSIS_RATE_FRACTION = 7 / 16
_INPUT_RATE_FRACTION = 0.4
# The sample rate of GWOSC's smaller files, and the cutoff of their anti-aliasing filter, in Hz.
_OPEN_DATA_RATE = 4096
_OPEN_DATA_CUTOFF = 1700
_MIN_BIN_COUNT = 32


def resolve_bands(
    config: Config,
    strains: Mapping[str, Strain],
    limits: Mapping[str, BandLimits],
    log_warning: Callable[[str], None],
) -> Config:
    """Return `config` with every detector's f_low and f_high set and validated.

    The defaults depend on the sample rates of `strains`, and stay inside each detector's `limits`.
    Warnings are passed to `log_warning`.
    """
    settings, detectors = config.segment, {}
    for name, detector in config.detectors.items():
        input_rate = strains[name].rate
        default_f_high = _ANALYSIS_RATE_FRACTION * settings.sample_rate
        if not detector.is_simulated:
            default_f_high = min(default_f_high, math.floor(_INPUT_RATE_FRACTION * input_rate))
        f_low = detector.f_low or settings.f_low
        f_high = detector.f_high or settings.f_high or default_f_high
        key = f"detectors.{name}" if detector.f_high or detector.f_low else "segment"
        for rate, source in (
            (settings.sample_rate, "segment.sample_rate"),
            (input_rate, f"{name}'s strain"),
        ):
            if f_high >= rate / 2:
                raise InputError(
                    f"{key}.f_high: {f_high:g} Hz is not below half the rate of {source}, "
                    f"{rate:g} Hz"
                )
        if f_low >= f_high:
            raise InputError(f"{key}.f_low: {f_low:g} Hz is not below f_high, {f_high:g} Hz")
        f_low, f_high = narrow_band(config, name, (f_low, f_high), limits[name], log_warning)
        has_open_data_rate = input_rate == _OPEN_DATA_RATE and not detector.is_simulated
        if has_open_data_rate and f_high > _OPEN_DATA_CUTOFF:
            log_warning(
                f"{name}: f_high is {f_high:g} Hz, but GWOSC's 4 kHz files are unusable above "
                f"about {_OPEN_DATA_CUTOFF} Hz"
            )
        detectors[name] = detector.model_copy(update={"f_low": f_low, "f_high": f_high})
    return config.model_copy(update={"detectors": detectors})


def create_empty_segment(config: Config, start: float) -> Segment:
    """Return a segment of zeros from GPS time `start`, on the resolved bands of `config`."""
    settings = config.segment
    f = np.arange(round(settings.duration * settings.sample_rate / 2)) / settings.duration
    bands = [detector.band for detector in config.detectors.values()]
    frequency_mask = np.array([(f >= f_low) & (f <= f_high) for f_low, f_high in bands])
    for low, high in settings.notches:
        frequency_mask &= (f < low) | (f > high)
    for name, bin_count in zip(config.detectors, frequency_mask.sum(axis=1), strict=True):
        if bin_count < _MIN_BIN_COUNT * max(1, settings.duration / 4):
            raise InputError(
                f"segment: f_low, f_high and notches leave too narrow a band in {name}"
            )
    first_bin, *_, last_bin = np.flatnonzero(frequency_mask.any(axis=0))
    frequency_mask = frequency_mask[:, first_bin : last_bin + 1].copy()
    return Segment(
        tuple(config.detectors),
        start,
        settings.duration,
        settings.roll_off,
        config.trigger_time,
        int(first_bin),
        np.zeros(frequency_mask.shape, dtype=complex),
        frequency_mask,
    )
