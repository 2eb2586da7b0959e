"""The file names of the report's figures. This module does not import matplotlib."""

from chirpsieve.models.result import Result
from chirpsieve.models.summary import Summary
from chirpsieve.products.model_summaries import get_summaries

# The figures that any run may have, in the order in which they are assigned to ranks.
COMMON_FIGURES = (
    "strain",
    "qscan",
    "qscan_2",
    "corner",
    "sky",
    "psd",
    "wavelets",
    "traces",
    "swaps",
)


def get_corner_name(model_name: str) -> str:
    """The name of the corner plot of the model `model_name`, if it is not the run's first."""
    return f"corner_{model_name}"


def list_corner_figures(result: Result) -> dict[str, Summary]:
    """The summaries of the models of `result` that have a corner plot, by the figure's name."""
    summaries = [summary for summary in get_summaries(result) if summary.corner_parameters]
    return {get_corner_name(x.name) if i else "corner": x for i, x in enumerate(summaries)}
