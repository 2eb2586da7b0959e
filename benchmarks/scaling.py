"""Parallel scaling: one rank against two, oversubscribed ranks, and a model for many cores."""

import json
import re
from pathlib import Path

import numpy as np

from chirpsieve.io.names import LOG_FILE, SUMMARY_FILE
from events import measure_analysis
from tables import print_table

_OVERSUBSCRIBED_RANKS = 64
_MODELED_RANKS = (4, 8, 32, 128, 1000)
# R-hat is about 1 + 1 / (a ladder's effective samples), so each needs this many of every quantity.
_MIN_SAMPLES_PER_LADDER = 25
_PHASES = ("setup", "search", "warm-up", "sampling", "master", "products")


def report_scaling(configs: dict[str, Path], directory: Path) -> None:
    """Run `configs`, given by name, in `directory` on several rank counts, and print the tables."""
    rows, phases = [], {}
    for name, path in configs.items():
        serial = measure_analysis(path, directory / f"{name}-1-rank", ranks=1).timing.wall_seconds
        parallel = measure_analysis(path, directory / name).timing.wall_seconds
        rank_times = (", ".join(map(str, x)) for x in _read_rank_times(directory / name))
        rows.append([name, serial, parallel, serial / parallel, *rank_times])
        phases[name] = _read_phase_times(directory / name, parallel)
    print_table(["analysis", "1 rank, s", "2 ranks, s", "speed-up", "CPU s", "waiting s"], rows)

    first_name = next(iter(configs))
    print_table(
        ["2 ranks, s", *phases[first_name]], ([name, *x.values()] for name, x in phases.items())
    )

    run_directory = directory / f"{first_name}-{_OVERSUBSCRIBED_RANKS}-ranks"
    analysis = measure_analysis(configs[first_name], run_directory, ranks=_OVERSUBSCRIBED_RANKS)
    cpu_seconds = _read_rank_times(run_directory)[0]
    by_role = cpu_seconds[0], np.median(cpu_seconds[2::2]), np.median(cpu_seconds[1::2])
    print_table(
        ["analysis", "CPU s", "master", "a cold rank", "a hot rank", "effective"],
        [[analysis.name, analysis.timing.cpu_seconds, *by_role, analysis.effective_samples]],
    )
    print_table(
        ["model, s", "useful ranks", *_MODELED_RANKS],
        ([name, *_predict_wall_times(x, directory / name)] for name, x in phases.items()),
    )


def _find_last_log_match(run_directory: Path, pattern: str) -> str:
    return re.findall(pattern, (run_directory / LOG_FILE).read_text())[-1]


def _read_rank_times(run_directory: Path) -> list[list[float]]:
    """Return each rank's seconds of CPU, and each rank's seconds of waiting."""
    groups = _find_last_log_match(run_directory, r"seconds of CPU: (.*); of waiting: (.*)")
    return [json.loads(f"[{text}]") for text in groups]


def _read_phase_times(run_directory: Path, wall_seconds: float) -> dict[str, float]:
    entries = _find_last_log_match(run_directory, r"by phase: (.*)").split(", ")
    logged = dict(entry.split() for entry in entries)
    seconds = {phase: float(logged[phase]) for phase in _PHASES}
    return {"launch": wall_seconds - sum(seconds.values())} | seconds


def _predict_wall_times(phases: dict[str, float], run_directory: Path) -> list[float]:
    """Return the useful rank count of a two-ladder run, then its seconds on `_MODELED_RANKS`.

    With one rank per chain, scans take the cold chain's fraction of the time, which is at most
    about two thirds. More ladders divide only the sampling, down to `_MIN_SAMPLES_PER_LADDER`.
    """
    summary = json.loads((run_directory / SUMMARY_FILE).read_text())
    effective_samples = min(summary["convergence"]["effective_samples"].values())
    max_ladders = max(2, int(effective_samples / _MIN_SAMPLES_PER_LADDER))
    fixed_seconds = sum(phases.values()) - phases["warm-up"] - phases["sampling"]
    scan_seconds = [
        phases["warm-up"] + phases["sampling"] * 2 / min(ranks / 2, max_ladders)
        for ranks in _MODELED_RANKS
    ]
    return [2 * max_ladders, *(fixed_seconds + 2 / 3 * seconds for seconds in scan_seconds)]
