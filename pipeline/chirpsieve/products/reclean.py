"""`chirpsieve clean`: subtracts a run's glitch again, using other draws or from other strain."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.files import find_files
from chirpsieve.data.read import read_strain
from chirpsieve.data.sources import find_strain_files
from chirpsieve.data.strain import Strain, get_retained_span
from chirpsieve.errors import InputError
from chirpsieve.io.directories import create_output_directory
from chirpsieve.models.result import Result
from chirpsieve.models.summary import COHERENT_FLAG_KIND, Flag, SubtractedSummary
from chirpsieve.products.clean import read_input_strain, write_cleaned_strain
from chirpsieve.products.flags import TAPER_FLAG_KIND
from chirpsieve.products.model_summaries import iterate_registered_summaries
from chirpsieve.products.subtraction import (
    compute_draw_glitch,
    get_complete_span,
    get_median_glitch,
)
from chirpsieve.storage.result import read_result

# The flags that say where the subtraction is incomplete.
_REPEATED_FLAG_KINDS = (TAPER_FLAG_KIND, COHERENT_FLAG_KIND)


@dataclass(frozen=True)
class StrainSource:
    """The strain to clean. By default it is the run's own copy, over the run's own span.

    Attributes:
        span: The GPS span to clean.
        whole: Whether to clean the whole input.
        files: By detector, another copy of the data that were analysed.
        channels: By detector, the channel in `files`.
        config_directory: The base of the config's relative paths, if it has moved.
    """

    span: tuple[float, float] | None = None
    whole: bool = False
    files: Mapping[str, list[str]] = field(default_factory=dict)
    channels: Mapping[str, str] = field(default_factory=dict)
    config_directory: Path | None = None


def clean_strain(
    run_directory: Path,
    output_directory: Path | None,
    source: StrainSource,
    draw_count: int | None,
    seed: int,
    find_config_directory: Callable[[], Path | None],
) -> str:
    """Write the strain less the glitch, and return the command's output.

    Args:
        run_directory: Holds result.h5 and the run's cleaned strain.
        output_directory: By default, `subtracted` in `run_directory`.
        source: The strain to clean.
        draw_count: Subtract each of this many draws. None subtracts the median.
        seed: Of the choice of draws.
        find_config_directory: Returns the config directory that the run recorded, if any. It is
            called only if the original files are needed and `source` gives no directory.
    """
    result = read_result(run_directory)
    directory = output_directory or run_directory / "subtracted"
    _validate_request(run_directory, result, source, draw_count)
    # A permutation, so that a larger `draw_count` keeps the earlier draws.
    indices = np.random.default_rng(seed).permutation(len(result.draws))[: draw_count or 0].tolist()
    estimate = f"{draw_count} fair draws" if draw_count else "the median glitch"
    lines = [
        f"Subtracted {estimate} of a run that is {result.status}; the files are in {directory}"
    ]
    loader = _StrainLoader(run_directory, result, source, find_config_directory)
    # One detector at a time, since a whole file at 16 kHz takes half a gigabyte.
    for detector in result.segment.detectors:
        lines.append(_subtract_glitch(result, detector, loader.load(detector), indices, directory))
    flags = [Flag(**flag) for flag in result.summary["flags"]]
    lines += [f"warning: {flag}" for flag in flags if flag.kind in _REPEATED_FLAG_KINDS]
    start, end = get_complete_span(result.segment)
    return "\n".join([*lines, f"The subtraction is complete from GPS {start:.3f} to {end:.3f}"])


def _subtract_glitch(
    result: Result, detector: str, strain: Strain, draw_indices: list[int], directory: Path
) -> str:
    """Write the files of `detector` for each of `draw_indices`, or if it is empty the median's."""
    create_output_directory(directory)
    if not draw_indices:
        median = get_median_glitch(result, detector)
        write_cleaned_strain(directory / "median", detector, strain, median, result.status)
    for number, index in enumerate(draw_indices, 1):
        origin = f"ladder {result.draw_ladders[index]}, sweep {result.draw_sweeps[index]}"
        glitch = compute_draw_glitch(result, detector, result.draws[index])
        draw_directory = directory / f"draw_{number:04}"
        write_cleaned_strain(draw_directory, detector, strain, glitch, result.status, origin)
    return f"{detector}: GPS {strain.start:.3f} to {strain.end:.3f} at {strain.rate:g} Hz"


