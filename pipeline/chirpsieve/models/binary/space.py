"""The binary's parameter space: bounds, prior density, public names and waveform functions."""

import itertools
import logging
import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.random import Generator

from chirpsieve.config.models import BinaryConfig, expand_per_body
from chirpsieve.data.segment import Segment
from chirpsieve.errors import InputError
from chirpsieve.models.binary import state as index
from chirpsieve.models.binary.cosmology import MAX_DISTANCE, compute_log_source_frame_weights
from chirpsieve.models.binary.nsbh import validate_nsbh_prior
from chirpsieve.models.binary.state import INTRINSIC, WAVEFORM_PARAMETERS
from chirpsieve.waveforms import detectors
from chirpsieve.waveforms.approximant import (
    ALIGNED_APPROXIMANT,
    TIDAL_APPROXIMANT,
    Approximant,
    WaveformError,
)
from chirpsieve.waveforms.formulas import compute_component_masses
from chirpsieve_kernels.arrays import ComplexArray, FloatArray, IntArray
from chirpsieve_kernels.binary.prior import BinaryPrior, compute_projected_spin_weight

log = logging.getLogger(__name__)

DEFAULT_LAMBDA_MAX = 5000.0
# Released configs and checkpoints use this family with aligned spins.
_ALIGNED_BY_DEFAULT = "IMRPhenomP"
# Of the distance prior's table. Its ln is then interpolated to 1e-5 over eight decades.
_DISTANCE_NODE_COUNT = 2049


