"""The config's keys, with their defaults, units and limits. The models' keys are in `models`."""

import unicodedata
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    field_validator,
    model_validator,
)

from chirpsieve.config.models import ModelSettings
from chirpsieve.config.parsing import parse_detectors, parse_list
from chirpsieve.config.section import Count, GpsTime, Number, Positive, PositiveRange, Section

MAX_CHAINS = 16_384


def _validate_printable(text: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in text):
        raise ValueError("should be one line of printable text")
    return text


def _validate_open_data_rate(sample_rate: int) -> int:
    if sample_rate not in (4096, 16384):
        raise ValueError("should be 4096 or 16384")
    return sample_rate


def _normalize_detector_name(name: str) -> str:
    if name.upper() not in ("H1", "L1", "V1", "K1"):
        raise ValueError("should be 'H1', 'L1', 'V1' or 'K1'")
    return name.upper()


DetectorName = Annotated[str, AfterValidator(_normalize_detector_name)]


class DetectorConfig(Section):
    """One detector's input files and frequency band."""

    strain: Annotated[list[str], BeforeValidator(parse_list), Field(min_length=1)] = Field(
        description="GWF or HDF5 files (a path, list, glob or LAL cache), gwosc or simulated"
    )
    channel: str | None = Field(default=None, description="required if a file has several channels")
    psd: str | None = Field(
        default=None, description="PSD file (Hz, 1/Hz), used when models lacks noise"
    )
    asd: str | None = Field(default=None, description="ASD file (Hz, 1/sqrt(Hz)), instead of psd")
    f_low: Number | None = Field(default=None, ge=4, description="Hz; overrides segment.f_low")
    f_high: Positive | None = Field(default=None, description="Hz; overrides segment.f_high")
    calibration: str | None = Field(
        default=None, description="envelope file, to fit the calibration error with the binary"
    )
    calibration_corrects: Literal["data", "template"] | None = Field(
        default=None,
        description="what the envelope multiplies; by default, template for V1, otherwise data",
    )

    @property
    def is_simulated(self) -> bool:
        """Whether the strain is simulated noise."""
        return self.strain == ["simulated"]

    @property
    def is_open_data(self) -> bool:
        """Whether the strain comes from GWOSC."""
        return self.strain in (["gwosc"], ["GWOSC"])

    @property
    def band(self) -> tuple[float, float]:
        """f_low and f_high (Hz). Valid once the data are read and the defaults resolved."""
        assert self.f_low
        assert self.f_high
        return self.f_low, self.f_high

    @model_validator(mode="after")
    def _check_single_spectrum(self) -> Self:
        if self.psd and self.asd:
            raise ValueError("give psd or asd, not both")
        return self


class SegmentConfig(Section):
    """The analysis segment's extent, sample rate, window and band."""

    duration: Number = Field(
        default=8, ge=1, le=1024, description="seconds; with cbc, derived from the chirp mass"
    )
    post_trigger: Positive = Field(
        default=2, description="seconds from the trigger to the end of the segment"
    )
    sample_rate: Count = Field(
        default=2048, ge=128, le=16384, description="Hz; with cbc, derived from the chirp mass"
    )
    f_low: Number = Field(default=20, ge=4, description="Hz; lower edge of the band")
    f_high: Positive | None = Field(
        default=None, description="Hz; by default, the highest that the sample rates allow"
    )
    roll_off: Number = Field(default=0.4, ge=0.05, description="seconds of Tukey taper at each end")
    notches: list[PositiveRange] = Field(
        default=[], description="bands [low, high] in Hz to exclude"
    )

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if 2 * self.roll_off > self.duration:
            raise ValueError("roll_off is more than half the duration")
        if self.post_trigger >= self.duration:
            raise ValueError("post_trigger is not less than the duration")
        return self


class SamplerConfig(Section):
    """The layout of the chains and the stopping criteria."""

    seed: Count = Field(default=0, ge=0, description="seed of the sampler's random number streams")
    effective_samples: Count = Field(
        default=1000,
        ge=10,
        le=100_000,
        description="target effective sample size of the slowest-mixing parameter",
    )
    ladders: Count | None = Field(
        default=None,
        ge=2,
        le=4096,
        description="independent temperature ladders; by default, enough to fill the ranks",
    )
    temperatures: Count = Field(default=2, ge=1, le=64, description="temperatures per ladder")
    max_sweeps: Count = Field(
        default=500_000, ge=8, description="stop after this many sweeps, converged or not"
    )

    @model_validator(mode="after")
    def _check_chain_count(self) -> Self:
        if (self.ladders or 2) * self.temperatures > MAX_CHAINS:
            raise ValueError(f"ladders times temperatures should be at most {MAX_CHAINS}")
        return self


class CheckpointConfig(Section):
    """The checkpoint schedule."""

    interval: Number = Field(default=60, ge=0, description="seconds between checkpoints")


class OpenDataConfig(Section):
    """Which GWOSC files are downloaded, and where they are cached."""

    cache: str = Field(default="~/.cache/chirpsieve", description="directory for downloads")
    sample_rate: Annotated[Count, AfterValidator(_validate_open_data_rate)] = Field(
        default=4096, description="sample rate of the files: 4096 (usable up to 1700 Hz) or 16384"
    )


