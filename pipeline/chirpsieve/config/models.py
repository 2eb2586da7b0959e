"""The models' config sections.

To add a model, subclass `ModelSection` and add a field of that type to `ModelSettings`. The name
of the field is the model's name under `models`.
"""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, override

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationInfo, field_validator

from chirpsieve.config.parsing import parse_model_names
from chirpsieve.config.section import Count, Number, Positive, PositiveRange, Range, Section

if TYPE_CHECKING:
    from chirpsieve.config.schema import Config

# The half-width (s) of the default prior on the merger time.
TIME_WINDOW = 0.1
# The highest peak frequency (Hz) of any harmonic of an arch.
MAX_ARCH_FREQUENCY = 120.0

_SpinBound = Annotated[Number, Field(ge=0, le=0.999)]
_TidalBound = Annotated[Number, Field(ge=0)]
_BOUND_ADAPTERS: dict[str | None, TypeAdapter[float]] = {
    key: TypeAdapter(bound_type, config={"allow_inf_nan": False})
    for key, bound_type in (("spin_max", _SpinBound), ("lambda_max", _TidalBound))
}


def expand_per_body(bound: float | tuple[float, float]) -> tuple[float, float]:
    """Return the heavier and the lighter body's values of `bound`, which may be one for both."""
    return bound if isinstance(bound, tuple) else (bound, bound)


class ModelSection(Section):
    """The settings of one model.

    Attributes:
        fits_psd: Whether the model fits the noise PSD, so that none need be given.
        uses_calibration: Whether the model applies the detectors' calibration envelopes.
    """

    fits_psd: ClassVar[bool] = False
    uses_calibration: ClassVar[bool] = False

    def check_requirements(self, config: Config) -> None:
        """Raise ValueError, naming the key, if the model cannot be fitted with `config`."""


