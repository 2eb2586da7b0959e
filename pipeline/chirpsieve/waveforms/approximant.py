"""The only module that calls LALSimulation."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import lal
import lalsimulation
import numpy as np

from chirpsieve.errors import InputError
from chirpsieve.waveforms.harmonics import (
    FOURIER_ORDERS,
    KNOWN_MODES,
    PHENOM_X_MODES,
    ZERO_IN_PLANE_SPINS,
    HarmonicGenerator,
    Modes,
    PolarizationGenerator,
    create_fourier_decomposition,
)
from chirpsieve.waveforms.isolation import evaluate_isolated
from chirpsieve.waveforms.options import OPTIONS_KEY, validate_option_name
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# The aligned-spin, dominant-mode approximants that defaults and searches use.
ALIGNED_APPROXIMANT = "IMRPhenomXAS"
TIDAL_APPROXIMANT = "IMRPhenomXAS_NRTidalv3"
NSBH_APPROXIMANT = "IMRPhenomNSBH"
# The parameters that LAL takes for a precessing binary instead of bilby's angles.
ORBIT_FRAME = ("iota", "spin_1x", "spin_1y", "spin_2x", "spin_2y")
LALSIMULATION_VERSION: str = lalsimulation.__version__
_MEGAPARSEC = 1e6 * lal.PC_SI
# Frequencies (Hz) at which a model is evaluated to detect its capabilities.
_PROBE_FREQUENCIES = np.arange(40.0, 80)
_PROBE_IN_PLANE_SPINS = (0.3, 0.0, 0.0, 0.2)
# Frequency times total mass, in geometric units: above any merger's, and the default cutoff of
# IMRPhenomNSBH and IMRPhenomPv2.
_FINAL_FREQUENCY = 0.2
_OPTION_SETTER_PREFIX = "SimInspiralWaveformParamsInsert"
# The values of PhenomXPrecVersion that integrate the spins' equations of motion in each call.
_SPIN_TAYLOR_VERSIONS = (310, 311, 320, 321, 330)
# LAL starts that integration this far (Hz) below the first frequency.
_SPIN_TAYLOR_MARGIN = 0.5
# Total mass (solar masses) times reference frequency (Hz) above which it may have too few steps.
_SHORT_INSPIRAL_FREQUENCY = 1200.0
_FRAME_ARGUMENTS = (
    *("mass_1", "mass_2", "phase"),
    *("theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2"),
)


class WaveformError(RuntimeError):
    """LALSimulation cannot generate a waveform for the given parameters."""


def compute_design_psd(detector: str, frequencies: FloatArray) -> FloatArray:
    """Return the design PSD (1/Hz) of `detector` at `frequencies` (Hz), constant below 8 Hz."""
    curve = {"V1": lalsimulation.SimNoisePSDAdvVirgo, "K1": lalsimulation.SimNoisePSDKAGRA}.get(
        detector, lalsimulation.SimNoisePSDaLIGOZeroDetHighPower
    )
    nodes = np.geomspace(8, 8192, 2000)
    return np.exp(np.interp(frequencies, nodes, np.log([curve(f) for f in nodes])))


@dataclass(frozen=True)
class Approximant:
    """A frequency-domain waveform model.

    Attributes:
        name: LALSimulation's name for it.
        code: LALSimulation's enumeration value.
        reference_frequency: The frequency (Hz) at which spins and phase are defined.
        supports_nonuniform_grid: Whether it can be evaluated at arbitrary frequencies.
        options: The names and values of LALSimulation's options.
        has_fixed_time_origin: Whether a time origin that depends on the last frequency requested is
            made independent of it.
    """

    name: str
    code: int
    reference_frequency: float
    supports_nonuniform_grid: bool
    options: tuple[tuple[str, float], ...] = ()
    has_fixed_time_origin: bool = False

    @classmethod
    def find(
        cls,
        name: str,
        reference_frequency: float,
        key: str,
        options: Mapping[str, float] | None = None,
        *,
        fix_time_origin: bool = True,
    ) -> Self:
        """Return an approximant, or raise InputError if LALSimulation cannot generate it.

        Args:
            name: LALSimulation's name for it.
            reference_frequency: In Hz.
            key: The config key that gave `name`, for error messages.
            options: Values by the names of LALSimulation's options.
            fix_time_origin: Whether to make the time origin independent of the frequencies.
        """
        approximant = cls._find_without_options(name, reference_frequency, key)
        if fix_time_origin and approximant._depends_on_last_frequency():
            approximant = replace(approximant, has_fixed_time_origin=True)
        if options:
            approximant = replace(approximant, options=tuple(sorted(options.items())))
            approximant._validate_options()
        return approximant

    @classmethod
    def _find_without_options(cls, name: str, reference_frequency: float, key: str) -> Self:
        lal.ClobberDebugLevel(0)  # otherwise LAL prints each failure that we also report
        code = getattr(lalsimulation, name, None)
        if not (
            isinstance(code, int)
            and 0 <= code < lalsimulation.NumApproximants
            and lalsimulation.SimInspiralImplementedFDApproximants(code)
            and lalsimulation.GetStringFromApproximant(code) == name
        ):
            raise InputError(f"{key}: {name} is not a frequency-domain LALSimulation approximant")
        if "_ROM_NRTidal" in name:
            # These crash, rather than fail, when the underlying model's data file is missing.
            cls._find_without_options(name.partition("_NRTidal")[0], reference_frequency, key)
        # Older models support only uniform grids, and LAL does not list which.
        for supports_nonuniform_grid in (True, False):
            approximant = cls(name, code, reference_frequency, supports_nonuniform_grid)
            try:
                plus, _ = approximant._create_probe_generator()(8, 1.4, 0, 0, 0, 0, 1, 0, 0)
            except WaveformError:
                continue
            if not np.linalg.norm(plus) > 0:
                raise InputError(f"{key}: {name} gives no signal without model-specific parameters")
            return approximant
        raise InputError(
            f"{key}: LALSimulation cannot generate {name}; if it needs a data file, "
            "put that file's directory in LAL_DATA_PATH"
        )

    def create_generator(
        self, frequencies: FloatArray, duration: float, modes: Modes = ()
    ) -> PolarizationGenerator:
        """Return a function that computes (h+, hx) of one binary, or raises WaveformError.

        The function takes mass_1, mass_2 (solar masses), spin_1z, spin_2z, lambda_1, lambda_2, the
        distance (Mpc), the inclination and the phase (rad). Its keyword `in_plane` takes spin_1x,
        spin_1y, spin_2x and spin_2y.

        Args:
            frequencies: Increasing multiples of 1 / `duration`, in Hz.
            duration: In seconds.
            modes: The (l, m) modes of the co-precessing frame to sum; by default, all.
        """
        evaluated_frequencies, output_slice = self._extend_frequencies(frequencies)
        f_min, f_max = evaluated_frequencies[0], float(np.nanmax(evaluated_frequencies))
        max_order = max((abs(m) for _, m in modes), default=0)
        if scales_first_frequency := self._is_spin_taylor and 0 < max_order < max(PHENOM_X_MODES):
            evaluated_frequencies = np.append(f_min, evaluated_frequencies)
            output_slice = slice(output_slice.start + 1, output_slice.stop + 1)
        sequence = lal.CreateREAL8Vector(evaluated_frequencies.size)
        sequence.data = evaluated_frequencies
        bins = np.rint(frequencies * duration).astype(int)
        grid = (1 / duration, frequencies[0], frequencies[-1] + 1 / duration)
        mode_array = lalsimulation.SimInspiralCreateModeArray()
        for mode in modes:
            lalsimulation.SimInspiralModeArrayActivateMode(mode_array, *mode)

        setters = [_get_option_setter(name, value) for name, value in self.options]

        def generate_polarizations(
            *binary: float, in_plane: Sequence[float] = ZERO_IN_PLANE_SPINS
        ) -> tuple[ComplexArray, ComplexArray]:
            m1, m2, s1, s2, lambda_1, lambda_2, distance, inclination, phase = binary
            x1, y1, x2, y2 = in_plane
            intrinsic = (m1 * lal.MSUN_SI, m2 * lal.MSUN_SI, x1, y1, s1, x2, y2, s2)
            extrinsic = (distance * _MEGAPARSEC, inclination)
            # A new dictionary for each call, because tidal models write derived values into it.
            options = lal.CreateDict()
            for set_option in setters:
                set_option(options)
            if scales_first_frequency:
                sequence.data[0] = self._choose_first_frequency(f_min, max_order, m1 + m2)
            if self._needs_final_frequency:
                sequence.data[-1] = self._choose_final_frequency(f_max, m1 + m2)
            if lambda_1 or lambda_2:
                lalsimulation.SimInspiralWaveformParamsInsertTidalLambda1(options, lambda_1)
                lalsimulation.SimInspiralWaveformParamsInsertTidalLambda2(options, lambda_2)
            if modes:
                lalsimulation.SimInspiralWaveformParamsInsertModeArray(options, mode_array)
            try:
                if self.supports_nonuniform_grid:
                    plus, cross = lalsimulation.SimInspiralChooseFDWaveformSequence(
                        phase,
                        *intrinsic,
                        self.reference_frequency,
                        *extrinsic,
                        options,
                        self.code,
                        sequence,
                    )
                    return plus.data.data[output_slice], cross.data.data[output_slice]
                plus, cross = lalsimulation.SimInspiralChooseFDWaveform(
                    *intrinsic,
                    *extrinsic,
                    phase,
                    0,
                    0,
                    0,
                    *grid,
                    self.reference_frequency,
                    options,
                    self.code,
                )
            except RuntimeError as error:
                raise WaveformError(
                    f"LALSimulation cannot generate {self.name} for masses {m1:.4g} and {m2:.4g}, "
                    f"spins {s1:.3g} and {s2:.3g}, and tidal deformabilities {lambda_1:.4g} and "
                    f"{lambda_2:.4g}"
                ) from error
            plus, cross = (np.pad(h.data.data, (0, bins[-1] + 1))[bins] for h in (plus, cross))
            return plus, cross

        def generate_below_cutoff(
            *binary: float, in_plane: Sequence[float] = ZERO_IN_PLANE_SPINS
        ) -> tuple[ComplexArray, ComplexArray]:
            cutoff = _FINAL_FREQUENCY / ((binary[0] + binary[1]) * lal.MTSUN_SI)
            if f_max < cutoff:
                return generate_polarizations(*binary, in_plane=in_plane)
            polarizations = np.zeros((2, frequencies.size), complex)
            count = np.searchsorted(frequencies, cutoff)
            if count and self.reference_frequency < cutoff:
                generate = self.create_generator(frequencies[:count], duration, modes)
                polarizations[:, :count] = generate(*binary, in_plane=in_plane)
            return polarizations[0], polarizations[1]

        # These models corrupt the heap if a requested frequency is above their cutoff.
        is_unsafe = self.name.startswith("IMRPhenomPv2_NRTidal")
        return generate_below_cutoff if is_unsafe else generate_polarizations

    def create_harmonic_generator(
        self, frequencies: FloatArray, duration: float
    ) -> HarmonicGenerator:
        """Return a function that computes (h+, hx) for each of the `orders`.

        `frequencies` (Hz), `duration` (s) and its arguments are as for `create_generator`.
        """
        if len(self.orders) > 1 and not self._modes_by_order:
            return create_fourier_decomposition(self.create_generator(frequencies, duration))
        generators = [
            self.create_generator(frequencies, duration, modes)
            for modes in self._modes_by_order.values() or [()]
        ]
        return lambda *binary, **spins: np.array(
            [generate(*binary, **spins) for generate in generators]
        )

    @cached_property
    def can_precess(self) -> bool:
        """Whether the model supports in-plane spins."""
        with suppress(RuntimeError):
            support = lalsimulation.SimInspiralGetSpinSupportFromApproximant(self.code)
            return support == lalsimulation.SIM_INSPIRAL_PRECESSINGSPIN
        return False

    @property
    def is_nsbh(self) -> bool:
        """Whether the model is of a black hole, the heavier body, and a neutron star."""
        return self.name.endswith("NSBH") or self.name == "Lackey_Tidal_2013_SEOBNRv2_ROM"

    @cached_property
    def is_dominant_mode(self) -> bool:
        """Whether, with aligned spins, inclination and phase enter as for the (2, 2) mode."""
        generate = self._create_probe_generator()
        face_on = generate(*self._probe_binary[:-2], 0, 0)[0]
        actual = np.array(generate(*self._probe_binary))
        expected = np.outer([(1 + np.cos(1) ** 2) / 2, -1j * np.cos(1)], face_on * np.exp(0.8j))
        return _is_close(actual, expected)

    @cached_property
    def orders(self) -> tuple[int, ...]:
        """Each harmonic's m, the dominant first. A harmonic is proportional to exp(i m phase)."""
        if self._modes_by_order:
            return tuple(self._modes_by_order)
        if self.is_dominant_mode:
            return (2,)
        in_plane = _PROBE_IN_PLANE_SPINS if self.can_precess else ZERO_IN_PLANE_SPINS
        generate_harmonics = create_fourier_decomposition(self._create_probe_generator())
        harmonics = generate_harmonics(*self._probe_binary, in_plane=in_plane)
        return (2,) if _is_close(harmonics[0], harmonics.sum(axis=0)) else FOURIER_ORDERS

    @property
    def call_overhead(self) -> float:
        """The approximate cost (microseconds) of a harmonic that is independent of its length."""
        is_fast = len(self.orders) == 1 or self._modes_by_order is PHENOM_X_MODES
        return 15 if is_fast and self.supports_nonuniform_grid else 1500

    def estimate_integration_cost(self, chirp_mass: float, f_min: float) -> float:
        """Return the microseconds that integrating the spins adds to `call_overhead`.

        It grows with the number of cycles from `f_min` (Hz), for a `chirp_mass` in solar masses.
        """
        if not self._is_spin_taylor:
            return 0.0
        return 1500 + 2500 * (chirp_mass * min(f_min, self.reference_frequency) / 460) ** (-5 / 3)

    def has_tides(self) -> bool:
        """Return whether the waveform depends on the tidal deformabilities."""
        generate = self.create_generator(np.arange(100.0, 200), 1)
        try:
            point_mass, tidal = (
                generate(1.6, 1.4, 0, 0, 0, lambda_2, 1, 0, 0)[0] for lambda_2 in (0, 500)
            )
        except WaveformError:
            return False
        return not np.array_equal(point_mass, tidal)

    def compute_orbit_frame(
        self, mass_1: float, mass_2: float, phase: float, *spin_parameters: float
    ) -> list[float]:
        """Return the parameters of `ORBIT_FRAME` at the reference frequency.

        Args:
            mass_1: In solar masses.
            mass_2: In solar masses.
            phase: The orbital phase (rad) at the reference frequency.
            spin_parameters: theta_jn, phi_jl, tilt_1, tilt_2 and phi_12 (rad), then a_1 and a_2.
        """
        masses = mass_1 * lal.MSUN_SI, mass_2 * lal.MSUN_SI
        iota, x1, y1, _, x2, y2, _ = (
            lalsimulation.SimInspiralTransformPrecessingNewInitialConditions(
                *spin_parameters, *masses, self.reference_frequency, phase
            )
        )
        return [iota, x1, y1, x2, y2]

    def compute_derived_spins(self, binary: Mapping[str, float]) -> dict[str, float]:
        """Return chi_p and the `ORBIT_FRAME` of a `binary` given by spin magnitudes and tilts."""
        frame = self.compute_orbit_frame(*(binary[name] for name in _FRAME_ARGUMENTS))
        q = binary["mass_2"] / binary["mass_1"]
        in_plane_1, in_plane_2 = (binary[f"a_{i}"] * math.sin(binary[f"tilt_{i}"]) for i in (1, 2))
        chi_p = max(in_plane_1, in_plane_2 * q * (4 * q + 3) / (4 + 3 * q))
        return {"chi_p": chi_p} | dict(zip(ORBIT_FRAME, frame, strict=True))

    @cached_property
    def _is_spin_taylor(self) -> bool:
        """Whether each call integrates the spins' equations of motion."""
        version = dict(self.options).get("PhenomXPrecVersion")
        return self.name.startswith("IMRPhenomXP") and version in _SPIN_TAYLOR_VERSIONS

    @cached_property
    def _needs_final_frequency(self) -> bool:
        """Whether each call must request a frequency above the merger's."""
        # IMRPhenomXP's SpinTaylor angles fail if the last frequency is in the late inspiral.
        is_single_mode = self.name.partition("_")[0] == "IMRPhenomXP"
        return self.has_fixed_time_origin or (self._is_spin_taylor and is_single_mode)

    def _extend_frequencies(self, frequencies: FloatArray) -> tuple[FloatArray, slice]:
        """The frequencies (Hz) to request, and the slice of them that holds `frequencies`."""
        below, above = [], []
        # Some precessing models need the reference frequency to be within the evaluated range.
        if self.can_precess and self.reference_frequency < frequencies[0]:
            below.append(self.reference_frequency)
        if self.can_precess and self.reference_frequency > frequencies[-1]:
            above.append(self.reference_frequency)
        if self._needs_final_frequency:
            above.append(math.nan)  # each call replaces it
        extended = np.concatenate([below, frequencies, above])
        return extended, slice(len(below), len(below) + frequencies.size)

    def _choose_first_frequency(self, f_min: float, max_order: int, total_mass: float) -> float:
        """The first frequency (Hz) to request, for the SpinTaylor angles of one harmonic.

        LAL integrates the spins from where the highest mode requested passes that frequency. It
        falls back silently to other angles if that is after the reference frequency, or too close
        to the merger. So a heavy binary's harmonics all start where its whole waveform does.

        Args:
            f_min: The first frequency (Hz) for the whole waveform.
            max_order: The harmonic's |m|.
            total_mass: In solar masses.
        """
        if total_mass * self.reference_frequency < _SHORT_INSPIRAL_FREQUENCY:
            return f_min * min(max_order / 2, 1)
        fraction = max_order / max(PHENOM_X_MODES)
        return _SPIN_TAYLOR_MARGIN + (f_min - _SPIN_TAYLOR_MARGIN) * fraction

    def _choose_final_frequency(self, f_max: float, total_mass: float) -> float:
        """The frequency (Hz) to request after `f_max` (Hz), for a `total_mass` in solar masses."""
        final_frequency = _FINAL_FREQUENCY / (total_mass * lal.MTSUN_SI)
        # The origin of IMRPhenomNSBH follows the last frequency even above the merger's, but that
        # model does not need increasing frequencies.
        return final_frequency if self.name == NSBH_APPROXIMANT else max(final_frequency, f_max + 1)

    def _depends_on_last_frequency(self) -> bool:
        """Whether the waveform changes with the last frequency requested.

        Some tidal models put the time origin at that frequency, if it is below the merger's.
        """
        if not (self.supports_nonuniform_grid and ("NRTidal" in self.name or self.is_nsbh)):
            return False
        binary = (1.6, 1.4, 0, 0, 0, 500, 1, 0, 0)
        try:
            short, extended = (
                self.create_generator(np.arange(40.0, stop), 1)(*binary)[0][:40]
                for stop in (80, 160)
            )
        except WaveformError:
            return False
        return not _is_close(short, extended)

    def _validate_options(self) -> None:
        """Raise InputError, naming the option if possible, unless the model accepts `options`."""
        known_names = [
            name.removeprefix(_OPTION_SETTER_PREFIX)
            for name in vars(lalsimulation)
            if name.startswith(_OPTION_SETTER_PREFIX)
        ]
        for name, value in self.options:
            validate_option_name(name, known_names)
            try:
                _get_option_setter(name, value)(lal.CreateDict())
            except (TypeError, ValueError, OverflowError, RuntimeError) as error:
                raise InputError(
                    f"{OPTIONS_KEY}.{name}: {value:g} is not of this option's type"
                ) from error
        # LAL crashes on some values, such as an unknown PhenomXHMReleaseVersion.
        is_usable = partial(evaluate_isolated, Approximant._can_generate_probe)
        if is_usable(self):
            return
        rejected = [x for x in self.options if not is_usable(replace(self, options=(x,)))]
        settings = ", ".join(f"{name} = {value:g}" for name, value in rejected or self.options)
        raise InputError(
            f"{OPTIONS_KEY}: LALSimulation cannot generate {self.name} with {settings}"
        )

    def _can_generate_probe(self) -> bool:
        in_plane = _PROBE_IN_PLANE_SPINS if self.can_precess else ZERO_IN_PLANE_SPINS
        try:
            plus, _ = self._create_probe_generator()(*self._probe_binary, in_plane=in_plane)
        except WaveformError:
            return False
        return bool(np.isfinite(plus).all() and plus.any())

    @cached_property
    def _modes_by_order(self) -> dict[int, Modes]:
        """The modes of each harmonic, or {} if LAL cannot generate them separately."""
        if known_modes := KNOWN_MODES.get(self.name, {}):
            harmonics = [
                self._create_probe_generator(modes)(*self._probe_binary)
                for modes in known_modes.values()
            ]
            waveform = np.array(self._create_probe_generator()(*self._probe_binary))
            # Another release of LAL may have given the model other modes.
            if not _is_close(np.sum(harmonics, axis=0), waveform):
                return {}
        return known_modes

    @property
    def _probe_binary(self) -> tuple[float, ...]:
        """A test binary. It spins only for precessing models, which special-case zero spin."""
        return 8, 1.4, 0.1 * self.can_precess, 0, 0, 0, 1, 1.0, 0.4

    def _create_probe_generator(self, modes: Modes = ()) -> PolarizationGenerator:
        return self.create_generator(_PROBE_FREQUENCIES, 1, modes)


def _get_option_setter(name: str, value: float) -> Callable[[object], object]:
    """Return a function that sets the option `name` to `value` in a LAL dictionary."""
    insert = getattr(lalsimulation, _OPTION_SETTER_PREFIX + name)
    # Integer options reject a float, but real ones accept an integer.
    typed_value = int(value) if float(value).is_integer() else value
    return lambda dictionary: insert(dictionary, typed_value)


def _is_close(actual: ComplexArray, expected: ComplexArray) -> bool:
    return bool(np.linalg.norm(actual - expected) < 1e-5 * np.linalg.norm(expected))
