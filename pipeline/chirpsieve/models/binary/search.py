"""A template search for the binary that neither a glitch nor the signal's own wavelets mislead.

The first stage filters a random bank against each detector's residual candidates, under several
ranking statistics. At the candidates' full penalty a glitch cannot attract a template, but a loud
signal that the templates fit imperfectly stays in its wavelets. At a reduced penalty the reverse
holds. So each statistic only nominates a template. The second stage fits each nominee together with
the wavelets, which may also fit its mismatch, and that score decides.

A very loud inspiral takes dozens of wavelets, which no template of a sparse bank can replace. So
one more statistic filters the data themselves, and ranks by the second loudest detector.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter1d

from chirpsieve.config.models import TIME_WINDOW
from chirpsieve.models.binary.matched_filter import MatchedFilter
from chirpsieve.models.binary.search_data import OVERSAMPLING, SearchData
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import CHIRP_MASS, LAMBDA_1, LAMBDA_2, SPIN_1, SPIN_2, TIME
from chirpsieve.models.wavelets.elimination import WaveletBasis
from chirpsieve.models.wavelets.prior import NO_WAVELETS
from chirpsieve.waveforms.detectors import get_positions
from chirpsieve_kernels.arrays import FloatArray, IntArray

_MIN_TEMPLATES, _MAX_TEMPLATES = 250, 20_000
_REFINEMENT_COUNT, _PARENT_COUNT, _CHILDREN_PER_PARENT = 4, 16, 6
_TIDES = [LAMBDA_1, LAMBDA_2]
# At this fraction of the penalty, a template may replace wavelets if it fits that fraction of them.
_REDUCED_PENALTY = 0.5
# In ln L, for a time well outside the centre of a wide window. It favours the time that was given.
_OFF_CENTER_PENALTY = 3.0
# In the second loudest detector, a template of the data themselves needs this SNR, and this
# fraction of the wavelets' power. A glitch that crosses an inspiral's track gives it far less.
_MIN_LOUD_SNR, _MIN_LOUD_FRACTION = 8.0, 0.3
# In solar masses. Heavier templates fit a glitch that well, so they need a second detector.
_MAX_SINGLE_DETECTOR_CHIRP_MASS = 20.0


@dataclass(frozen=True)
class Trigger:
    """A template at its best time.

    Attributes:
        source: Only the intrinsic parameters and the time are meaningful.
        glitches: For each detector, the wavelets that do not hold the template's signal.
        significance: The change in ln L less the Occam penalty, above that expected in noise.
        squared_snrs: By detector.
    """

    source: FloatArray
    glitches: list[FloatArray]
    significance: float
    squared_snrs: FloatArray

    @property
    def squared_snr(self) -> float:
        """In the network."""
        return float(self.squared_snrs.sum())

    @property
    def coincident_snr(self) -> float:
        """The second highest SNR of a detector, which a glitch cannot raise; or the only one."""
        return float(_get_second_largest(self.squared_snrs) ** 0.5)


@dataclass(frozen=True)
class _FilteredTemplate:
    """A template's `source`, and its highest `scores` and their `time_indices` by statistic."""

    source: FloatArray
    scores: FloatArray
    time_indices: IntArray


