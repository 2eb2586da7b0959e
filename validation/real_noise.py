"""Coverage in recorded noise, for binaries that overlap glitches which are not wavelets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from chirpsieve.config.load import Tree, load_config
from chirpsieve.config.models import TIME_WINDOW
from chirpsieve.data.inputs import InputReader, Inputs
from chirpsieve.data.strain import Strain
from chirpsieve.models.wavelets.tiling import Tiling
from chirpsieve.products.clean import get_channel_name
from chirpsieve.storage.result import read_result
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from ranks import check_coverage, compute_rank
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
    "cbc": INTRINSIC_PRIOR | {"luminosity_distance": [300, 1600]},
    "sampler": {"effective_samples": 200, "max_sweeps": 30_000},
}
# The other two methods fit a misspecified model, whose ladders may never converge.
_BINARY_ONLY = DEFAULTS | {
    "models": ["cbc", "noise"],
    "sampler": {"effective_samples": 200, "max_sweeps": 1000},
}
_GLITCH_ONLY = {
    "segment": SEGMENT,
    "models": ["glitch", "noise"],
    "sampler": {"effective_samples": 100, "max_sweeps": 300},
}
_SEED = 2
_GLITCH_SNR_RANGE = (10, 100)
# A segment is quiet if no wavelet filter reaches this SNR.
_MAX_QUIET_SNR = 6.5
# The minimum seconds from a trigger to the file's own event, and to the file's ends.
_EVENT_MARGIN, _FILE_MARGIN = 6, 4


@dataclass(frozen=True)
class NoiseSegment:
    """Recorded noise around the GPS `trigger_time`, in the strain `files` by detector."""

    files: dict[str, Path]
    trigger_time: float

    def read_inputs(self) -> tuple[Inputs, FloatArray]:
        """Return the data, and the inner product's weights under their off-source PSDs."""
        config = create_config(DEFAULTS, self.trigger_time, self.files)
        inputs = InputReader(Path()).prepare_inputs(config)
        psd = [x.interpolate(inputs.segment.frequencies) for x in inputs.off_source_psds]
        return inputs, inputs.segment.compute_weights(np.array(psd))

    def is_quiet(self) -> bool:
        """Return whether no detector has a transient."""
        inputs, weights = self.read_inputs()
        return all(
            Tiling(inputs.segment, index, 40).compute_squared_snrs(strain, weights[index]).max()
            < _MAX_QUIET_SNR**2
            for index, strain in enumerate(inputs.segment.strain)
        )


def run_campaign(
    output_directory: Path, trial_count: int, rank_count: int, config_paths: Sequence[Path]
) -> bool:
    """Fit each trial by three methods, and return whether the joint fit covers the truth.

    Args:
        output_directory: Holds the trials, their runs and the figure.
        trial_count: The number of trials.
        rank_count: The number of MPI ranks.
        config_paths: Configs that name the recorded strain.
    """
    trials = list_trial_directories(output_directory, trial_count)
    if missing := [trial for trial in trials if not (trial / TRUTH_FILE).exists()]:
        quiet = [x for path in config_paths for x in _list_noise_segments(path) if x.is_quiet()]
        print(f"{len(quiet)} quiet segments of {SEGMENT['duration']} s")
        for trial in missing:
            _create_trial(trial, quiet[int(trial.name) % len(quiet)])
    events = [create_event(trial) for trial in trials]
    runs_by_method = {
        "joint": run_catalogue(output_directory / "joint", DEFAULTS, events, rank_count),
        "glitch ignored": run_catalogue(
            output_directory / "ignored", _BINARY_ONLY, events, rank_count
        ),
        "subtracted first": _run_after_subtraction(output_directory, trials, events, rank_count),
    }

    ranks, rng = {}, np.random.default_rng(0)
    for method, runs in runs_by_method.items():
        ranks[method], converged_count = [], 0
        for trial, run in zip(trials, runs, strict=True):
            result, truth = read_result(run), read_truth(trial)
            ranks[method].append(
                {x: compute_rank(truth[x], result.samples[x], rng) for x in BINARY_PARAMETERS}
            )
            converged_count += result.status == "converged"
        print(f"{method}: {converged_count} of {trial_count} converged")
    print(f"Median SNR: {np.median([read_truth(trial)['network_snr'] for trial in trials]):.1f}")
    return check_coverage(ranks, output_directory / "real_noise.png")["joint"]


