"""A run's result, from which the models' summaries and all products are made."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.models.setup import Setup
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import ComplexArray, FloatArray, IntArray


@dataclass(frozen=True)
class Reconstruction:
    """One model's strain.

    Attributes:
        band: Whitened, by level (5%, 50%, 95%), detector and time sample.
        fair_draw: The fair draw's Fourier transform (strain / Hz), by detector and bin.
    """

    band: FloatArray
    fair_draw: ComplexArray


@dataclass(frozen=True)
class Result:
    """The contents of result.h5.

    Attributes:
        status: "converged", "unconverged" or "unfinished".
        config: The config with its defaults, as JSON values. It may be an earlier release's.
        summary: summary.json, but for its files and CPU time.
        versions: Of the software that drew the samples.
        checksums: The SHA-256 of each input file, by path.
        injection: The injected binary's parameters; empty if there is none.
        samples: A structured array of all rows, ladder after ladder.
        draws: Thinned samples of all parameters. The last is the fair draw.
        draw_ladders: The ladder of each draw.
        draw_sweeps: The sweep of each draw.
        psd_band: In 1/Hz, by level (5%, 50%, 95%), detector and bin.
        fair_draw_psds: The fair draw's PSD (1/Hz), by detector and bin.
        whitened: The whitened data, by detector and time sample.
        reconstructions: By the name of each model of strain, in scan order.
        median_glitches: By detector, the Fourier transform (strain / Hz) over the padded segment
            of what is subtracted. Empty if no model is subtracted.
    """

    status: str
    config: dict[str, Any]
    summary: dict[str, Any]
    versions: dict[str, str]
    checksums: dict[str, str]
    injection: dict[str, float]
    segment: Segment
    setup: Setup
    samples: np.ndarray
    draws: list[Parameters]
    draw_ladders: IntArray
    draw_sweeps: IntArray
    psd_band: FloatArray
    fair_draw_psds: FloatArray
    whitened: FloatArray
    reconstructions: dict[str, Reconstruction]
    median_glitches: dict[str, ComplexArray]

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the samples' columns."""
        return self.samples.dtype.names or ()

    @property
    def median_psds(self) -> FloatArray:
        """In 1/Hz, by detector and bin."""
        return self.psd_band[1]

    @cached_property
    def fair_draw_residual(self) -> ComplexArray:
        """The data less all models of the fair draw (strain / Hz), by detector and bin."""
        return self.segment.strain - sum(x.fair_draw for x in self.reconstructions.values())
