"""`chirpsieve status` for one run. It is read-only, so it is safe while a job runs."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from chirpsieve.errors import InputError
from chirpsieve.io.json_files import read_json
from chirpsieve.io.lease import is_lease_held
from chirpsieve.io.names import LOG_FILE, STATUS_FILE, SUMMARY_FILE

_STATUS_DESCRIPTIONS = {"running": "running", "stopped": "stopped; the same command resumes it"}


def get_run_status(directory: Path) -> str:
    """Return the run `directory`'s status: waiting, running, stopped, converged or unconverged."""
    if is_lease_held(directory):
        return "running"
    status = read_json(directory / STATUS_FILE).get("status", "unfinished")
    if status != "unfinished" and (directory / SUMMARY_FILE).exists():
        return status
    return "stopped" if (directory / LOG_FILE).exists() else "waiting"


def describe_run(directory: Path) -> str:
    """Format the progress and the sampler statistics of the run in `directory`."""
    status, record = get_run_status(directory), read_json(directory / STATUS_FILE)
    if status == "waiting":
        raise InputError(f"{directory}: is not a run directory")
    if not record:
        return f"{status}, with no progress reported yet"
    return "\n".join(
        [
            *_format_progress(status, record),
            *_format_convergence(record["convergence"]),
            *_format_acceptance(record["acceptance"]),
            "",
            *(_format_ladder(index, ladder) for index, ladder in enumerate(record["ladders"])),
        ]
    )


def _format_progress(status: str, record: dict[str, Any]) -> Iterator[str]:
    yield f"{record['name']}: {_STATUS_DESCRIPTIONS.get(status, f'finished, {status}')}"
    yield f"progress: {record['progress']}"
    if record["seconds_left"] and record["status"] == "unfinished":
        yield f"time left: about {timedelta(seconds=round(record['seconds_left']))}"
    yield f"CPU time: {timedelta(seconds=round(record['cpu_seconds']))}"


def _format_convergence(convergence: dict[str, Any]) -> Iterator[str]:
    if convergence["r_hat"]:
        yield ""
        yield f"{'convergence':<22}{'effective':>10}{'target':>8}{'R-hat':>8}"
    for name, r_hat in convergence["r_hat"].items():
        ess, target = convergence["effective_samples"][name], convergence["targets"][name]
        yield f"  {name:<20}{ess:>10.0f}{target:>8}{r_hat:>8.3f}"
    if convergence["ladders_apart"]:
        yield f"  outlier ladders: {convergence['ladders_apart']}"


def _format_acceptance(acceptance: dict[str, dict[str, float]]) -> Iterator[str]:
    if any(acceptance.values()):
        yield ""
        yield "acceptance rates of the cold chains"
    for block, rates in acceptance.items():
        if rates:
            yield f"  {block:<16}" + ", ".join(f"{move} {rate:.2f}" for move, rate in rates.items())


def _format_ladder(index: int, ladder: dict[str, Any]) -> str:
    temperatures, swap_rates = (
        " ".join(f"{value:.2f}" for value in ladder[key]) for key in ("temperatures", "swap_rates")
    )
    return (
        f"ladder {index}: temperatures {temperatures}; swap rates {swap_rates or 'none'}; "
        f"{ladder['round_trips']} round trips"
    )
