"""The handlers of the subcommands. Each takes the parsed command line, `options`.

Imports are deferred until they are needed, so that invalid input is rejected quickly.
"""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from chirpsieve.errors import InputError
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.run.interrupts import Interrupts

# Runs without MPI, and returns the text to print.
type SerialCommand = Callable[[Namespace], str]


@dataclass(frozen=True)
class ParallelCommand:
    """A subcommand that runs on all MPI ranks. Both functions return the exit status.

    Attributes:
        run_master: Called on rank 0. Its last argument is the deadline (s, monotonic clock).
        run_worker: Called on every other rank. Returns when it receives an `ExitCommand`.
    """

    run_master: Callable[[Namespace, Communicator, Interrupts, float], int]
    run_worker: Callable[[Communicator, Interrupts], int]


def _run_analysis(
    options: Namespace, world: Communicator, interrupts: Interrupts, deadline: float
) -> int:
    from chirpsieve.config.load import load_config

    config = load_config(options.config, options.overrides)
    from chirpsieve.run.job import Job

    return Job(world, interrupts, options.out, deadline).run(config, options.config.parent)


def _serve_analysis(world: Communicator, interrupts: Interrupts) -> int:
    from chirpsieve.run.worker import serve

    return serve(world, interrupts)


def _run_catalogue(
    options: Namespace, world: Communicator, interrupts: Interrupts, deadline: float
) -> int:
    from chirpsieve.catalogue.load import read_catalogue

    events = read_catalogue(options.file, options.overrides)
    from chirpsieve.catalogue.job import CatalogueJob

    job = CatalogueJob(world, interrupts, options.out, deadline, options.ranks_per_event or 1)
    return job.run(events, options.index)


def _serve_catalogue(world: Communicator, interrupts: Interrupts) -> int:
    from chirpsieve.catalogue.worker import serve_catalogue

    return serve_catalogue(world, interrupts)


def _write_config_template(options: Namespace) -> str:
    from chirpsieve.config.template import write_template

    write_template(options.config, options.trigger_time, options.detectors)
    return f"Wrote {options.config}"


def _check_inputs(options: Namespace) -> str:
    from chirpsieve.catalogue.load import is_catalogue, read_catalogue
    from chirpsieve.config.load import load_config

    load = read_catalogue if is_catalogue(options.config) else load_config
    config_or_events = load(options.config, options.overrides)
    from chirpsieve.catalogue.batch import apply_to_events
    from chirpsieve.run.check import check_config
    from chirpsieve.run.display import Display

    with Display():
        if not isinstance(config_or_events, list):
            return check_config(config_or_events, options.config.parent)
        apply_to_events(config_or_events, check_config)
    return f"All {len(config_or_events)} event(s) passed the check"


def _fetch_events(options: Namespace) -> str:
    from chirpsieve.catalogue.batch import apply_to_events, fetch_open_data
    from chirpsieve.catalogue.load import create_events, read_catalogue
    from chirpsieve.run.display import Display

    # The suffix of a GPS time is numeric.
    files = [
        path for path in map(Path, options.events) if path.suffix[1:].isalpha() or path.is_file()
    ]
    if files and len(options.events) > 1:
        raise InputError("fetch: takes either one file, or event names and times")
    if files:
        events = read_catalogue(files[0], options.overrides)
    else:
        events = create_events(options.events, {}, options.overrides, Path())
    with Display():
        apply_to_events(events, fetch_open_data)
    return f"The cache contains all open data for {len(events)} event(s)"


def _describe_status(options: Namespace) -> str:
    from chirpsieve.catalogue.names import LISTING_FILE
    from chirpsieve.catalogue.status import describe_catalogue
    from chirpsieve.run.status import describe_run

    if (options.directory / LISTING_FILE).exists():
        return describe_catalogue(options.directory)
    return describe_run(options.directory)


def _write_products(options: Namespace) -> str:
    from chirpsieve.run.snapshot import write_snapshot

    status = write_snapshot(options.directory, options.out, options.config_directory)
    return f"Wrote products marked {status} to {options.out or options.directory}"


def _rewrite_report(options: Namespace) -> str:
    from chirpsieve.products.report import rewrite_report

    return rewrite_report(options.directory, options.out, options.formats)


def _compare_runs(options: Namespace) -> str:
    from chirpsieve.products.compare import compare_runs

    return compare_runs(options.directories, options.labels, options.out, options.formats)


def _clean_strain(options: Namespace) -> str:
    from chirpsieve.products.reclean import StrainSource, clean_strain

    def find_config_directory() -> Path | None:
        from chirpsieve.run.state import load_run_state  # slow to import, and rarely needed

        state = load_run_state(options.directory)
        return state.config_directory if state else None

    files: dict[str, list[str]] = {}
    for detector, path in options.strain:
        files.setdefault(detector, []).append(path)
    span = (options.span[0], options.span[1]) if options.span else None
    channels = dict(options.channel)
    source = StrainSource(span, options.whole, files, channels, options.config_directory)
    return clean_strain(
        options.directory, options.out, source, options.draws, options.seed, find_config_directory
    )


PARALLEL_COMMANDS = {
    "run": ParallelCommand(_run_analysis, _serve_analysis),
    "catalogue": ParallelCommand(_run_catalogue, _serve_catalogue),
}
SERIAL_COMMANDS: dict[str, SerialCommand] = {
    "init": _write_config_template,
    "check": _check_inputs,
    "fetch": _fetch_events,
    "status": _describe_status,
    "products": _write_products,
    "report": _rewrite_report,
    "compare": _compare_runs,
    "clean": _clean_strain,
}
