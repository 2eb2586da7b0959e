"""Reads, simulates and conditions all the data that a config names."""

import hashlib
import logging
import math
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.band_limits import BandLimits
from chirpsieve.data.bands import create_empty_segment, resolve_bands
from chirpsieve.data.conditioning import OFF_SOURCE_DURATION, crop_to_contiguous_data
from chirpsieve.data.envelopes import read_envelope, read_envelope_range
from chirpsieve.data.file_cache import FileCache
from chirpsieve.data.files import compute_checksum
from chirpsieve.data.off_source import OffSourcePsd
from chirpsieve.data.passband import Passband, estimate_passband
from chirpsieve.data.preprocessing import condition_strains, select_known_psd
from chirpsieve.data.quality import check_quality
from chirpsieve.data.segment import Segment
from chirpsieve.data.simulate import add_binary, add_glitch, simulate_noise
from chirpsieve.data.spectra import SpectrumFile, read_spectrum
from chirpsieve.data.strain import Span, Strain
from chirpsieve.errors import InputError
from chirpsieve.waveforms.approximant import compute_design_psd
from chirpsieve_kernels.arrays import FloatArray

log = logging.getLogger(__name__)

# A segment's start is rounded to the analysis rate, so segments with the same nominal end differ
# slightly. This many seconds are prefetched beyond the nominal limits.
_PREFETCH_MARGIN = 1.0


@dataclass(frozen=True)
class Inputs:
    """The data of one analysis. Only the master holds them.

    Attributes:
        config: The settings, with each detector's band resolved.
        strains: The unfiltered time series, with any injections, by detector.
        segment: The conditioned data that the models fit.
        off_source_psds: Each detector's PSD estimate, in the order of `segment.detectors`.
        given_psd: The fixed PSD (1/Hz) by detector and bin, or None if a model fits it.
        checksums: The SHA-256 of each whole input file, by path.
        fingerprints: The SHA-256 of the values that were read, by config key. Checkpoints store
            them and a resume compares them, so their definitions must never change.
        injection: The injected binary's parameters; empty if there is none.
        calibration_priors: The result of `read_envelope`, for each detector that uses one.
    """

    config: Config
    strains: dict[str, Strain]
    segment: Segment
    off_source_psds: list[OffSourcePsd]
    given_psd: FloatArray | None
    checksums: dict[str, str]
    fingerprints: dict[str, str]
    injection: dict[str, float]
    calibration_priors: dict[str, FloatArray]


@dataclass
class _Provenance:
    """The files that one config uses, and the fingerprints of their values by config key."""

    paths: list[Path] = field(default_factory=list)
    fingerprints: dict[str, str] = field(default_factory=dict)

    def record_input(self, key: str, paths: list[Path], *arrays: np.ndarray) -> None:
        """Record that the config `key` was read from `paths` and gave `arrays`."""
        digest = hashlib.sha256()
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        self.fingerprints[key] = digest.hexdigest()
        self.paths += paths

    def check_unique(self, key: str) -> None:
        """Raise InputError if another config key gave the same values as `key`."""
        for other_key, fingerprint in self.fingerprints.items():
            if other_key != key and fingerprint == self.fingerprints[key]:
                raise InputError(f"{key}: holds the same data as {other_key}")