def _validate_request(
    run_directory: Path, result: Result, source: StrainSource, draw_count: int | None
) -> None:
    segment, max_count = result.segment, len(result.draws)
    if not result.median_glitches:
        summaries = iterate_registered_summaries(result)
        name = next(x.name for x in summaries if isinstance(x, SubtractedSummary))
        raise InputError(f"{run_directory}: has no glitch to subtract; its models lack {name}")
    if draw_count is not None and not 1 <= draw_count <= max_count:
        raise InputError(f"--draws {draw_count}: should be from 1 to {max_count}, all it holds")
    if unknown := {*source.files, *source.channels} - {*segment.detectors}:
        raise InputError(f"{min(unknown)}: is not among the run's {', '.join(segment.detectors)}")
    if unused := {*source.channels} - {*source.files}:
        raise InputError(f"--channel {min(unused)}: needs --strain {min(unused)}=FILE")
    if source.span:
        (start, end), segment_end = source.span, segment.start + segment.duration
        overlaps = max(start, segment.start) < min(end, segment_end)
        if not overlaps or not np.isfinite(source.span).all():
            raise InputError(
                f"--span: should be rising GPS times that overlap the segment, "
                f"{segment.start:.3f} to {segment_end:.3f}"
            )


@dataclass(frozen=True)
class _StrainLoader:
    """Reads the strain that `source` selects. See `clean_strain` for the attributes."""

    run_directory: Path
    result: Result
    source: StrainSource
    find_config_directory: Callable[[], Path | None]

    def load(self, detector: str) -> Strain:
        source = self.source
        if detector in source.files:
            paths = find_files(source.files[detector], Path(), f"--strain {detector}")
            strain = self._read_files(paths, detector, source.channels.get(detector))
        else:
            strain = read_input_strain(self.run_directory, detector)
            start, end = source.span or (strain.start, strain.end)
            exceeds_copy = source.whole or start < strain.start or end > strain.end
            if exceeds_copy and self.result.config["detectors"][detector]["strain"] != [
                "simulated"
            ]:
                strain = self._read_original(detector, strain)
        if not source.span:
            return strain
        first, stop = map(strain.get_index, source.span)
        if first < 0 or stop > strain.values.size:
            raise InputError(
                f"--span: {detector}'s data run from GPS {strain.start:.3f} to {strain.end:.3f}"
            )
        if first == stop:
            raise InputError("--span: is shorter than a sample")
        return strain.crop(first, stop)

    def _read_original(self, detector: str, retained: Strain) -> Strain:
        """Read the config's own files, which must still match `retained`, the run's copy."""
        config = Config.model_validate(self.result.config)
        if not (directory := self.source.config_directory or self.find_config_directory()):
            raise InputError(
                f"{self.run_directory}: does not record where its inputs are; give --config-folder"
            )
        paths = find_strain_files(config, detector, directory)
        strain = self._read_files(paths, detector, config.detectors[detector].channel)
        first = strain.get_index(retained.start)
        actual = strain.crop(first, strain.get_index(retained.end)).values
        expected = retained.crop(-first, strain.values.size - first).values
        has_injections = config.injection or config.simulation.glitches
        if actual.shape != expected.shape or not (
            has_injections or np.array_equal(actual, expected, equal_nan=True)
        ):
            raise InputError(
                f"detectors.{detector}.strain: no longer holds the data that were analysed"
            )
        actual[:] = expected  # restores anything that the run injected
        return strain

    def _read_files(self, paths: list[Path], detector: str, channel: str | None) -> Strain:
        segment, source = self.result.segment, self.source
        segment_span = segment.start, segment.start + segment.duration
        low, high = (-np.inf, np.inf) if source.whole else source.span or segment_span
        # The margins around the segment show whether these are the data that were analysed.
        first, last = get_retained_span(segment_span)
        read_span = min(np.floor(low), first), max(np.ceil(high), last)
        return read_strain(paths, detector, channel, segment_span, read_span)
