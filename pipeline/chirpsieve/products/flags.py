"""Warnings on a result, each with advice on what to change."""

from collections.abc import Iterator
from typing import Any

from chirpsieve.config.schema import Config
from chirpsieve.models.result import Result
from chirpsieve.models.summary import COHERENT_FLAG_KIND, Flag, ResidualTest
from chirpsieve.products.model_summaries import get_summaries, iterate_registered_summaries
from chirpsieve.products.residuals import MIN_P_VALUE
from chirpsieve.products.subtraction import PROTECTED_SPANS_KEY
from chirpsieve.products.taper import MAX_SNR_IN_TAPER

TAPER_FLAG_KIND = "glitch_in_taper"


def find_flags(result: Result, config: Config, summary: dict[str, Any]) -> Iterator[Flag]:
    """The flags of `result`, a run of `config`, whose other entries are already in `summary`."""
    for model_summary in get_summaries(result):
        yield from model_summary.find_flags(result, config)
        yield from filter(None, (count.check_cap() for count in model_summary.list_counts(result)))
    for span in summary[PROTECTED_SPANS_KEY]:
        yield Flag(
            COHERENT_FLAG_KIND,
            "glitch",
            f"power of SNR {span['snr']:.1f} from GPS {span['start']:.2f} to {span['end']:.2f} is "
            "coherent between detectors, so nothing in that span is subtracted",
            "add signal to models, which separates it from any glitch there",
        )
    for detector in result.median_glitches:
        yield from _find_taper_flags(detector, summary["glitch"][detector])
    for detector, tests in summary["residual"].items():
        yield from _find_residual_flags(result, detector, tests)


def _find_taper_flags(detector: str, glitch: dict[str, Any]) -> Iterator[Flag]:
    """`glitch` is the entry of `detector` in the summary."""
    start, end = glitch["complete_span"]
    for side, snr in glitch["snr_outside_span"].items():
        if snr > MAX_SNR_IN_TAPER:
            yield Flag(
                TAPER_FLAG_KIND,
                detector,
                f"{detector}'s glitch has SNR {snr:.1f} {side} GPS {start:.2f} to {end:.2f}, "
                "the span in which the subtraction is complete",
                "raise segment.duration" + (" and segment.post_trigger" if side == "after" else ""),
            )


def _find_residual_flags(result: Result, detector: str, tests: dict[str, Any]) -> Iterator[Flag]:
    excess, normality = tests["excess_power"], tests["anderson_darling"]
    if excess["p_value"] < MIN_P_VALUE:
        yield Flag(
            "residual",
            detector,
            f"{detector}'s residual is not Gaussian: it has SNR {tests['loudest_snr']:.1f} at GPS "
            f"{excess['time']:.2f} and {excess['frequency']:.0f} Hz (p = {excess['p_value']:.1g})",
            _get_advice(result, detector, "excess_power"),
        )
    # Not flagged as well, since a loud transient distorts the distribution too.
    elif normality["p_value"] < MIN_P_VALUE:
        worst = max(normality["bands"], key=lambda band: band["statistic"])
        yield Flag(
            "residual",
            detector,
            f"{detector}'s whitened residual is not unit normal from {worst['band'][0]:.0f} to "
            f"{worst['band'][1]:.0f} Hz: its variance is {worst['variance']:.3g} "
            f"(p = {normality['p_value']:.1g})",
            _get_advice(result, detector, "anderson_darling"),
        )


def _get_advice(result: Result, detector: str, test: ResidualTest) -> str:
    summaries = iterate_registered_summaries(result)
    return next(filter(None, (x.get_residual_advice(result, detector, test) for x in summaries)))