class InputReader:
    """Prepares the inputs of several variants of a config, reading each file only once.

    No result depends on the earlier calls, and no warning is logged twice. The reader holds a copy
    of the strain, so it should be discarded after its last use.
    """

    def __init__(
        self, config_directory: Path, max_duration: float = 0.0, *, check_passband: bool = True
    ) -> None:
        """Create a reader for configs whose paths are relative to `config_directory`.

        `max_duration` (s) is the longest segment that a later call may request, or 0 for the
        duration in the first config. A longer request reads the strain again.

        With `check_passband` false, filtered strain neither narrows a band nor is refused. That is
        for a run that has begun, whose band is fixed.
        """
        self._files = FileCache(config_directory)
        self._max_duration = max_duration
        self._check_passband = check_passband
        self._logged_warnings: set[str] = set()

    def prepare_inputs(self, config: Config) -> Inputs:
        """Read or simulate the data that `config` names, and condition them."""
        settings, provenance = config.segment, _Provenance()
        start = config.trigger_time + settings.post_trigger - settings.duration
        start = round(start * settings.sample_rate) / settings.sample_rate
        span = (start, start + settings.duration)
        spectra, strains = self._load_detector_data(config, span, provenance)
        limits = {
            name: self._find_band_limits(config, name, strain, start, spectra.get(name))
            for name, strain in strains.items()
        }
        config = resolve_bands(config, strains, limits, self._log_warning)
        calibration_priors = self._read_calibration_priors(config, provenance)
        segment, off_source_psds = condition_strains(strains, create_empty_segment(config, start))
        psd = select_known_psd(config, segment, off_source_psds, spectra, self._log_warning)

        injection: dict[str, float] = {}
        weights = segment.compute_weights(psd)
        for glitch in config.simulation.glitches:
            name = glitch.detector
            detector_weights = weights[segment.detectors.index(name)]
            strains[name] = add_glitch(strains[name], glitch, segment, detector_weights)
        if config.injection:
            strains, injection = add_binary(strains, config.injection, config, segment, weights)
        if config.injection or config.simulation.glitches:
            segment, off_source_psds = condition_strains(strains, segment)
        return Inputs(
            config=config,
            strains=strains,
            segment=segment,
            off_source_psds=off_source_psds,
            given_psd=None if config.fits_psd else psd,
            checksums={str(path): compute_checksum(path) for path in provenance.paths},
            fingerprints=provenance.fingerprints,
            injection=injection,
            calibration_priors=calibration_priors,
        )

    def find_available_duration(self, config: Config, min_duration: float) -> float:
        """Return the longest segment (s) for `config` with no gap in it or the second before.

        The result is at least `min_duration` (s); InputError is raised if such a segment has a gap.
        It is infinite if all the detectors are simulated. The search ends once it has covered
        `max_duration`, so any result above that is only a lower bound.
        """
        end = config.trigger_time + config.segment.post_trigger
        max_duration = self._max_duration or config.segment.duration
        span = (end - min_duration, end)
        max_span = _extend_span(span, max(max_duration, config.segment.duration))
        available_duration = math.inf
        for name, detector in config.detectors.items():
            if detector.is_simulated:
                continue
            strain, _ = self._files.read_strain(config, name, span, max_span)
            start, key = span[0], f"detectors.{name}.strain"
            # Each step moves the start back by OFF_SOURCE_DURATION, or to the nearest gap.
            for _step in range(math.ceil(max_duration / OFF_SOURCE_DURATION)):
                start = crop_to_contiguous_data(strain, start, min_duration, key).start
            duration = max(min_duration, math.floor(end - start - 1))
            available_duration = min(available_duration, duration)
        return available_duration

    def _load_detector_data(
        self, config: Config, span: Span, provenance: _Provenance
    ) -> tuple[dict[str, SpectrumFile], dict[str, Strain]]:
        """Return the PSD files and the strain around the GPS `span`, by detector."""
        spectra, strains = {}, {}
        for name, detector in config.detectors.items():
            if spectrum_path := detector.psd or detector.asd:
                path = self._files.resolve_path(spectrum_path)
                key = f"detectors.{name}.{'psd' if detector.psd else 'asd'}"
                spectra[name] = spectrum = read_spectrum(path, key, self._files.read_columns)
                provenance.record_input(
                    f"detectors.{name}.psd", [path], spectrum.frequencies, spectrum.psd
                )
            if detector.is_simulated:
                compute_psd = (
                    spectra[name].interpolate
                    if name in spectra
                    else partial(compute_design_psd, name)
                )
                strains[name] = simulate_noise(
                    name, compute_psd, span, config.segment.sample_rate, config.simulation.seed
                )
            else:
                strains[name] = self._read_recorded_strain(config, name, span, provenance)
        return spectra, strains

    def _read_recorded_strain(
        self, config: Config, detector: str, span: Span, provenance: _Provenance
    ) -> Strain:
        max_span = _extend_span(span, self._max_duration) if self._max_duration else span
        strain, paths = self._files.read_strain(config, detector, span, max_span)
        masks = self._files.read_quality_masks(paths, detector)
        for message in check_quality(masks, detector, span):
            self._log_warning(message)
        key = f"detectors.{detector}.strain"
        provenance.record_input(key, paths, np.array([strain.start, strain.rate]), strain.values)
        provenance.check_unique(key)
        return strain

    def _find_band_limits(
        self, config: Config, name: str, strain: Strain, start: float, spectrum: SpectrumFile | None
    ) -> BandLimits:
        """Return the valid ranges of the detector `name`, for a segment from GPS time `start`."""
        detector, settings = config.detectors[name], config.segment
        passband, envelope_range = Passband(), None
        if self._check_passband and not detector.is_simulated:
            key = f"detectors.{name}.strain"
            contiguous = crop_to_contiguous_data(strain, start, settings.duration, key)
            # The segment's end, unlike its start, does not depend on its duration.
            end = round(config.trigger_time + settings.post_trigger)
            passband = estimate_passband(contiguous, end, settings.notches)
        if detector.calibration and config.uses_calibration:
            path = self._files.resolve_path(detector.calibration)
            envelope_range = read_envelope_range(path, name, self._files.read_columns)
        return BandLimits(passband, spectrum.valid_range if spectrum else None, envelope_range)

    def _read_calibration_priors(
        self, config: Config, provenance: _Provenance
    ) -> dict[str, FloatArray]:
        priors = {}
        for name, detector in config.detectors.items():
            if not detector.calibration:
                continue
            if not config.uses_calibration:
                model_names = config.describe_models_with("uses_calibration")
                self._log_warning(f"{name}: calibration is ignored, as models lacks {model_names}")
                continue
            path = self._files.resolve_path(detector.calibration)
            priors[name] = read_envelope(
                path, name, detector, config.cbc.calibration_nodes, self._files.read_columns
            )
            # Rounded, since a resume may be on a machine whose logarithms differ in the last bit.
            provenance.record_input(
                f"detectors.{name}.calibration", [path], priors[name].astype(np.float32)
            )
        return priors

    def _log_warning(self, message: str) -> None:
        if message not in self._logged_warnings:
            self._logged_warnings.add(message)
            log.warning("%s", message)


def _extend_span(span: Span, max_duration: float) -> Span:
    """Return a span that contains `span`, and any segment up to `max_duration` (s) with its end."""
    start, end = span
    return min(start, end - max_duration) - _PREFETCH_MARGIN, end + _PREFETCH_MARGIN