class BinaryConfig(ModelSection):
    """The compact binary's waveform and prior."""

    uses_calibration: ClassVar[bool] = True

    approximant: str = Field(
        default="IMRPhenomXPHM",
        description="LALSimulation approximant; if unset, derived from the chirp mass",
    )
    waveform_options: dict[str, Number] = Field(
        default={}, description="LALSimulation's options, such as {PhenomXPrecVersion: 320}"
    )
    reference_frequency: Positive = Field(
        default=20, description="Hz; where spins and phase are defined"
    )
    chirp_mass: PositiveRange = Field(
        default=(10, 200), description="detector frame, solar masses; if unset, found by a search"
    )
    mass_ratio: PositiveRange = Field(
        default=(0.05, 1), description="mass_2 / mass_1; if unset, derived from the chirp mass"
    )
    spin_max: _SpinBound | tuple[_SpinBound, _SpinBound] = Field(
        default=0.99,
        description="maximum spin magnitude, or [heavier, lighter]; if unset, 0.05 for neutron "
        "stars",
    )
    spin_prior: Literal["projected", "uniform"] = Field(
        default="projected",
        description="prior of aligned spins: projected (from isotropic spins) or uniform",
    )
    precessing: bool | None = Field(
        default=None, description="fit precessing spins; by default, if the approximant has them"
    )
    luminosity_distance: PositiveRange = Field(
        default=(1, 20000), description="Mpc; if unset, derived from the chirp mass"
    )
    distance_prior: Literal["source_frame", "euclidean"] = Field(
        default="source_frame",
        description="source_frame (uniform in comoving volume and source-frame time) or euclidean",
    )
    lambda_max: _TidalBound | tuple[_TidalBound, _TidalBound] | None = Field(
        default=None,
        description="maximum tidal deformability, or [heavier, lighter]; by default, 5000 for "
        "each neutron star of a tidal approximant",
    )
    time_range: Range = Field(
        default=(-TIME_WINDOW, TIME_WINDOW),
        description="merger time, in seconds after the trigger; if unset, 0.1 s either side of "
        "the time that the search finds",
    )
    search_window: Number = Field(
        default=1, ge=0, le=4, description="seconds either side of the trigger that are searched"
    )
    calibration_nodes: Count = Field(
        default=10, ge=4, le=40, description="nodes of each detector's amplitude and phase splines"
    )
    legacy_tides: bool = Field(
        default=False,
        description="tidal approximants as in 0.2.0: a time origin that depends on the band, and "
        "tides on a black hole; set when a run of 0.2.0 or earlier resumes",
    )

    @field_validator("spin_max", "lambda_max", mode="before")
    @classmethod
    def _validate_per_body_bound(cls, bound: Any, info: ValidationInfo) -> Any:
        # Validating the union itself would report one error for each of its members.
        validate = _BOUND_ADAPTERS[info.field_name].validate_python
        if not isinstance(bound, list | tuple):
            return validate(bound)
        if len(bound) != 2:
            raise ValueError("should be one number or [heavier, lighter]")
        return tuple(map(validate, bound))

    @field_validator("mass_ratio")
    @classmethod
    def _validate_mass_ratio(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[1] > 1:
            raise ValueError("is the lighter mass over the heavier, so at most 1")
        return bounds

    @override
    def check_requirements(self, config: Config) -> None:
        segment = config.segment
        # The extra TIME_WINDOW covers the delays to the detectors and the ringdown.
        margin = segment.roll_off + TIME_WINDOW
        min_before, min_after = margin - self.time_range[0], margin + self.time_range[1]
        before, after = segment.duration - segment.post_trigger, segment.post_trigger
        if before >= min_before - 1e-9 and after >= min_after - 1e-9:
            return
        if self.time_range == (-TIME_WINDOW, TIME_WINDOW):
            raise ValueError(
                "segment.post_trigger: the merger would lie in the window's taper; keep the "
                f"trigger {min_after:g} s from both ends of the segment"
            )
        raise ValueError(
            "cbc.time_range: the merger would lie in the window's taper; keep it within "
            f"[{margin - before:g}, {after - margin:g}], or change segment.post_trigger or "
            "segment.duration"
        )


class GlitchConfig(ModelSection):
    """The prior of each detector's glitch wavelets."""

    max_wavelets: Count = Field(
        default=200, ge=1, le=2000, description="maximum number of wavelets per detector"
    )
    q_max: Number = Field(
        default=40,
        ge=1,
        le=1000,
        description="maximum quality factor; scattered light needs about 160",
    )
    snr_max: Number | None = Field(default=None, ge=10, description="maximum SNR of one wavelet")
    window: Range | None = Field(
        default=None,
        description="[start, end] of the wavelets' central times, in seconds after the trigger; "
        "by default, the whole segment",
    )


class SignalConfig(ModelSection):
    """The prior of the wavelets that are coherent across the network."""

    max_wavelets: Count = Field(
        default=100, ge=1, le=2000, description="maximum number of wavelets in the network"
    )
    q_max: Number = Field(default=40, ge=1, le=1000, description="maximum quality factor")

    @override
    def check_requirements(self, config: Config) -> None:
        if len(config.detectors) < 2:
            raise ValueError("models: signal needs two detectors, to be separable from a glitch")


class ArchesConfig(ModelSection):
    """The prior of the scattered-light arches."""

    max_arches: Count = Field(
        default=50, ge=1, le=1000, description="maximum number of arches per detector"
    )

    @override
    def check_requirements(self, config: Config) -> None:
        for name, detector in config.detectors.items():
            if (detector.f_low or config.segment.f_low) >= MAX_ARCH_FREQUENCY:
                raise ValueError(
                    f"models: arches need {name}'s f_low below {MAX_ARCH_FREQUENCY:g} Hz"
                )
        if "glitch" not in config.models:
            raise ValueError("models: arches are fitted jointly with the wavelets, so add glitch")


class NoiseConfig(ModelSection):
    """The prior of each detector's PSD."""

    fits_psd: ClassVar[bool] = True

    max_knots: Count = Field(
        default=100, ge=8, le=1000, description="maximum number of spline knots per detector"
    )
    max_lines: Count = Field(
        default=400, ge=0, le=5000, description="maximum number of spectral lines per detector"
    )


class ModelSettings(Section):
    """The top-level keys that select and configure the models. `Config` inherits them."""

    models: Annotated[list[str], BeforeValidator(parse_model_names), Field(min_length=1)] = Field(
        default=["cbc", "glitch", "noise"], description="the models to fit"
    )
    cbc: BinaryConfig = Field(default=BinaryConfig(), description="the binary's waveform and prior")
    glitch: GlitchConfig = Field(default=GlitchConfig(), description="the glitch wavelets' prior")
    signal: SignalConfig = Field(default=SignalConfig(), description="the coherent wavelets' prior")
    arches: ArchesConfig = Field(
        default=ArchesConfig(), description="the scattered-light arches' prior"
    )
    noise: NoiseConfig = Field(default=NoiseConfig(), description="the noise PSD's prior")

    @classmethod
    def get_model_sections(cls) -> dict[str, type[ModelSection]]:
        """Return the section class of every available model, by the model's name."""
        return {
            name: field.annotation
            for name, field in cls.model_fields.items()
            if isinstance(field.annotation, type) and issubclass(field.annotation, ModelSection)
        }

    @property
    def fitted_sections(self) -> list[ModelSection]:
        """The sections of the models that `models` selects."""
        return [getattr(self, name) for name in self.get_model_sections() if name in self.models]

    @property
    def fits_psd(self) -> bool:
        """Whether a selected model fits the noise PSD."""
        return any(section.fits_psd for section in self.fitted_sections)

    @property
    def uses_calibration(self) -> bool:
        """Whether a selected model applies calibration envelopes."""
        return any(section.uses_calibration for section in self.fitted_sections)

    @classmethod
    def describe_models_with(cls, capability: Literal["fits_psd", "uses_calibration"]) -> str:
        """Return, for messages, the names of the available models that have `capability`."""
        sections = cls.get_model_sections()
        return " or ".join(name for name in sections if getattr(sections[name], capability))

    @field_validator("models")
    @classmethod
    def _validate_model_names(cls, names: list[str]) -> list[str]:
        # Validating against a Literal reports the index of an unknown name, and the valid names.
        name_type: Any = Literal[*cls.get_model_sections()]
        return TypeAdapter(list[name_type]).validate_python(names)
