"""A greedy fit of arches to one detector's strain."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.arches.moves import ARCH_MOVE_WEIGHTS
from chirpsieve.models.arches.prior import (
    FUNDAMENTAL_RANGE,
    HALF_DURATION_RANGE,
    MIN_SNR,
    MODULATION_RANGE,
    SPECTRAL_INDEX,
    DetectorArchModel,
)
from chirpsieve.models.arches.search import Apex, find_apexes
from chirpsieve.models.arches.state import FIRST_COEFFICIENT, NO_ARCHES, TRACK_SIZE, Arches
from chirpsieve.models.wavelets.fitter import WaveletFitter
from chirpsieve.models.wavelets.prior import NO_WAVELETS, OCCAM_PENALTY
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve.moves.annealing import Optimum, anneal, select_best
from chirpsieve_kernels.arches.grid import MAX_HARMONICS
from chirpsieve_kernels.arches.proposals import BirthSites
from chirpsieve_kernels.arches.sampler import ArchSampler
from chirpsieve_kernels.arrays import BoolArray, ComplexArray, FloatArray

# Gaussian noise reaches about 5 in a few seconds.
_MIN_APEX_SNR = 6.0
# In seconds. A weaker apex near an arch is likely to be its harmonic or its flank.
_MIN_APEX_SEPARATION = 1.5
_SEARCH_PASSES, _ATTEMPTS_PER_APEX, _SITES_PER_APEX = 2, 3, 2
# The approximate fall in ln prior for the first term of another harmonic.
_HARMONIC_PENALTY = 4.0
# Annealing begins at this effective SNR, so that the track converges before more terms can
# compensate for it. Each stage multiplies that SNR by a factor.
_INITIAL_SNR, _SNR_FACTOR, _STEPS_PER_STAGE = 12.0, 1.3, 40
# A 10% error in the half-duration leaves the flanks one cycle off, so several values are tried.
_HALF_DURATION_FACTORS = np.geomspace(0.8, 1.25, 5)
_TRACK_MOVES = {"bend": 0.5, "reframe": 0.5}
_GROWTH_MOVES = _TRACK_MOVES | {"terms": 1.5, "swings": 0.7, "wobbles": 0.7, "retune": 0.2}


class ArchFitter:
    """Fits strain (1/Hz, by bin) in the detector of `segment` with index `detector`.

    `config` gives the priors, and `psds` (1/Hz, by detector and bin) the fixed noise.
    """

    def __init__(self, config: Config, segment: Segment, detector: int, psds: FloatArray) -> None:
        self._segment, self._weights = segment, segment.compute_weights(psds)[detector]
        # With no minimum SNR, since an arch grows from one of its terms.
        self.model = DetectorArchModel(config.arches, segment, detector, psds, min_snr=0)
        self.wavelet_fitter = WaveletFitter(config.glitch, segment, detector, self._weights)
        self._sampler = ArchSampler(self.model.grid, self.model.prior, BirthSites(NO_ARCHES.tracks))
        self._max_wavelets = config.glitch.max_wavelets

    def fit_arches(self, strain: ComplexArray, wavelet_fit: FloatArray, rng: Generator) -> Arches:
        """The arches in `strain` that score at least as well as wavelets.

        `wavelet_fit` is a fit of `strain` by wavelets alone, and `rng` drives the annealing.
        """

        def fit_remainder(arches: list[Arches], initial: FloatArray) -> Optimum[FloatArray]:
            joined = _concatenate(arches)
            residual = strain - self.model.compute_strain(joined)
            rows = self.wavelet_fitter.fit_wavelets(residual, rng, initial[: self._max_wavelets])
            residual = residual - compute_wavelet_strain(rows, self._segment)
            misfit = self._weights @ np.abs(residual) ** 2 / 2
            return Optimum(-misfit - OCCAM_PENALTY * (len(rows) + joined.effective_dimension), rows)

        kept = [self._scale_into_prior(arch) for arch in self._find_candidates(strain, rng)]
        best = fit_remainder(kept, NO_WAVELETS)
        for i in reversed(range(len(kept))):
            elsewhere = best.state[~_is_during(best.state, kept[i])]
            initial = np.vstack([elsewhere, wavelet_fit[_is_during(wavelet_fit, kept[i])]])
            without = fit_remainder(kept[:i] + kept[i + 1 :], initial)
            # A tie goes to the arch. Otherwise ladders would start in different modes by chance.
            if without.score > best.score + OCCAM_PENALTY / 2:
                best = without
                del kept[i]
        return _concatenate(kept)

    def find_birth_sites(self, strain: ComplexArray, rng: Generator) -> FloatArray:
        """Tracks of the lines in `strain`, fitted with `rng`, near which arches are to be born."""
        apexes = self._find_apexes(strain) * _SITES_PER_APEX
        return _concatenate([self._fit_track(apex, strain, rng) for apex in apexes]).tracks

    def _scale_into_prior(self, arch: Arches) -> Arches:
        """An arch slightly below the prior's minimum SNR can still score better than wavelets."""
        factor = max(1, 1.01 * MIN_SNR / self._compute_snr(arch))
        return Arches(arch.tracks, arch.terms * [1, 1, 1, factor, 1])

    def _compute_snr(self, arches: Arches) -> float:
        return math.sqrt(self._weights @ np.abs(self.model.compute_strain(arches)) ** 2)

    def _find_apexes(self, strain: ComplexArray) -> list[Apex]:
        whitened, band = strain * np.sqrt(self._weights), self.model.band
        return find_apexes(self._segment, whitened, band, _MIN_APEX_SNR, _MIN_APEX_SEPARATION)

    def _find_candidates(self, strain: ComplexArray, rng: Generator) -> list[Arches]:
        """Single arches, each fitted to the residual of the earlier ones."""
        candidates: list[Arches] = []
        for _ in range(_SEARCH_PASSES):
            for apex in self._find_apexes(strain)[: self.model.prior.max_count - len(candidates)]:
                candidates.append(self._grow_arch(apex, strain, rng))
                strain = strain - self.model.compute_strain(candidates[-1])
        return candidates

    def _fit_track(self, apex: Apex, strain: ComplexArray, rng: Generator) -> Arches:
        """An arch of one term, whose track is fitted from `apex`."""
        # Of half a sinusoid with the apex's curvature.
        estimate = math.pi * math.sqrt(apex.frequency / 8 / max(apex.curvature, 0.1))
        half_durations = estimate * _HALF_DURATION_FACTORS * rng.uniform(0.95, 1.05)
        annealer = _ArchAnnealer(self._sampler, strain, self._weights, _TRACK_MOVES, rng)
        optima = []
        for half_duration in np.clip(half_durations, *HALF_DURATION_RANGE):
            arch = Arches(np.zeros((1, TRACK_SIZE)), np.array([[0, 1, 0, 1.0, 0]]))
            modulation = rng.uniform(*MODULATION_RANGE)
            track = apex.time, half_duration, modulation, SPECTRAL_INDEX[0], apex.frequency
            arch.tracks[0, : len(track)] = track
            arch.terms[0, 3] = apex.snr / self._compute_snr(arch)
            optima.append(anneal(annealer, arch, _create_schedule(apex)[:1]))
        return select_best(optima).state

    def _grow_arch(self, apex: Apex, strain: ComplexArray, rng: Generator) -> Arches:
        """The best of several arches, with any number of terms, annealed from `apex`."""
        seeds = [
            self._assign_harmonic(self._fit_track(apex, strain, rng), strain)
            for _ in range(_ATTEMPTS_PER_APEX)
        ]
        schedule = np.repeat(_create_schedule(apex), 2)
        annealer = _ArchAnnealer(self._sampler, strain, self._weights, _GROWTH_MOVES, rng)
        return select_best([anneal(annealer, seed, schedule) for seed in seeds]).state

    def _assign_harmonic(self, line: Arches, strain: ComplexArray) -> Arches:
        """The one-term `line`, as the harmonic whose sibling harmonics find the most power."""
        apex_frequency, (low, high) = line.tracks[0, FIRST_COEFFICIENT], self.model.band
        whitening = np.sqrt(self._weights)
        whitened = (strain - self.model.compute_strain(line)) * whitening

        def create_harmonic(harmonic: int, line_harmonic: int) -> Arches:
            tracks = line.tracks.copy()
            tracks[:, FIRST_COEFFICIENT:] /= line_harmonic
            return Arches(tracks, line.terms * [1, harmonic, 1, 1, 1])

        def compute_score(harmonic: int) -> float:
            score = -_HARMONIC_PENALTY * harmonic
            for sibling in range(1, MAX_HARMONICS + 1):
                if sibling != harmonic and low <= apex_frequency * sibling / harmonic <= high:
                    basis = (
                        self.model.compute_strain(create_harmonic(sibling, harmonic)) * whitening
                    )
                    squared_snr = abs(np.vdot(basis, whitened)) ** 2 / np.vdot(basis, basis).real
                    score += max(0, squared_snr / 2 - _HARMONIC_PENALTY)
            return score

        max_harmonic = min(int(apex_frequency / FUNDAMENTAL_RANGE[0]), MAX_HARMONICS)
        best = max(range(1, max_harmonic + 1), key=compute_score)
        return create_harmonic(best, best)


