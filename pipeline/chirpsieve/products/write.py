"""Writes every product of a run."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from chirpsieve.data.inputs import Inputs
from chirpsieve.io.json_files import read_json, write_json
from chirpsieve.io.names import CLEAN_DIRECTORY, PSD_DIRECTORY, RESULT_FILE, SUMMARY_FILE
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.setup import Setup
from chirpsieve.models.summary import Flag
from chirpsieve.parallel.executor import Executor, run_serially
from chirpsieve.products.assemble import assemble_result
from chirpsieve.products.clean import write_cleaned_strain
from chirpsieve.products.psd import write_psds
from chirpsieve.products.report import remove_report, write_report
from chirpsieve.products.subtraction import get_median_glitch
from chirpsieve.sampler.result import SamplingResult
from chirpsieve.storage.result import write_result

log = logging.getLogger(__name__)


def has_products(directory: Path, status: str, sweep_count: int) -> bool:
    """Whether `directory` holds all products of a run with this `status` and `sweep_count`."""
    summary = read_json(directory / SUMMARY_FILE)
    try:
        is_current = (summary["status"], summary["sweeps"]) == (status, sweep_count)
        return is_current and all((directory / name).exists() for name in summary["files"])
    except KeyError:
        return False


def write_products(
    directory: Path,
    inputs: Inputs,
    setup: Setup,
    posterior: JointPosterior,
    sampling_result: SamplingResult,
    get_cpu_seconds: Callable[[], float],
    executor: Executor = run_serially,
) -> None:
    """Write all products. summary.json is removed first and written last, to mark them complete.

    Args:
        directory: The output directory.
        inputs: The config and the data.
        setup: What initialisation fixed.
        posterior: Evaluates the draws. Its fiducial states are changed.
        sampling_result: The samples.
        get_cpu_seconds: Returns the run's CPU time so far.
        executor: Runs the tasks that write the cleaned strain and draw the figures.
    """
    (directory / SUMMARY_FILE).unlink(missing_ok=True)
    result = assemble_result(inputs, setup, posterior, sampling_result)
    for flag in result.summary["flags"]:
        log.warning("%s", Flag(**flag))
    write_result(directory, result)
    paths = [directory / RESULT_FILE, *write_psds(directory / PSD_DIRECTORY, inputs.config, result)]
    cleaning_tasks = [
        partial(
            write_cleaned_strain,
            directory / CLEAN_DIRECTORY,
            detector,
            inputs.strains[detector],
            get_median_glitch(result, detector),
            result.status,
        )
        for detector in result.median_glitches
    ]
    paths += [path for task_paths in executor(cleaning_tasks) for path in task_paths]
    remove_report(directory)
    if inputs.config.report:
        paths += write_report(directory, result, executor=executor)
    summary = result.summary | {
        "files": sorted(str(path.relative_to(directory)) for path in paths),
        "cpu_seconds": round(get_cpu_seconds(), 1),
    }
    write_json(directory / SUMMARY_FILE, summary)
