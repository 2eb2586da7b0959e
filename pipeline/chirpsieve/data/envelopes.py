"""Reads a calibration envelope as the prior of a detector's amplitude and phase splines."""

from pathlib import Path

import numpy as np

from chirpsieve.config.schema import DetectorConfig
from chirpsieve.data.columns import ColumnReader, check_band_coverage, read_columns
from chirpsieve.errors import InputError
from chirpsieve_kernels.arrays import BoolArray, FloatArray

_ROW_DESCRIPTION = (
    "a frequency, then a magnitude and a phase at the median, at -1 sigma and at +1 sigma"
)
# Values beyond these limits are in other units: a magnitude is a factor near 1, a phase in radians.
_MIN_MAGNITUDE, _MAX_MAGNITUDE = 0.25, 4.0
_MAX_PHASE_SIGMA = 1.0


def read_envelope(
    path: Path,
    name: str,
    detector: DetectorConfig,
    node_count: int,
    read_table: ColumnReader = read_columns,
) -> FloatArray:
    """Return the calibration prior at nodes that are uniform in ln f over the detector's band.

    The five rows are the nodes (Hz), the means of the template's fractional amplitude error and of
    its phase error (rad), and the standard deviations of those two.

    Args:
        path: The envelope file.
        name: The detector's name.
        detector: Its settings, with the band resolved.
        node_count: The number of spline nodes.
        read_table: Reads the file's columns.
    """
    origin, table = _read_envelope_table(path, name, read_table)
    check_band_coverage(origin, table[0], detector.band)
    nodes = np.geomspace(*detector.band, node_count)
    # Indexed by quantile (median, -1 sigma, +1 sigma), quantity (magnitude, phase) and node.
    quantiles = np.array([np.interp(nodes, table[0], column) for column in table[1:]])
    quantiles = quantiles.reshape(3, 2, node_count)
    _validate_quantiles(origin, nodes, quantiles)
    # Virgo's envelopes multiply the template; the other observatories' multiply the data.
    if (detector.calibration_corrects or ("template" if name == "V1" else "data")) == "data":
        quantiles = np.stack([1 / quantiles[:, 0], -quantiles[:, 1]], axis=1)
    median, lower, upper = quantiles
    return np.array([nodes, median[0] - 1, median[1], *np.abs(upper - lower) / 2])


def read_envelope_range(
    path: Path, name: str, read_table: ColumnReader = read_columns
) -> tuple[float, float]:
    """Return the first and last frequency (Hz) of the envelope `path` of the detector `name`.

    `read_table` reads the file's columns.
    """
    frequencies = _read_envelope_table(path, name, read_table)[1][0]
    return float(frequencies[0]), float(frequencies[-1])


def _read_envelope_table(path: Path, name: str, read_table: ColumnReader) -> tuple[str, FloatArray]:
    """Return the prefix of error messages about the envelope, and its columns."""
    origin = f"detectors.{name}.calibration: {path}"
    return origin, read_table(path, origin, 7, _ROW_DESCRIPTION)


def _validate_quantiles(origin: str, nodes: FloatArray, quantiles: FloatArray) -> None:
    def raise_if_any(is_invalid: BoolArray, message: str) -> None:
        if (invalid_nodes := nodes[np.atleast_2d(is_invalid).any(axis=0)]).size:
            raise InputError(f"{origin}: at {invalid_nodes[0]:.4g} Hz, {message}")

    (median, lower, upper), magnitudes = quantiles, quantiles[:, 0]
    raise_if_any(~np.isfinite(quantiles).reshape(-1, nodes.size), "a value is NaN or infinite")
    raise_if_any(
        (magnitudes < _MIN_MAGNITUDE) | (magnitudes > _MAX_MAGNITUDE),
        f"a magnitude is not a factor near 1. A row should be {_ROW_DESCRIPTION}",
    )
    raise_if_any(lower == upper, "-1 sigma equals +1 sigma, which leaves nothing to fit")
    raise_if_any(
        (median - lower) * (upper - median) < 0,
        f"the median is not between -1 sigma and +1 sigma. A row should be {_ROW_DESCRIPTION}",
    )
    raise_if_any(
        np.abs(upper - lower)[1] / 2 > _MAX_PHASE_SIGMA,
        "the phase uncertainty exceeds 1 radian. If it is in degrees, convert it",
    )
