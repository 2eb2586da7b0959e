"""Simulation-based calibration: the binary, wavelets and PSD are drawn from the fit's priors."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader, Inputs
from chirpsieve.data.segment import Segment
from chirpsieve.data.strain import Strain
from chirpsieve.data.window import compute_tukey_window
from chirpsieve.models.noise.model import NoiseModel
from chirpsieve.models.noise.prior import create_spectrum_prior
from chirpsieve.models.noise.spectrum import DetectorSpectrum
from chirpsieve.rng import Stream, create_rng
from chirpsieve.storage.result import read_result
from chirpsieve.waveforms.approximant import compute_design_psd
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain
from chirpsieve_kernels.arrays import FloatArray
from priors import draw_glitch_snr, draw_spectrum, draw_wavelets
from ranks import Ranks, check_uniformity, compute_rank
from trials import (
    BINARY_PARAMETERS,
    DETECTORS,
    INTRINSIC_PRIOR,
    SEGMENT,
    TRUTH_FILE,
    add_transform,
    compute_frequencies,
    create_config,
    create_event,
    inject_binary,
    list_trial_directories,
    read_truth,
    run_catalogue,
    write_trial,
)

DEFAULTS = {
    "segment": SEGMENT,
    "cbc": INTRINSIC_PRIOR | {"luminosity_distance": [500, 2550]},
    "glitch": {"max_wavelets": 5, "snr_max": 100, "window": [-1, 1], "q_max": 20},
    "noise": {"max_lines": 3},
    "sampler": {"effective_samples": 200, "max_sweeps": 30_000},
}
_SEED, _FIRST_TRIGGER_TIME = 1, 1_400_000_000
_PSD_FREQUENCIES = (25, 50, 100, 200)
# Seconds at each end of the segment, well inside its taper, over which the noise changes PSD.
_CROSS_FADE_DURATION = 0.1


def run_campaign(output_directory: Path, trial_count: int, rank_count: int) -> bool:
    """Run `trial_count` trials in `output_directory` on `rank_count` MPI ranks.

    Returns whether the posteriors are calibrated.
    """
    trials = list_trial_directories(output_directory, trial_count)
    for trial in trials:
        if not (trial / TRUTH_FILE).exists():
            _create_trial(trial)
    events = [create_event(trial) for trial in trials]
    runs = run_catalogue(output_directory / "joint", DEFAULTS, events, rank_count)
    ranks, converged = zip(*map(_compute_ranks, trials, runs, strict=True), strict=True)
    snr = np.median([read_truth(trial)["network_snr"] for trial in trials])
    print(f"{trial_count} trials, of median SNR {snr:.1f}; {sum(converged)} converged")
    is_uniform = check_uniformity(ranks, output_directory / "from_prior.png")
    return is_uniform and np.mean(converged) >= 0.98


def _create_trial(directory: Path) -> None:
    trial_index = int(directory.name)
    rng = np.random.default_rng([_SEED, trial_index])
    trigger_time = _FIRST_TRIGGER_TIME + 1000 * trial_index
    sources = dict.fromkeys(DETECTORS, "simulated")
    config = create_config(DEFAULTS, trigger_time, sources, simulation={"seed": trial_index})
    inputs = InputReader(directory).prepare_inputs(config)
    segment, settings = inputs.segment, inputs.config.glitch
    psd = np.array([_draw_psd(inputs, index, trial_index, rng) for index in range(len(DETECTORS))])
    weights, strains, truth = segment.compute_weights(psd), {}, {"trigger_time": trigger_time}
    for index, name in enumerate(DETECTORS):
        wavelets = draw_wavelets(
            rng,
            segment,
            weights[index],
            settings.q_max,
            settings.max_wavelets,
            partial(draw_glitch_snr, max_snr=settings.snr_max),
            settings.window,
        )
        noise = _recolor_noise(inputs.strains[name], name, segment, psd[index])
        transform = compute_reference_wavelet_strain(wavelets, compute_frequencies(noise))
        strains[name] = add_transform(noise, transform, segment.start)
        glitch = compute_reference_wavelet_strain(wavelets, segment.frequencies)
        truth[f"n_wavelets_{name}"] = len(wavelets)
        truth[f"glitch_snr_{name}"] = np.sqrt(weights[index] @ np.abs(glitch) ** 2)
    strains, binary = inject_binary(strains, inputs, weights, rng)
    write_trial(directory, strains, truth | binary | _extract_psd_values(segment, psd))


def _draw_psd(inputs: Inputs, detector_index: int, seed: int, rng: Generator) -> FloatArray:
    """Draw a PSD (1/Hz) from the prior that a fit with `seed` derives from the off-source data."""
    segment, settings = inputs.segment, inputs.config.noise
    frequencies, mask = segment.frequencies, segment.frequency_mask[detector_index]
    off_source_psd = inputs.off_source_psds[detector_index]
    setup_rng = create_rng(seed, Stream.SETUP, detector_index)
    prior, _ = create_spectrum_prior(settings, off_source_psd, frequencies, setup_rng)
    spectrum = DetectorSpectrum(settings, prior, frequencies, mask, segment.roll_off)
    return spectrum.compute_reference_psd(draw_spectrum(rng, spectrum, settings.max_lines))


def _recolor_noise(noise: Strain, detector: str, segment: Segment, psd: FloatArray) -> Strain:
    """Change `noise` from the design PSD of `detector` to `psd` (1/Hz) inside `segment`."""
    gain = np.sqrt(psd / compute_design_psd(detector, segment.frequencies))
    gain = np.interp(compute_frequencies(noise), segment.frequencies, gain)
    recolored = np.fft.irfft(np.fft.rfft(noise.values) * gain, noise.values.size)
    times = noise.start - segment.start + np.arange(noise.values.size) / noise.rate
    window = compute_tukey_window(times, segment.duration, _CROSS_FADE_DURATION)
    return Strain(noise.start, noise.rate, noise.values + window * (recolored - noise.values))


def _extract_psd_values(segment: Segment, psd: FloatArray) -> dict[str, float]:
    return {
        f"psd_{name}_{f}_Hz": row[np.searchsorted(segment.frequencies, f)]
        for name, row in zip(segment.detectors, psd, strict=True)
        for f in _PSD_FREQUENCIES
    }


def _compute_ranks(trial: Path, run: Path) -> tuple[Ranks, bool]:
    """Return the ranks of the truth of `trial` in `run`, and whether that run converged."""
    result, truth = read_result(run), read_truth(trial)
    glitch_columns = [f"{x}_{name}" for x in ("n_wavelets", "glitch_snr") for name in DETECTORS]
    samples = {name: result.samples[name] for name in (*BINARY_PARAMETERS, *glitch_columns)}
    noise = NoiseModel(Config.model_validate(result.config), result.segment, result.setup)
    psds = (noise.compute_psd(noise.get_state(draw)) for draw in result.draws)
    psd_values = [_extract_psd_values(result.segment, psd) for psd in psds]
    samples |= {name: np.array([x[name] for x in psd_values]) for name in psd_values[0]}
    rng = np.random.default_rng(int(trial.name))
    ranks = {name: compute_rank(truth[name], values, rng) for name, values in samples.items()}
    return ranks, result.status == "converged"
