"""Looks up the models' summaries, through which alone the products know the models."""

from collections.abc import Collection, Iterator
from typing import Any

from chirpsieve.models.registry import MODEL_PACKAGES, get_definitions
from chirpsieve.models.result import Result
from chirpsieve.models.summary import ComponentCount, SubtractedSummary, Summary


def get_summaries(result: Result) -> list[Summary]:
    """The summaries of the models that `result` fitted, in scan order."""
    return _get_summaries(result.config["models"])


def get_subtracted_summaries(result: Result) -> list[SubtractedSummary[Any]]:
    """The summaries of those models of `result` whose sum is the glitch."""
    return [x for x in get_summaries(result) if isinstance(x, SubtractedSummary)]


def iterate_registered_summaries(result: Result) -> Iterator[Summary]:
    """The summaries of the models of `result`, then of the others, each imported when reached."""
    yield from get_summaries(result)
    for name in MODEL_PACKAGES:
        if name not in result.config["models"]:
            yield from _get_summaries([name])


def find_sky_summary(result: Result) -> Summary | None:
    """The summary of the first model of `result` that has a sky position."""
    return next((x for x in get_summaries(result) if x.sky_columns), None)


def list_histogram_counts(result: Result) -> list[ComponentCount]:
    """The component counts of `result` that the report draws, the instrumental models' first."""
    summaries = sorted(get_summaries(result), key=lambda x: not isinstance(x, SubtractedSummary))
    return [count for x in summaries for count in x.list_counts(result) if count.caption]


def describe_components(counts: Collection[ComponentCount]) -> str:
    """What `counts` count, in the plural."""
    return " or ".join(dict.fromkeys(f"{count.component}s" for count in counts))


def _get_summaries(names: Collection[str]) -> list[Summary]:
    return [definition.summary for definition in get_definitions(names).values()]