@dataclass(frozen=True)
class _ArchAnnealer:
    """Samples one arch with `move_weights`. The score is its ln L ratio less its Occam penalty."""

    sampler: ArchSampler
    strain: ComplexArray
    weights: FloatArray
    move_weights: dict[str, float]
    rng: Generator

    def load_state(self, state: Arches) -> None:
        self.sampler.load_state(*state, self.strain, self.weights)

    def run_stage(self, beta: float) -> None:
        move_weights = [self.move_weights.get(name, 0) for name in ARCH_MOVE_WEIGHTS]
        self.sampler.run(self.rng, beta, _STEPS_PER_STAGE, move_weights)

    def evaluate_optimum(self) -> Optimum[Arches]:
        arch = Arches(*self.sampler.get_rows())
        penalty = OCCAM_PENALTY * arch.effective_dimension
        return Optimum(self.sampler.get_log_likelihood_ratio() - penalty, arch)


def _create_schedule(apex: Apex) -> FloatArray:
    """The inverse temperatures that take the arch at `apex` from the initial SNR to its own."""
    stage_count = max(0, math.ceil(math.log(apex.snr / _INITIAL_SNR, _SNR_FACTOR)))
    return _SNR_FACTOR ** (2.0 * np.arange(-stage_count, 1))


def _is_during(wavelets: FloatArray, arch: Arches) -> BoolArray:
    center, half_duration = arch.tracks[0, :2]
    return np.abs(wavelets[:, 0] - center) < half_duration


def _concatenate(arches: list[Arches]) -> Arches:
    """Single `arches` as one detector's parameters."""
    terms = [arch.terms + np.array([index, 0, 0, 0, 0]) for index, arch in enumerate(arches)]
    tracks = [arch.tracks for arch in arches]
    return Arches(np.vstack([NO_ARCHES.tracks, *tracks]), np.vstack([NO_ARCHES.terms, *terms]))
