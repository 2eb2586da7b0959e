"""Simulated noise, and injections of binaries and glitches into any strain."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from chirpsieve.config.schema import Config, InjectionConfig, SimulatedGlitch
from chirpsieve.data.segment import Segment
from chirpsieve.data.strain import Span, Strain
from chirpsieve.errors import InputError
from chirpsieve.waveforms.approximant import Approximant, WaveformError
from chirpsieve.waveforms.formulas import compute_chirp_time, compute_hann_ramp
from chirpsieve.waveforms.reference import (
    compute_reference_binary_strain,
    compute_reference_wavelet_strain,
)
from chirpsieve_kernels.arrays import FloatArray

# Seconds that are simulated on either side of the segment, and of any injection.
_MARGIN = 32
_PRECESSION_PARAMETERS = ("a_1", "a_2", "tilt_1", "tilt_2", "phi_12", "phi_jl")


def simulate_noise(
    detector: str, compute_psd: Callable[[FloatArray], FloatArray], span: Span, rate: int, seed: int
) -> Strain:
    """Return stationary Gaussian noise, which does not depend on the other detectors.

    Args:
        detector: The detector's name, which selects the random stream together with `seed`.
        compute_psd: Maps frequencies (Hz) to the PSD (1/Hz).
        span: The GPS span to cover, to which margins are added.
        rate: The sample rate, in Hz.
        seed: The simulation's seed.
    """
    start = math.floor(span[0]) - _MARGIN
    sample_count = (math.ceil(span[1]) + _MARGIN - start) * rate
    white_noise = np.random.default_rng([seed, *detector.encode()]).standard_normal(sample_count)
    coloring = np.sqrt(compute_psd(np.fft.rfftfreq(sample_count, 1 / rate)) * rate / 2)
    return Strain(start, rate, np.fft.irfft(np.fft.rfft(white_noise) * coloring, sample_count))


def add_glitch(
    strain: Strain, glitch: SimulatedGlitch, segment: Segment, weights: FloatArray
) -> Strain:
    """Return `strain` plus the wavelet `glitch`.

    Its SNR is defined by the detector's inner product `weights` on the bins of `segment`.
    """
    unit_wavelet = np.array([[0, glitch.frequency, glitch.q, 1, glitch.phase]])
    unit_strain = compute_reference_wavelet_strain(unit_wavelet, segment.frequencies)
    norm = math.sqrt(np.sum(weights * np.abs(unit_strain) ** 2))
    band = segment.frequencies[weights > 0]
    if not band[0] <= glitch.frequency <= band[-1]:
        raise InputError(f"simulation.glitches: {glitch.frequency:g} Hz is outside the band")

    def sample_wavelet(grid: Strain) -> FloatArray:
        first_time = grid.start - segment.trigger_time - glitch.offset
        times = first_time + np.arange(grid.values.size) / grid.rate
        angle = 2 * np.pi * glitch.frequency * times
        return glitch.snr / norm * np.exp(-((angle / glitch.q) ** 2)) * np.cos(angle + glitch.phase)

    peak_time, half_width = segment.trigger_time + glitch.offset, glitch.q / glitch.frequency
    return _add_signal(strain, sample_wavelet, (peak_time - half_width, peak_time + half_width))


def add_binary(
    strains: Mapping[str, Strain],
    injection: InjectionConfig,
    config: Config,
    segment: Segment,
    weights: FloatArray,
) -> tuple[dict[str, Strain], dict[str, float]]:
    """Return the strains plus a binary, and its parameters with both distance and network SNR.

    Args:
        strains: The time series, by detector.
        injection: The binary's parameters.
        config: Gives the reference frequency, and the default approximant with its options.
        segment: The analysis segment, which must contain the merger.
        weights: The inner product's weights by detector and bin, which define the SNR.
    """
    key = "injection.approximant" if injection.approximant else "cbc.approximant"
    settings = config.cbc
    approximant_name = injection.approximant or settings.approximant
    approximant = Approximant.find(
        approximant_name,
        settings.reference_frequency,
        key,
        settings.waveform_options if approximant_name == settings.approximant else {},
        fix_time_origin=not settings.legacy_tides,
    )
    binary = _get_binary_parameters(injection, approximant, key)
    binary["geocent_time"] = merger_time = injection.geocent_time or segment.trigger_time
    if not segment.start < merger_time < segment.start + segment.duration:
        raise InputError(f"injection.geocent_time: GPS {merger_time} is outside the segment")
    if (injection.lambda_1 or injection.lambda_2) and not approximant.has_tides():
        raise InputError(f"{key}: {approximant.name} has no tides, but the injection has")
    if injection.lambda_1 and approximant.is_nsbh and not settings.legacy_tides:
        raise InputError(
            f"injection.lambda_1: the heavier body of {approximant.name} is a black hole, "
            "which has no tides"
        )
    try:
        strain_at_one_mpc = compute_reference_binary_strain(
            approximant,
            binary | {"luminosity_distance": 1.0},
            segment.detectors,
            segment.frequencies,
            merger_time=merger_time - segment.start,
            duration=segment.duration,
            trigger_offset=merger_time - segment.start,
            roll_off=segment.roll_off,
        )
    except WaveformError as error:
        raise InputError(f"injection: {error}") from error
    snr_at_one_mpc = math.sqrt(np.sum(weights * np.abs(strain_at_one_mpc) ** 2))
    if not snr_at_one_mpc > 0:
        raise InputError("injection: the binary has no power in the band")
    if injection.network_snr:
        binary["luminosity_distance"] = snr_at_one_mpc / injection.network_snr
    binary["network_snr"] = snr_at_one_mpc / binary["luminosity_distance"]
    f_low = segment.frequencies[0]
    # The span starts when a mode with m = 5 enters the low-frequency taper.
    inspiral_duration = 1.2 * compute_chirp_time(np.array([0.28 * f_low]), binary)[0]
    span = merger_time - inspiral_duration, merger_time
    return {
        name: _add_signal(strain, partial(_sample_binary, approximant, binary, name, f_low), span)
        for name, strain in strains.items()
    }, binary


def _add_signal(
    strain: Strain, sample_signal: Callable[[Strain], FloatArray], span: Span
) -> Strain:
    """Return `strain` plus a signal, which `sample_signal` evaluates only around the GPS `span`."""
    # The offset is a whole number of seconds, so that the cropped start time is not rounded.
    first = max(0, round(math.floor(span[0] - _MARGIN - strain.start) * strain.rate))
    grid = strain.crop(first, strain.get_index(span[1] + _MARGIN))
    values = strain.values.copy()
    if grid.values.size:
        values[first : first + grid.values.size] += sample_signal(grid)
    return replace(strain, values=values)


def _get_binary_parameters(
    injection: InjectionConfig, approximant: Approximant, key: str
) -> dict[str, float]:
    """Return `injection` under bilby's names, with its spins in every applicable form."""
    binary = injection.model_dump(exclude={"approximant"})
    if not (injection.a_1 or injection.a_2):
        return {name: value for name, value in binary.items() if name not in _PRECESSION_PARAMETERS}
    for i in (1, 2):
        binary[f"spin_{i}z"] = binary[f"a_{i}"] * math.cos(binary[f"tilt_{i}"])
    derived_spins = approximant.compute_derived_spins(binary)
    if approximant.can_precess:
        return binary | derived_spins
    # The tolerance allows for a rounded tilt of pi.
    if derived_spins["chi_p"] > 1e-2:
        raise InputError(
            f"{key}: {approximant.name} has only aligned spins, but the injection's are tilted"
        )
    return binary


def _sample_binary(
    approximant: Approximant,
    binary: Mapping[str, float],
    detector: str,
    f_low: float,
    grid: Strain,
) -> FloatArray:
    """Return the signal at the times of `grid`, tapered below `f_low` (Hz) and near Nyquist."""
    # Two seconds of padding keep any ringing from wrapping around.
    sample_count = grid.values.size + 2 * round(grid.rate)
    f = np.fft.rfftfreq(sample_count, 1 / grid.rate)
    low_taper = compute_hann_ramp((f / f_low - 0.7) / 0.15)
    taper = low_taper * compute_hann_ramp((f[-1] - f) / (0.02 * f[-1]))
    spectrum = np.zeros(f.size, dtype=complex)
    spectrum[taper > 0] = compute_reference_binary_strain(
        approximant,
        binary,
        [detector],
        f[taper > 0],
        merger_time=binary["geocent_time"] - grid.start,
        duration=sample_count / grid.rate,
        trigger_offset=binary["geocent_time"] - grid.start + 1,
        roll_off=1,
    )[0]
    return np.fft.irfft(spectrum * taper, sample_count)[: grid.values.size] * grid.rate
