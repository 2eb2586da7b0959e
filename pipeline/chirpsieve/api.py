"""The Python interface: run a config, and read a result as numpy and gwpy objects."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from gwpy.frequencyseries import FrequencySeries
from gwpy.timeseries import TimeSeries

from chirpsieve.data.strain import Strain
from chirpsieve.errors import EXIT_BAD_INPUT, InputError
from chirpsieve.models.binary.cosmology import COSMOLOGY, compute_source_frame
from chirpsieve.moves.protocol import Parameters
from chirpsieve.products.clean import get_channel_name, read_input_strain
from chirpsieve.products.subtraction import GlitchEstimate, compute_draw_glitch, get_median_glitch
from chirpsieve.storage.result import read_result
from chirpsieve_kernels.arrays import FloatArray


@dataclass(frozen=True)
class Band[T]:
    """The pointwise median and central 90% interval."""

    lower: T
    median: T
    upper: T


class Run:
    """The results in the run directory `folder`. None of the run's inputs is needed.

    In every method, `detector` is a name such as "H1", and `draw` an index below `draws`.
    """

    cosmology = COSMOLOGY

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._result = read_result(self.folder)

    def __repr__(self) -> str:
        return f"<Run {self.config['name']!r} in {self.folder}: {self.status}>"

    @property
    def status(self) -> str:
        """One of "converged", "unconverged" and "unfinished"."""
        return self._result.status

    @property
    def config(self) -> dict[str, Any]:
        """The config, with every default filled in."""
        return self._result.config

    @property
    def detectors(self) -> tuple[str, ...]:
        """The names of the analysed detectors."""
        return self._result.segment.detectors

    @property
    def samples(self) -> np.ndarray:
        """The posterior as a structured array, under bilby's names."""
        return self._result.samples

    @property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json, without its files and CPU time."""
        return self._result.summary

    @property
    def draws(self) -> int:
        """The number of stored draws of all parameters."""
        return len(self._result.draws)

    def source_frame(self) -> dict[str, FloatArray]:
        """Each sample's redshift, and source-frame masses in solar masses, under `cosmology`."""
        self._require_model("cbc")
        return compute_source_frame(self.samples)

    def psd(self, detector: str) -> Band[FrequencySeries]:
        """The one-sided PSD (1/Hz) over the band of `detector`."""
        index, segment = self._get_detector_index(detector), self._result.segment
        bins = segment.band_slices[index]
        axis = {"f0": segment.frequencies[bins.start], "df": 1 / segment.duration}
        levels = self._result.psd_band[:, index, bins].copy()
        return Band(*(FrequencySeries(x, unit="1/Hz", name=detector, **axis) for x in levels))

    def whitened(self, detector: str) -> TimeSeries:
        """The segment of `detector`, whitened by the median PSD to unit noise variance."""
        values = self._result.whitened[self._get_detector_index(detector)]
        return self._create_segment_series(values, detector)

    def reconstruction(self, model: str, detector: str) -> Band[TimeSeries]:
        """The strain of `model`, such as "cbc", in `detector`, processed as `whitened` is."""
        self._require_model(model)
        levels = self._result.reconstructions[model].band[:, self._get_detector_index(detector)]
        return Band(*(self._create_segment_series(x, f"{detector} {model}") for x in levels))

    def wavelets(self, detector: str, draw: int) -> FloatArray:
        """The glitch wavelets of `detector` in `draw`.

        A row is (t0 in GPS, f0 in Hz, Q, A in strain, phi in radians).
        """
        self._require_model("glitch")
        self._get_detector_index(detector)
        offsets = np.array([self._result.segment.start, 0, 0, 0, 0])
        return self._get_draw(draw)["glitch"].wavelets[detector] + offsets

    def arches(self, detector: str, draw: int) -> tuple[FloatArray, FloatArray]:
        """The tracks and the terms of the scattered light of `detector` in `draw`.

        A track is (central GPS time, half-duration in s, modulation frequency in Hz, spectral
        index, twenty coefficients in Hz). A term is (its track's row, harmonic, order, A in strain,
        phi in radians).
        """
        self._require_model("arches")
        self._get_detector_index(detector)
        arches = self._get_draw(draw)["arches"].arches[detector]
        tracks = arches.tracks.copy()
        tracks[:, 0] += self._result.segment.start
        return tracks, arches.terms.copy()

    def glitch(self, detector: str, like: TimeSeries, draw: int | None = None) -> TimeSeries:
        """The glitch of `detector`, with any arches, at the sample times of the series `like`.

        It is that of `draw`, or by default the median.
        """
        strain = Strain(float(like.t0.value), round(like.sample_rate.value, 6), like.value)
        glitch = self._estimate_glitch(detector, draw).compute_series(strain)
        return _create_channel_series(strain, glitch, get_channel_name(detector, "GLITCH"))

    def cleaned(self, detector: str, draw: int | None = None) -> TimeSeries:
        """The input of `detector`, at its own rate, less the glitch of `draw` or the median."""
        estimate = self._estimate_glitch(detector, draw)
        strain = read_input_strain(self.folder, detector)
        values = strain.values - estimate.compute_series(strain)
        return _create_channel_series(strain, values, get_channel_name(detector, "SUBTRACTED"))

    def _estimate_glitch(self, detector: str, draw: int | None) -> GlitchEstimate:
        if not self._result.median_glitches:
            self._require_model("glitch")
        self._get_detector_index(detector)
        if draw is None:
            return get_median_glitch(self._result, detector)
        return compute_draw_glitch(self._result, detector, self._get_draw(draw))

    def _get_draw(self, index: int) -> Parameters:
        if not -self.draws <= index < self.draws:
            raise InputError(f"draw {index}: the run kept draws 0 to {self.draws - 1}")
        return self._result.draws[index]

    def _get_detector_index(self, detector: str) -> int:
        """Raises InputError if `detector` was not analysed."""
        if detector not in self.detectors:
            raise InputError(f"{detector}: is not among the run's {', '.join(self.detectors)}")
        return self.detectors.index(detector)

    def _require_model(self, model: str) -> None:
        if model not in self._result.reconstructions:
            fitted = ", ".join(self._result.reconstructions) or "none"
            raise InputError(f"{model}: is not among the run's models of strain: {fitted}")

    def _create_segment_series(self, values: FloatArray, name: str) -> TimeSeries:
        segment = self._result.segment
        rate = values.size / segment.duration
        return TimeSeries(values.astype(float), t0=segment.start, sample_rate=rate, name=name)


def _create_channel_series(grid: Strain, values: FloatArray, channel: str) -> TimeSeries:
    return TimeSeries(values, t0=grid.start, sample_rate=grid.rate, name=channel, channel=channel)


def analyse(
    config: str | PathLike[str],
    out: str | PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    launcher: Sequence[str] = (),
) -> Run:
    """Start or resume a run as `chirpsieve run` does, or open it if it has finished.

    Args:
        config: The config file.
        out: The run directory.
        overrides: Values by dotted config key.
        launcher: A command prefix that adds ranks, such as ["mpirun", "-n", "8"].
    """
    # A separate process, since a run sets signal handlers and numpy's thread count.
    command = [*launcher, sys.executable, "-m", "chirpsieve", "run", f"--out={Path(out)}"]
    for key, value in (overrides or {}).items():
        encoded = json.dumps(value, default=_convert_to_json, ensure_ascii=False)
        command.append(f"--set={key}={encoded}")
    command += ["--", str(Path(config))]
    process = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    if process.returncode == EXIT_BAD_INPUT:
        raise InputError(process.stderr.strip().removeprefix("chirpsieve: "))
    sys.stderr.write(process.stderr)
    process.check_returncode()
    return Run(out)


def _convert_to_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
