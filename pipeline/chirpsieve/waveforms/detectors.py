"""Detector positions and antenna responses, from LAL."""

from collections.abc import Mapping, Sequence

import lal
import numpy as np

from chirpsieve_kernels.arrays import FloatArray

# Radians of sidereal time per second.
EARTH_ROTATION_RATE: float = 2 * np.pi / lal.DAYSID_SI


def get_response_tensors(detectors: Sequence[str]) -> FloatArray:
    """Return the Earth-fixed 3 by 3 response tensor of each of the named `detectors`."""
    tensors = [lal.cached_detector_by_prefix[name].response for name in detectors]
    return np.array(tensors, dtype=float)


def get_positions(detectors: Sequence[str]) -> FloatArray:
    """Return the Earth-fixed position, in light seconds, of each of the named `detectors`."""
    return np.array([lal.cached_detector_by_prefix[name].location for name in detectors]) / lal.C_SI


def compute_sidereal_time(gps_time: float) -> float:
    """Return the Greenwich mean sidereal time (rad) at `gps_time` (s)."""
    return lal.GreenwichMeanSiderealTime(gps_time) % (2 * np.pi)


def compute_antenna_response(
    detector: str, binary: Mapping[str, float]
) -> tuple[float, float, float]:
    """Return F+, Fx and the delay (s) from the geocentre at the named `detector`.

    `binary` gives ra, dec and psi (rad), and geocent_time (GPS seconds).
    """
    site = lal.cached_detector_by_prefix[detector]
    ra, dec, gps_time = binary["ra"], binary["dec"], binary["geocent_time"]
    f_plus, f_cross = lal.ComputeDetAMResponse(
        site.response, ra, dec, binary["psi"], compute_sidereal_time(gps_time)
    )
    return f_plus, f_cross, lal.TimeDelayFromEarthCenter(site.location, ra, dec, gps_time)