class BinarySpace:
    """The source vectors that `settings` allow in `segment`.

    Attributes:
        is_aligned_dominant_mode: Whether the spins are aligned and the (2, 2) mode is the only one.
        free_intrinsic: The indices of the intrinsic parameters whose range is not one point.
        has_projected_spins: Whether the spins are aligned, each the component of an isotropic spin.
        merger_offset: The centre of the merger time's prior, in seconds from the segment's start.
        spin_max: The maximum spin magnitudes of the heavier and the lighter body.
    """

    def __init__(self, settings: BinaryConfig, segment: Segment) -> None:
        self.settings, self.segment = settings, segment
        self.spin_max = expand_per_body(settings.spin_max)
        self.merger_offset = segment.trigger_offset + sum(settings.time_range) / 2
        self.approximant = Approximant.find(
            settings.approximant,
            settings.reference_frequency,
            "cbc.approximant",
            settings.waveform_options,
            fix_time_origin=not settings.legacy_tides,
        )
        precessing = settings.precessing
        if precessing is None:
            precessing = self.approximant.can_precess and not (
                settings.approximant.startswith(_ALIGNED_BY_DEFAULT)
                and self.approximant.is_dominant_mode
            )
        self.is_precessing = precessing and max(self.spin_max) > 0
        self.is_aligned_dominant_mode = self.approximant.is_dominant_mode and not self.is_precessing
        self.has_projected_spins = settings.spin_prior == "projected" and not self.is_precessing
        fraction_ranges = [(0, float(bound > 0)) for bound in self.spin_max]
        in_plane = self.is_precessing * np.array([*fraction_ranges, (0, 2 * np.pi), (0, 2 * np.pi)])
        self.lower_bounds, self.upper_bounds = np.array(
            [
                settings.chirp_mass,
                settings.mass_ratio,
                *((-bound, bound) for bound in self.spin_max),
                *((0, bound) for bound in self._resolve_lambda_max()),
                settings.luminosity_distance,
                (0, 2 * np.pi),
                (-1, 1),
                (0, np.pi),
                (0, 2 * np.pi),
                (-1, 1),
                [segment.trigger_offset + time for time in settings.time_range],
                *([] if self.is_aligned_dominant_mode else in_plane),
            ]
        ).T.copy()
        self.widths = self.upper_bounds - self.lower_bounds
        self.free_intrinsic: IntArray = np.flatnonzero(self.widths[INTRINSIC])
        self._initial_sidereal_time = detectors.compute_sidereal_time(segment.start)

    @cached_property
    def aligned_space(self) -> BinarySpace:
        """The space of aligned-spin (2, 2) binaries with the same ranges."""
        lambda_max = tuple(self.upper_bounds[[index.LAMBDA_1, index.LAMBDA_2]].tolist())
        name = TIDAL_APPROXIMANT if any(lambda_max) else ALIGNED_APPROXIMANT
        changes = {
            "approximant": name,
            "waveform_options": {},
            "precessing": False,
            "lambda_max": lambda_max,
        }
        return BinarySpace(self.settings.model_copy(update=changes), self.segment)

    @cached_property
    def waveform_box(self) -> tuple[FloatArray, FloatArray]:
        """The lower bounds and widths of `WAVEFORM_PARAMETERS`, folded to cos(iota) >= 0."""
        lower_bounds, widths = self.lower_bounds.copy(), self.widths.copy()
        lower_bounds[index.COS_IOTA], widths[index.COS_IOTA] = 0, 1
        return lower_bounds[WAVEFORM_PARAMETERS], widths[WAVEFORM_PARAMETERS]

    def create_kernel_prior(self) -> BinaryPrior:
        """The kernels' prior of the parameters up to the time. The proposals add in-plane spins."""
        size = index.TIME + 1
        is_euclidean = self.settings.distance_prior == "euclidean"
        return BinaryPrior(
            self.lower_bounds[:size],
            self.upper_bounds[:size],
            None if is_euclidean else self._distance_table[1],
            self.has_projected_spins,
        )

    def create_harmonic_waveform(self, frequencies: FloatArray) -> Callable[..., ComplexArray]:
        """A function of `WAVEFORM_PARAMETERS` and `phase` that gives each harmonic's (h+, hx).

        They are at 1 Mpc and at `frequencies` (Hz). They are NaN where LALSimulation fails, as some
        precessing models do for rare spins.
        """
        generate = self.approximant.create_harmonic_generator(frequencies, self.segment.duration)
        failure = np.full((len(self.approximant.orders), 2, frequencies.size), np.nan, complex)

        def compute_harmonics(
            chirp_mass: float, mass_ratio: float, *others: float, phase: float = 0.0
        ) -> ComplexArray:
            s1, s2, lambda_1, lambda_2, cos_theta, fraction_1, fraction_2, phi_12, phi_jl = others
            masses = compute_component_masses(chirp_mass, mass_ratio)
            iota, in_plane = math.acos(cos_theta), [0.0] * 4
            if self.is_precessing:
                a_1, tilt_1 = _convert_spin(s1, fraction_1, self.spin_max[0])
                a_2, tilt_2 = _convert_spin(s2, fraction_2, self.spin_max[1])
                iota, *in_plane = self.approximant.compute_orbit_frame(
                    *masses, phase, iota, phi_jl, tilt_1, tilt_2, phi_12, a_1, a_2
                )
            try:
                return generate(
                    *masses, s1, s2, lambda_1, lambda_2, 1.0, iota, phase, in_plane=in_plane
                )
            except WaveformError:
                return failure

        return compute_harmonics

    def create_face_on_waveform(self, frequencies: FloatArray) -> Callable[..., ComplexArray]:
        """A function of the intrinsic parameters that gives h+ at `frequencies` (Hz).

        The binary is face on, at 1 Mpc and at zero phase.
        """
        generate = self.approximant.create_generator(frequencies, self.segment.duration)
        return lambda chirp_mass, mass_ratio, *others: generate(
            *compute_component_masses(chirp_mass, mass_ratio), *others, 1.0, 0.0, 0.0
        )[0]

    def validate_prior(self) -> None:
        """Raise InputError if the approximant cannot cover the prior."""
        approximant, name = self.approximant, self.approximant.name
        if self.widths[[index.LAMBDA_1, index.LAMBDA_2]].any() and not approximant.has_tides():
            raise InputError(f"cbc.lambda_max: {name} has no tides")
        if self._has_black_hole:
            validate_nsbh_prior(self.settings, self._resolve_lambda_max())
        if self.settings.precessing and not approximant.can_precess:
            raise InputError(f"cbc.precessing: {name} has only aligned spins")
        is_cosmological = self.settings.distance_prior == "source_frame"
        if is_cosmological and self.upper_bounds[index.DISTANCE] > MAX_DISTANCE:
            raise InputError(
                f"cbc.luminosity_distance: the source_frame prior ends at {MAX_DISTANCE:g} Mpc"
            )
        could_precess = self.settings.precessing is None and approximant.can_precess
        if could_precess and self.is_aligned_dominant_mode:
            log.warning("%s is run with aligned spins; to tilt them, set cbc.precessing", name)
        stride = max(1, self.segment.bin_count // 32)
        generate = self.create_face_on_waveform(self.segment.frequencies[::stride])
        bounds = np.column_stack([self.lower_bounds, self.upper_bounds])[INTRINSIC]
        try:
            for corner in itertools.product(*map(set, bounds.tolist())):
                if not np.isfinite(generate(*corner)).all():
                    raise WaveformError(f"{name} is not finite at chirp mass {corner[0]:g}")
        except WaveformError as error:
            raise InputError(f"cbc: the prior exceeds the approximant's domain: {error}") from error

    def draw_uniform(self, rng: Generator) -> FloatArray:
        """A source from `rng` that is uniform between the bounds, which is not the prior."""
        return self.lower_bounds + self.widths * rng.random(self.widths.size)

    def convert_to_named(self, source: FloatArray) -> dict[str, float]:
        """The parameters of `source`, with bilby's names and conventions."""
        x = source.tolist()
        q = x[index.MASS_RATIO]
        mass_1, mass_2 = compute_component_masses(x[index.CHIRP_MASS], q)
        sidereal_time = self._initial_sidereal_time + detectors.EARTH_ROTATION_RATE * x[index.TIME]
        binary = {
            "chirp_mass": x[index.CHIRP_MASS],
            "mass_ratio": q,
            "mass_1": mass_1,
            "mass_2": mass_2,
            "spin_1z": x[index.SPIN_1],
            "spin_2z": x[index.SPIN_2],
            "chi_eff": (x[index.SPIN_1] + q * x[index.SPIN_2]) / (1 + q),
            "lambda_1": x[index.LAMBDA_1],
            "lambda_2": x[index.LAMBDA_2],
            "luminosity_distance": x[index.DISTANCE],
            "theta_jn": math.acos(x[index.COS_IOTA]),
            "ra": (x[index.LONGITUDE] + sidereal_time) % (2 * math.pi),
            "dec": math.asin(x[index.SIN_DEC]),
            "psi": x[index.PSI],
            "phase": x[index.PHASE],
            "geocent_time": self.segment.start + x[index.TIME],
        }
        if self.is_precessing:
            (binary["a_1"], binary["tilt_1"]), (binary["a_2"], binary["tilt_2"]) = self._get_spins(
                x
            )
            binary["phi_12"], binary["phi_jl"] = x[index.PHI_12], x[index.PHI_JL]
            binary |= self.approximant.compute_derived_spins(binary)
        return binary

    def compute_log_prior(self, source: FloatArray) -> float:
        """ln of the normalised prior at `source`, as a density in the named parameters.

        The masses are the chirp mass and mass ratio. Precessing spins are magnitudes and angles.
        """
        x = source.tolist()
        masses = x[index.CHIRP_MASS] * _compute_mass_ratio_density(x[index.MASS_RATIO])
        angles = math.sqrt((1 - x[index.COS_IOTA] ** 2) * (1 - x[index.SIN_DEC] ** 2))
        if self.is_precessing:
            # The aligned component's range is twice the magnitude's, which accounts for the factor
            # 1/2 in the tilt's density.
            for (_, tilt), bound in zip(self._get_spins(x), self.spin_max, strict=True):
                angles *= math.sin(tilt) if bound else 1
        density = masses * x[index.DISTANCE] ** 2 * angles
        if self.has_projected_spins:
            spins = x[index.SPIN_1], x[index.SPIN_2]
            for spin, bound in zip(spins, self.spin_max, strict=True):
                density *= compute_projected_spin_weight(spin, bound)
        if self.settings.distance_prior == "source_frame":
            density *= math.exp(np.interp(math.log(x[index.DISTANCE]), *self._distance_table))
        return math.log(density / self._prior_volume)

    @property
    def _has_black_hole(self) -> bool:
        """Whether the approximant is tidal, but its heavier body must have no tides."""
        return self.approximant.is_nsbh and not self.settings.legacy_tides

    def _resolve_lambda_max(self) -> tuple[float, float]:
        """Each body's maximum tidal deformability. One number bounds only the neutron stars."""
        bound = self.settings.lambda_max
        if bound is None:
            bound = DEFAULT_LAMBDA_MAX if self.approximant.has_tides() else 0.0
        if self._has_black_hole and not isinstance(bound, tuple):
            return 0.0, bound
        return expand_per_body(bound)

    def _get_spins(self, source: list[float]) -> list[tuple[float, float]]:
        return [
            _convert_spin(source[index.SPIN_1], source[index.IN_PLANE_1], self.spin_max[0]),
            _convert_spin(source[index.SPIN_2], source[index.IN_PLANE_2], self.spin_max[1]),
        ]

    @cached_property
    def _distance_table(self) -> tuple[FloatArray, FloatArray]:
        """Nodes in ln distance, and ln of the source-frame prior over the Euclidean one there."""
        distances = np.geomspace(*self.settings.luminosity_distance, _DISTANCE_NODE_COUNT)
        return np.log(distances), compute_log_source_frame_weights(distances)

    @cached_property
    def _prior_volume(self) -> float:
        lower, upper, integrals = self.lower_bounds, self.upper_bounds, self.widths.copy()
        q = np.geomspace(lower[index.MASS_RATIO], upper[index.MASS_RATIO], 4096)
        integrals[index.MASS_RATIO] = np.trapezoid([_compute_mass_ratio_density(x) for x in q], q)
        for i, order in ((index.CHIRP_MASS, 2), (index.DISTANCE, 3)):
            integrals[i] = (upper[i] ** order - lower[i] ** order) / order
        if self.settings.distance_prior == "source_frame":
            nodes, log_weights = self._distance_table
            # In the variable distance^3 / 3, the Euclidean factor is integrated exactly.
            integrals[index.DISTANCE] = np.trapezoid(np.exp(log_weights), np.exp(3 * nodes) / 3)
        return float(np.prod(integrals[integrals > 0]))


def _convert_spin(aligned: float, in_plane_fraction: float, spin_max: float) -> tuple[float, float]:
    """A spin's magnitude and tilt (rad)."""
    in_plane = in_plane_fraction * math.sqrt(max(spin_max**2 - aligned**2, 0))
    magnitude = math.hypot(in_plane, aligned)
    return magnitude, math.atan2(in_plane, aligned) if magnitude else 0.0


def _compute_mass_ratio_density(q: float) -> float:
    """Unnormalised, for a prior that is uniform in the component masses."""
    return (1 + q) ** 0.4 / q**1.2
