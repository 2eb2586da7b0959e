"""Compares arches with wavelets alone on scattered light: model dimensions and residuals."""

import argparse
from pathlib import Path

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.models.arches.state import NO_ARCHES
from chirpsieve.models.registry import create_posterior
from chirpsieve.models.result import Result
from chirpsieve.models.thinning import thin_evenly
from chirpsieve.moves.protocol import Parameters
from chirpsieve.products.residuals import run_residual_tests
from chirpsieve.storage.result import read_result
from tables import print_table
from timing import build_command, measure_command

MODELS = {"wavelets": "[glitch,noise]", "arches": "[glitch,arches,noise]"}
DRAW_COUNT = 100


def count_parameters(draw: Parameters, detector: str) -> list[int]:
    """Return the counts of arches, wavelets and real parameters of `detector` in `draw`.

    A fourth count adds to the real parameters the integers that describe each arch.
    """
    arches = draw["arches"].arches[detector] if "arches" in draw else NO_ARCHES
    arch_count, wavelet_count = len(arches.tracks), len(draw["glitch"].wavelets[detector])
    real_count = 5 * wavelet_count + arches.parameter_count
    integer_count = 2 * arch_count + int(np.sum(arches.terms[:, 2] == 0))
    return [arch_count, wavelet_count, real_count, real_count + integer_count]


def compute_table_row(result: Result, common_psds: np.ndarray) -> list[object]:
    """Return the statistics of the first detector in `result`.

    Residuals are tested under each draw's PSD, and then under `common_psds` (1/Hz).
    """
    config, segment = Config.model_validate(result.config), result.segment
    posterior, detector = create_posterior(config, segment, result.setup), segment.detectors[0]
    outcomes = []
    for draw in thin_evenly(result.draws, DRAW_COUNT):
        state = posterior.evaluate_state(draw)
        for psds in (state.psd, common_psds):
            tests = run_residual_tests(segment, state.compute_residual(), psds, config.glitch.q_max)
            outcomes.append((tests[detector]["gaussian"], tests[detector]["loudest_snr"]))
    statistics = []
    for passed, snrs in np.reshape(outcomes, (-1, 2, 2)).transpose(1, 2, 0):
        statistics += [100 * passed.mean(), np.median(snrs)]
    counts = np.median([count_parameters(draw, detector) for draw in result.draws], 0)
    return [*counts, *statistics, result.status]


def main() -> None:
    """Run both models on the config, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, help="one detector's data with scattered light")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    results, cpu_seconds = {}, {}
    for name, models in MODELS.items():
        run_directory = options.out / name
        command = build_command(
            "run", options.config, "--out", run_directory, "--set", f"models={models}"
        )
        cpu_seconds[name] = measure_command(command, run_directory).cpu_seconds
        results[name] = read_result(run_directory)
    common_psds = results["arches"].median_psds
    print_table(
        [
            *("model", "arches", "wavelets", "parameters", "with counts", "% pass", "residual SNR"),
            *("% pass under the arches' PSD", "residual SNR under it", "status", "CPU s"),
        ],
        (
            [name, *compute_table_row(x, common_psds), cpu_seconds[name]]
            for name, x in results.items()
        ),
    )


if __name__ == "__main__":
    main()