def _list_noise_segments(config_path: Path) -> list[NoiseSegment]:
    config, directory = load_config(config_path), config_path.parent
    strains = InputReader(directory).prepare_inputs(config).strains
    files = {name: directory / config.detectors[name].strain[0] for name in DETECTORS}
    start, end = max(x.start for x in strains.values()), min(x.end for x in strains.values())
    times = np.arange(start + _FILE_MARGIN, end - _FILE_MARGIN, SEGMENT["duration"])
    return [
        NoiseSegment(files, float(t)) for t in times if abs(t - config.trigger_time) > _EVENT_MARGIN
    ]


def _create_trial(directory: Path, noise: NoiseSegment) -> None:
    rng = np.random.default_rng([_SEED, int(directory.name)])
    inputs, weights = noise.read_inputs()
    strains, truth = inject_binary(inputs.strains, inputs, weights, rng)
    index = int(rng.integers(len(DETECTORS)))
    detector = DETECTORS[index]
    strain = strains[detector]
    kind, glitch = _draw_glitch(strain, rng)
    snr = np.exp(rng.uniform(*np.log(_GLITCH_SNR_RANGE)))
    power = np.interp(inputs.segment.frequencies, compute_frequencies(strain), np.abs(glitch) ** 2)
    glitch *= snr / np.sqrt(weights[index] @ power)
    peak_time = truth["geocent_time"] + rng.uniform(-TIME_WINDOW, TIME_WINDOW)
    strains[detector] = add_transform(strain, glitch, peak_time)
    glitch_truth = {"detector": detector, "glitch": kind, "glitch_snr": snr}
    write_trial(directory, strains, truth | glitch_truth | {"trigger_time": noise.trigger_time})


def _draw_glitch(strain: Strain, rng: Generator) -> tuple[str, ComplexArray]:
    """Draw a glitch's kind, and its unnormalised Fourier transform with the peak at time zero."""
    kind, phase = rng.choice(["blip", "ring", "whistle"]), rng.uniform(0, 2 * np.pi)
    if kind == "blip":  # or, at the lowest frequencies, a tomte
        offsets = np.log(np.maximum(compute_frequencies(strain), 1e-3) / rng.uniform(20, 90))
        return kind, np.exp(1j * phase - rng.uniform(2, 8) * offsets**2 / 2)
    t = np.fft.fftfreq(strain.values.size, 1 / strain.duration)
    frequency, duration = rng.uniform(35, 150), rng.uniform(0.02, 0.08)
    if kind == "ring":  # a damped sinusoid with a sudden onset
        series = (t > 0) * np.exp(-2 * np.abs(t) / duration) * np.sin(2 * np.pi * frequency * t)
    else:  # a linear chirp of up to 40% in either direction, under a triangular envelope
        cycles = frequency * t * (1 + rng.uniform(-0.2, 0.2) * t / duration)
        series = np.maximum(1 - np.abs(t) / duration, 0) * np.cos(2 * np.pi * cycles + phase)
    return kind, np.fft.rfft(series)


def _run_after_subtraction(
    output_directory: Path, trials: list[Path], events: list[Tree], rank_count: int
) -> list[Path]:
    """Fit the glitch's detector without a binary, and then the binary to the cleaned strain."""
    detectors = [read_truth(trial)["detector"] for trial in trials]
    glitch_events = [
        event | {"detectors": {name: event["detectors"][name]}}
        for event, name in zip(events, detectors, strict=True)
    ]
    runs = run_catalogue(output_directory / "glitch-alone", _GLITCH_ONLY, glitch_events, rank_count)
    cleaned_events = []
    for event, name, run in zip(events, detectors, runs, strict=True):
        path = next(run.resolve().glob("clean/*.hdf5"))
        source = {"strain": str(path), "channel": get_channel_name(name, "SUBTRACTED")}
        cleaned_events.append(event | {"detectors": event["detectors"] | {name: source}})
    return run_catalogue(output_directory / "subtracted", _BINARY_ONLY, cleaned_events, rank_count)
