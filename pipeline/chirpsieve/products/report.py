"""Writes report.html and its figures, from a result alone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import yaml

from chirpsieve.io.directories import create_output_directory
from chirpsieve.io.names import FIGURES_DIRECTORY, REPORT_FILE
from chirpsieve.models.registry import MODEL_PACKAGES
from chirpsieve.models.result import Result
from chirpsieve.parallel.executor import Executor, run_serially
from chirpsieve.products.figures.names import (
    COMMON_FIGURES,
    get_corner_name,
    list_corner_figures,
)
from chirpsieve.products.model_summaries import (
    describe_components,
    find_sky_summary,
    get_subtracted_summaries,
    get_summaries,
    list_histogram_counts,
)
from chirpsieve.products.pages import write_page
from chirpsieve.storage.result import read_result


def remove_report(directory: Path) -> None:
    """Remove the page and the figures in every format from `directory`, so that none is stale."""
    (directory / REPORT_FILE).unlink(missing_ok=True)
    for name in (*COMMON_FIGURES, *map(get_corner_name, MODEL_PACKAGES)):
        for suffix in ("png", "pdf", "svg"):
            (directory / FIGURES_DIRECTORY / f"{name}.{suffix}").unlink(missing_ok=True)


def rewrite_report(
    run_directory: Path, output_directory: Path | None, formats: Sequence[str]
) -> str:
    """Run `chirpsieve report`, and return its message.

    Args:
        run_directory: Holds result.h5.
        output_directory: By default, `run_directory`.
        formats: The figures' file formats besides PNG.
    """
    result = read_result(run_directory)
    directory = create_output_directory(output_directory or run_directory, run_directory)
    page, *_ = write_report(directory, result, formats)
    return f"Wrote {page}, of a run that is {result.status}"


def write_report(
    directory: Path, result: Result, formats: Sequence[str] = (), executor: Executor = run_serially
) -> list[Path]:
    """Write the page and the figures of `result`, and return their paths, the page's first.

    Args:
        directory: The output directory.
        result: The run's result.
        formats: The figures' file formats besides PNG.
        executor: Runs one task per figure.
    """
    corner_figures = list_corner_figures(result)
    names = dict.fromkeys([*COMMON_FIGURES, *corner_figures])
    stems = [directory / FIGURES_DIRECTORY / name for name in names]
    figure_paths = executor([partial(_write_figure, stem, result, formats) for stem in stems])
    from chirpsieve.products.figures.sampling import sort_by_progress

    counts = list_histogram_counts(result)
    page = write_page(
        directory / REPORT_FILE,
        result=result,
        summary=result.summary,
        models=get_summaries(result),
        subtracted_models=get_subtracted_summaries(result),
        sky_model=find_sky_summary(result),
        corner_names={summary.name: name for name, summary in corner_figures.items()},
        counted_components=describe_components(counts),
        count_captions=list(dict.fromkeys(count.caption for count in counts)),
        figures={paths[0].stem: paths[0] for paths in figure_paths if paths},
        config=yaml.safe_dump(
            result.config, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        slowest=sort_by_progress(result),
    )
    return [page, *(path for paths in figure_paths for path in paths)]


def _write_figure(stem: Path, result: Result, formats: Sequence[str]) -> list[Path]:
    # Imported here, so that only the ranks that draw import matplotlib, and in parallel.
    from chirpsieve.products.figures.render import write_figure

    return write_figure(stem, result, formats)