class TemplateSearch:
    """A random template bank over `space`, under `weights`, with each detector's `bases`."""

    def __init__(self, space: BinarySpace, weights: FloatArray, bases: list[WaveletBasis]) -> None:
        self._space, segment = space, space.segment
        self._filter = MatchedFilter(space, weights)
        self._data = [SearchData(self._filter, segment, *item) for item in enumerate(bases)]
        self._times = self._filter.get_times()
        is_off_center = np.abs(self._times - space.merger_offset) > 1.5 * TIME_WINDOW
        self._time_penalties = _OFF_CENTER_PENALTY * is_off_center
        positions = get_positions(segment.detectors)
        travel_time = np.linalg.norm(positions[:, None] - positions, axis=2).max()
        self._coincidence_lags = int(np.ceil(travel_time / 2 / self._filter.time_step))
        self._statistics = _list_statistics([len(basis.optional) > 0 for basis in bases])
        self._may_be_loud = (
            _get_second_largest([x.wavelet_power for x in self._data]) > _MIN_LOUD_SNR**2
        )
        self._mass_resolution = self._filter.compute_mass_resolution()
        low, high = space.lower_bounds[CHIRP_MASS], space.upper_bounds[CHIRP_MASS]
        self._mass_cell_count = (low ** (-5 / 3) - high ** (-5 / 3)) / self._mass_resolution

    def find_triggers(self, rng: Generator) -> list[Trigger]:
        """The nominees among templates drawn from `rng`, the most significant first."""
        count = int(np.clip(_MIN_TEMPLATES + 4 * self._mass_cell_count, 0, _MAX_TEMPLATES))
        bank = [
            self._filter_template(self._draw_template(rng, uniform_in_phase=i >= _MIN_TEMPLATES))
            for i in range(count)
        ]
        parents_per_statistic = min(6, max(2, _PARENT_COUNT // bank[0].scores.size))
        for step_size in 0.5 ** np.arange(_REFINEMENT_COUNT):
            rankings = np.argsort([-template.scores for template in bank], axis=0)
            bank += [
                self._filter_template(self._perturb_template(bank[parent].source, step_size, rng))
                for parent in np.unique(rankings[:parents_per_statistic])
                for _ in range(_CHILDREN_PER_PARENT)
            ]
        best = np.argmax([template.scores for template in bank], axis=0)
        nominees = [(i, int(bank[i].time_indices[statistic])) for statistic, i in enumerate(best)]
        triggers = []
        if self._may_be_loud:
            i, index = nominees.pop()
            triggers += self._fit_loud_template(bank[i].source, index)
        triggers += [self._fit_template(bank[i].source, index) for i, index in sorted({*nominees})]
        return sorted(triggers, key=lambda trigger: -trigger.significance)

    def _estimate_noise_score(self) -> float:
        """The approximate best score of any template and time in Gaussian noise, in ln L."""
        time_count = np.exp(-self._time_penalties).sum() / 3
        log_trials = np.log((10 + 10 * self._mass_cell_count) * time_count)
        coincidence = np.log(log_trials * (self._coincidence_lags + 0.5))
        return float(log_trials + (len(self._data) - 1) * coincidence)

    def _draw_template(self, rng: Generator, uniform_in_phase: bool) -> FloatArray:
        space = self._space
        source, exponent = space.draw_uniform(rng), -5 / 3 if uniform_in_phase else -0.5
        ends = np.array([space.lower_bounds[CHIRP_MASS], space.upper_bounds[CHIRP_MASS]])
        source[CHIRP_MASS] = rng.uniform(*np.sort(ends**exponent)) ** (1 / exponent)
        spins = [SPIN_1, SPIN_2]
        source[spins] = space.upper_bounds[spins] * rng.uniform(-1, 1) * rng.uniform()
        # Small and fixed. Below the search's highest frequency, large tides can fit as well as the
        # true ones, and annealing finds large ones more easily than it leaves them.
        source[_TIDES] = 0.05 * space.upper_bounds[_TIDES]
        return source

    def _perturb_template(self, parent: FloatArray, step_size: float, rng: Generator) -> FloatArray:
        space = self._space
        source = parent + 0.1 * step_size * space.widths * rng.standard_normal(parent.size)
        sigma = min(0.1, 2 * self._mass_resolution * parent[CHIRP_MASS] ** (5 / 3))
        source[CHIRP_MASS] = parent[CHIRP_MASS] * np.exp(sigma * step_size * rng.standard_normal())
        source[_TIDES] = parent[_TIDES]
        margin = 1e-3 * space.widths
        return np.clip(source, space.lower_bounds + margin, space.upper_bounds - margin)

    def _filter_template(self, source: FloatArray) -> _FilteredTemplate:
        # By detector and penalty factor, and then by time.
        scores, raw_scores = [], []
        for data, template in zip(self._data, self._filter.compute_templates(source), strict=True):
            gains, penalties = data.compute_squared_snrs(template) / 2, data.penalties[:, None]
            scores += [(gains[:-1] - x * penalties).max(axis=0) for x in (1, _REDUCED_PENALTY)]
            raw_scores.append(gains[-1])
        coincident = maximum_filter1d(scores + raw_scores, 2 * self._coincidence_lags + 1, axis=1)
        totals = self._statistics @ coincident[: len(scores)]
        if self._may_be_loud:
            totals = np.vstack([totals, _get_second_largest(coincident[len(scores) :])])
        totals -= self._time_penalties
        peaks = totals.max(axis=1)
        # The middle of the plateau that the coincidence window leaves.
        at_peak = totals == peaks[:, None]
        indices = np.rint(at_peak @ np.arange(self._times.size) / at_peak.sum(axis=1))
        return _FilteredTemplate(source, peaks, indices.astype(int))

    def _fit_loud_template(self, source: FloatArray, time_index: int) -> list[Trigger]:
        """A trigger with no wavelets subtracted, if the template explains enough of their power."""
        lags = self._coincidence_lags + 1
        window = slice(max(0, time_index - lags), time_index + lags + 1)
        pairs = zip(self._data, self._filter.compute_templates(source), strict=True)
        powers = np.array([data.compute_squared_snrs(x)[-1, window].max() for data, x in pairs])
        index = np.argsort(powers)[-2:][0]
        needed = max(_MIN_LOUD_SNR**2, _MIN_LOUD_FRACTION * self._data[index].wavelet_power)
        may_be_glitch = powers.size == 1 and source[CHIRP_MASS] > _MAX_SINGLE_DETECTOR_CHIRP_MASS
        if powers[index] < needed or may_be_glitch:
            return []
        source = source.copy()
        source[TIME] = self._times[time_index]
        # Logarithmic, so that it outranks a joint fit only where that has failed.
        significance = 10 * float(np.log(powers[index] / _MIN_LOUD_SNR**2))
        return [Trigger(source, [NO_WAVELETS] * powers.size, significance, powers.astype(float))]

    def _fit_template(self, source: FloatArray, time_index: int) -> Trigger:
        first, last = time_index - self._coincidence_lags, time_index + self._coincidence_lags
        window = slice(max(0, OVERSAMPLING * (first - 1)), OVERSAMPLING * (last + 1))
        pairs = zip(self._data, self._filter.compute_templates(source), strict=True)
        fits = [data.fit_template(template, window) for data, template in pairs]
        score = sum(fit.score for fit in fits) - self._time_penalties[time_index]
        source = source.copy()
        source[TIME] = self._times[time_index]
        return Trigger(
            source,
            [fit.glitch for fit in fits],
            float(score - self._estimate_noise_score()),
            np.array([fit.squared_snr for fit in fits]),
        )


def _get_second_largest(values: ArrayLike) -> FloatArray:
    """Along the first axis of `values`, or the only entry."""
    return np.sort(values, axis=0)[-2:][0]


def _list_statistics(has_wavelets: list[bool]) -> FloatArray:
    """Each ranking statistic's weights, by detector and penalty factor (full, reduced).

    One has the full penalty everywhere, and one the reduced. Each detector that `has_wavelets` is
    also left out of both, in case a glitch there attracts the templates.
    """
    count = len(has_wavelets)
    included = [np.ones(count)]
    if count > 1:
        included += list(1 - np.eye(count)[has_wavelets])
    factors = np.eye(2)[: 1 + any(has_wavelets)]
    return np.array([np.outer(mask, factor).ravel() for mask in included for factor in factors])