class InjectionConfig(Section):
    """The parameters of a simulated binary that is added to the strain."""

    approximant: str | None = Field(default=None, description="by default, cbc.approximant")
    mass_1: Positive = Field(description="primary (heavier) mass; detector frame, solar masses")
    mass_2: Positive = Field(description="secondary (lighter) mass")
    spin_1z: Number = Field(
        default=0,
        gt=-1,
        lt=1,
        validation_alias=AliasChoices("spin_1z", "chi_1"),
        description="primary's aligned spin; alias chi_1",
    )
    spin_2z: Number = Field(
        default=0,
        gt=-1,
        lt=1,
        validation_alias=AliasChoices("spin_2z", "chi_2"),
        description="secondary's aligned spin; alias chi_2",
    )
    a_1: Number = Field(default=0, ge=0, lt=1, description="spin magnitude, instead of spin_1z")
    a_2: Number = Field(default=0, ge=0, lt=1, description="spin magnitude, instead of spin_2z")
    tilt_1: Number = Field(default=0, ge=0, le=3.1416, description="primary spin's angle from L")
    tilt_2: Number = Field(default=0, ge=0, le=3.1416, description="secondary spin's angle from L")
    phi_12: Number = Field(default=0, description="azimuthal angle between the spins")
    phi_jl: Number = Field(default=0, description="azimuthal angle of L about J")
    lambda_1: Number = Field(default=0, ge=0, description="primary's tidal deformability")
    lambda_2: Number = Field(default=0, ge=0, description="secondary's tidal deformability")
    theta_jn: Number = Field(default=0, ge=0, le=3.1416, description="inclination")
    phase: Number = Field(default=0, description="orbital phase at the reference frequency")
    psi: Number = Field(default=0, description="polarisation angle")
    ra: Number = Field(default=0, description="right ascension")
    dec: Number = Field(default=0, ge=-1.5708, le=1.5708, description="declination")
    geocent_time: GpsTime | None = Field(
        default=None, description="GPS time of the merger; by default, trigger_time"
    )
    luminosity_distance: Positive | None = Field(
        default=None, description="Mpc; give this or network_snr"
    )
    network_snr: Positive | None = Field(
        default=None, description="optimal network SNR; sets the distance"
    )

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if (self.luminosity_distance is None) == (self.network_snr is None):
            raise ValueError("give one of luminosity_distance and network_snr")
        if self.mass_2 > self.mass_1:
            raise ValueError("mass_1 is the heavier mass")
        if (self.a_1 or self.a_2) and (self.spin_1z or self.spin_2z):
            raise ValueError("give a_1 and a_2 with their tilts, or spin_1z and spin_2z, not both")
        if (self.tilt_1 or self.tilt_2) and not (self.a_1 or self.a_2):
            raise ValueError("a tilt needs its spin's magnitude, a_1 or a_2")
        return self


class SimulatedGlitch(Section):
    """A sine-Gaussian wavelet that is added to one detector's strain."""

    detector: DetectorName = Field(description="one of detectors")
    offset: Number = Field(default=0, description="central time, in seconds after the trigger")
    frequency: Positive = Field(description="central frequency, in Hz")
    q: Positive = Field(description="quality factor")
    snr: Positive = Field(description="optimal SNR")
    phase: Number = Field(default=0, description="radians")


class SimulationConfig(Section):
    """Simulated noise and glitches."""

    seed: Count = Field(default=0, ge=0, description="seed of the simulated noise")
    glitches: list[SimulatedGlitch] = Field(
        default=[], description="wavelets to add, each {detector, offset, frequency, q, snr}"
    )


class _EventSettings(Section):
    """The top-level keys that identify the event and its data."""

    name: Annotated[
        str, Field(min_length=1, max_length=200), AfterValidator(_validate_printable)
    ] = Field(default="event", description="label for the log and the report")
    trigger_time: GpsTime = Field(
        description="GPS or UTC time of the merger, to within cbc.search_window"
    )
    detectors: Annotated[dict[DetectorName, DetectorConfig], BeforeValidator(parse_detectors)] = (
        Field(min_length=1, description="any of H1, L1, V1 and K1")
    )
    segment: SegmentConfig = Field(default=SegmentConfig(), description="the analysis segment")

    @field_validator("detectors")
    @classmethod
    def _sort_detectors(cls, detectors: dict[str, DetectorConfig]) -> dict[str, DetectorConfig]:
        """Make the results independent of the order in which the detectors are listed."""
        return dict(sorted(detectors.items()))


# Pydantic lists inherited fields from the last base to the first, which is the documented order.
class Config(ModelSettings, _EventSettings):
    """The settings of one analysis."""

    sampler: SamplerConfig = SamplerConfig()
    checkpoint: CheckpointConfig = CheckpointConfig()
    report: bool = Field(
        default=True,
        description="write report.html and figures; `chirpsieve report` can write them later",
    )
    gwosc: OpenDataConfig = Field(default=OpenDataConfig(), description="used by strain: gwosc")
    injection: InjectionConfig | None = Field(
        default=None, description="a binary to add to the strain; angles in radians"
    )
    simulation: SimulationConfig = SimulationConfig()

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        for name, detector in self.detectors.items():
            if not (self.fits_psd or detector.psd or detector.asd or detector.is_simulated):
                psd_models = self.describe_models_with("fits_psd")
                raise ValueError(
                    f"detectors.{name}: needs psd or asd when models lacks {psd_models}"
                )
        for section in self.fitted_sections:
            section.check_requirements(self)
        for glitch in self.simulation.glitches:
            if glitch.detector not in self.detectors:
                raise ValueError(f"simulation.glitches: {glitch.detector} is not in detectors")
        return self
