"""Chooses the spans of time that the figures show."""

from dataclasses import dataclass

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.models.result import Result
from chirpsieve.models.summary import SubtractedSummary
from chirpsieve.products.model_summaries import get_summaries
from chirpsieve.products.subtraction import get_median_glitch
from chirpsieve.products.whitening import Whitener
from chirpsieve_kernels.arrays import FloatArray

# Seconds: the narrowest span, the most of a chirp that a close-up shows, and the widest span.
_MIN_WIDTH, _CLOSE_UP_WIDTH, _MAX_WIDTH = 0.2, 0.3, 8.0
# A subtracted glitch is shown if its SNR exceeds this.
_MIN_GLITCH_SNR = 4.0


@dataclass(frozen=True)
class TimeSpan:
    """In seconds from the segment's start."""

    start: float
    end: float

    @property
    def width(self) -> float:
        """In seconds."""
        return self.end - self.start

    def merge(self, other: TimeSpan) -> TimeSpan:
        """The shortest span that covers this one and `other`."""
        return TimeSpan(min(self.start, other.start), max(self.end, other.end))

    def widen(self, factor: float, min_width: float, segment: Segment) -> TimeSpan:
        """This span, scaled by `factor` to at least `min_width` (s), and clipped to `segment`."""
        margin = (max(factor * self.width, min_width) - self.width) / 2
        return TimeSpan(max(self.start - margin, 0), min(self.end + margin, segment.duration))

    def get_slice(self, rate: float) -> slice:
        """The samples in this span of a series over the segment at `rate` (Hz)."""
        return slice(round(self.start * rate), round(self.end * rate))


def format_time_label(segment: Segment) -> str:
    """The label of an axis of time from the trigger of `segment`."""
    return f"Time (s) from GPS {segment.trigger_time:.13g}"


def choose_time_spans(result: Result, whitener: Whitener) -> tuple[list[TimeSpan], list[TimeSpan]]:
    """One or two spans for the whitened strain of `result`, and one or two for its Q-scans.

    `whitener` has the result's median PSDs and sample count.
    """
    close_up, whole = _find_signal_spans(result, whitener)
    strain_spans, q_scan_spans = [close_up], [whole]
    if glitch := _find_glitch_span(result):
        strain_spans = _combine_spans(close_up, glitch, 2 * _CLOSE_UP_WIDTH)
        q_scan_spans = _combine_spans(whole, glitch, max(1.5, 2 * whole.width))
    return (
        [span.widen(1.15, _MIN_WIDTH, result.segment) for span in strain_spans],
        [span.widen(1.15, 3 * _MIN_WIDTH, result.segment) for span in q_scan_spans],
    )


def _combine_spans(signal: TimeSpan, glitch: TimeSpan, max_single_width: float) -> list[TimeSpan]:
    """One span if it is at most `max_single_width` (s); else an overview and then `signal`."""
    both = signal.merge(glitch)
    if both.width <= max_single_width:
        return [both]
    return [both if both.width <= 1.5 * _MAX_WIDTH else glitch, signal]


def _find_signal_spans(result: Result, whitener: Whitener) -> tuple[TimeSpan, TimeSpan]:
    """A close-up and the whole span of the first signal with any strain, or else the trigger's."""
    segment, times = result.segment, np.arange(whitener.sample_count) / whitener.rate
    for summary in get_summaries(result):
        reconstruction = result.reconstructions.get(summary.name)
        if not reconstruction or isinstance(summary, SubtractedSummary):
            continue
        end_time = summary.get_end_time(result)
        series = whitener.whiten(reconstruction.fair_draw) if end_time else reconstruction.band[1]
        power = (series.astype(float) ** 2).sum(axis=0)
        if not power.any():
            continue
        if not end_time:
            span = _find_loudest_span(times, power, segment)
            return span, span
        start, end = _find_quantile_time(times, power, 0.05), end_time - segment.start + 0.05
        close_up, whole = (
            TimeSpan(float(np.clip(start, end - max_width, end - 0.1)), end)
            for max_width in (_CLOSE_UP_WIDTH, _MAX_WIDTH)
        )
        return close_up, whole
    trigger = segment.trigger_offset
    span = TimeSpan(trigger - _CLOSE_UP_WIDTH / 2, trigger + _CLOSE_UP_WIDTH / 2)
    return span, span


def _find_glitch_span(result: Result) -> TimeSpan | None:
    """The span of the loudest detector's glitch, and of as many of the others as fit."""
    candidates: list[tuple[float, TimeSpan]] = []
    for detector in result.median_glitches:
        index = result.segment.detectors.index(detector)
        glitch = get_median_glitch(result, detector)
        times, power = glitch.compute_power(index, result.median_psds[index])
        if (squared_snr := float(power.sum())) > _MIN_GLITCH_SNR**2:
            candidates.append((squared_snr, _find_loudest_span(times, power, result.segment)))
    merged = None
    for _, span in sorted(candidates, key=lambda item: -item[0]):
        if not merged or merged.merge(span).width <= _MAX_WIDTH:
            merged = span.merge(merged or span)
    return merged


def _find_loudest_span(times: FloatArray, power: FloatArray, segment: Segment) -> TimeSpan:
    """The span that holds 98% of the `power` near its peak."""
    distances = np.abs(times - np.clip(times[power.argmax()], 0, segment.duration))
    is_near = (distances < _MAX_WIDTH) & (times >= 0) & (times <= segment.duration)
    start, end = (_find_quantile_time(times[is_near], power[is_near], x) for x in (0.01, 0.99))
    return TimeSpan(start - 0.03, end + 0.03)


def _find_quantile_time(times: FloatArray, power: FloatArray, fraction: float) -> float:
    """The time at which the cumulative `power` reaches `fraction` of its total."""
    cumulative = np.cumsum(power)
    return float(times[np.searchsorted(cumulative, fraction * cumulative[-1])])
