"""Posteriors of one binary, precessing binaries drawn from the prior, and calibration envelopes."""

import numpy as np

from chirpsieve.models.binary.state import IN_PLANE_1, IN_PLANE_2, SPIN_1, SPIN_2, CalibrationPrior
from chirpsieve.models.registry import create_posterior
from chirpsieve.models.setup import Setup
from chirpsieve.waveforms.approximant import ALIGNED_APPROXIMANT
from priors import draw_binary
from support import compute_psd_with_lines, create_config


def create_binary_posterior(segment, cbc, calibration_tables=()):
    """Return the posterior of a binary in `segment` at a fixed PSD, with the config section `cbc`.

    `calibration_tables` maps detector names to the tables of a `CalibrationPrior`. The default
    approximant is ALIGNED_APPROXIMANT.
    """
    cbc = {"approximant": ALIGNED_APPROXIMANT} | cbc
    priors = {"cbc": CalibrationPrior(dict(calibration_tables))}
    setup = Setup(compute_psd_with_lines(segment), priors, {})
    return create_posterior(create_config(segment, models=["cbc"], cbc=cbc), segment, setup)


def draw_precessing_binary(rng, space):
    """As `draw_binary`; if `space` precesses, the spins are isotropic and uniform in magnitude."""
    source = draw_binary(rng, space)
    if space.is_precessing:
        magnitudes, cos_tilts = rng.uniform(0, space.spin_max, 2), rng.uniform(-1, 1, 2)
        source[[SPIN_1, SPIN_2]] = aligned = magnitudes * cos_tilts
        max_squares = np.maximum(np.square(space.spin_max) - aligned**2, 1e-300)
        source[[IN_PLANE_1, IN_PLANE_2]] = np.sqrt((magnitudes**2 - aligned**2) / max_squares)
    return source


def create_envelope(width=0.05):
    """Return an envelope's seven columns. The median varies over the band, as does `width`."""
    f = np.geomspace(10, 2000, 300)
    modulation = np.sin(2 * np.log(f))
    median = np.array([1 + 0.03 * modulation, 0.02 + 0.04 * np.cos(np.log(f))])
    sigma = width * np.array([1 + 0.3 * modulation, 1.5 - 0.4 * modulation])
    return np.array([f, *median, *(median - sigma), *(median + sigma)])


def write_envelope(directory, columns=None):
    """Write `columns`, by default those of `create_envelope`, in `directory`; return the path."""
    path = directory / "envelope.txt"
    columns = create_envelope() if columns is None else columns
    np.savetxt(path, columns.T, header="Frequency, and so on")
    return path
