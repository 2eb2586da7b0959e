"""One detector's data for the template search, beside the wavelets of the first fit.

Those wavelets hold both the glitch and the signal, and nothing says which holds which. So the
detector offers several residual candidates, with fewer and fewer wavelets subtracted, and each is
penalised for the fit that it gives up.
"""

from dataclasses import dataclass

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.models.binary.matched_filter import MatchedFilter
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.setup import Setup
from chirpsieve.models.wavelets.elimination import TemplateOverlaps, WaveletBasis, find_clusters
from chirpsieve.models.wavelets.prior import NO_WAVELETS
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# Wavelets up to this many seconds before and after a merger may hold its signal.
_SIGNAL_TIME_RANGE = (-0.9, 0.1)
# The candidates have this many of those wavelets pruned, and all of them.
_PRUNED_COUNTS = (0, 1, 2, 4, 7)
# Further candidates each lack one of this many of the loudest clusters of wavelets.
_MAX_CLUSTER_CANDIDATES = 3
# A wavelet holds a glitch if it keeps this fraction of its amplitude beside the template.
_MIN_GLITCH_FRACTION = 0.5
OVERSAMPLING = 4


@dataclass(frozen=True)
class DetectorFit:
    """A template and wavelets, fitted together.

    Attributes:
        score: ln L less the Occam penalty, relative to wavelets alone.
        squared_snr: The template's.
        glitch: The wavelets that hold something other than the template's signal.
    """

    score: float
    squared_snr: float
    glitch: FloatArray


def create_bases(
    segment: Segment, setup: Setup, time_range: tuple[float, float]
) -> list[WaveletBasis]:
    """Each detector's first fit in `setup`, for a merger in `time_range` (s from segment start).

    The wavelets that may hold such a signal are the optional ones.
    """
    glitch, bases = setup.initial_parameters.get(GlitchModel.name), []
    start, end = np.add(time_range, _SIGNAL_TIME_RANGE)
    weights = segment.compute_weights(setup.reference_psd)
    for name, strain, row in zip(segment.detectors, segment.strain, weights, strict=True):
        wavelets = glitch.wavelets[name] if glitch else NO_WAVELETS
        is_near = (wavelets[:, 0] > start) & (wavelets[:, 0] < end)
        bases.append(WaveletBasis(segment, strain, row, wavelets, is_near))
    return bases


class SearchData:
    """The data in `basis` of the detector of `segment` with `index`, for `matched_filter`.

    Attributes:
        penalties: For each residual candidate, the score that it gives up.
        wavelet_power: The squared SNR of all wavelets of the first fit.
    """

    def __init__(
        self, matched_filter: MatchedFilter, segment: Segment, index: int, basis: WaveletBasis
    ) -> None:
        self._filter, self._basis = matched_filter, basis
        pruned = list(basis.iterate_fits())
        self._baseline = max(fit.score for fit in pruned)
        fits = [pruned[count] for count in _PRUNED_COUNTS if count < len(pruned) - 1] + pruned[-1:]
        if len(clusters := find_clusters(basis.optional)) > 1:
            others = [basis.fit_subset(np.setdiff1d(pruned[0].indices, x)) for x in clusters]
            fits += sorted(others, key=lambda fit: fit.score)[:_MAX_CLUSTER_CANDIDATES]
        self.penalties = self._baseline - np.array([fit.score for fit in fits])
        residuals = [basis.target - compute_wavelet_strain(fit.wavelets, segment) for fit in fits]
        residuals.append(segment.strain[index])
        self.wavelet_power = basis.squared_snr
        # Single precision is enough for the first stage, which takes nearly all of the time.
        prepared = matched_filter.prepare_data(index, np.array(residuals))
        self._residuals = prepared.astype(np.complex64)
        self._vectors = matched_filter.prepare_data(index, np.vstack([basis.target, basis.vectors]))

    def compute_squared_snrs(self, template: ComplexArray) -> FloatArray:
        """Of `template` by time: in each residual candidate, and last in the data themselves."""
        series = self._filter.filter_data(self._residuals, template.astype(np.complex64))
        return series.real**2 + series.imag**2

    def fit_template(self, template: ComplexArray, window: slice) -> DetectorFit:
        """Fit `template` with the wavelets, at the best of the oversampled times in `window`."""
        basis, filter_data = self._basis, self._filter.filter_data
        candidates = filter_data(self._residuals, template, OVERSAMPLING)[:-1]
        peaks = np.abs(candidates[:, window]).argmax(axis=1)
        series = filter_data(self._vectors, template, OVERSAMPLING)[:, window]
        overlaps = [TemplateOverlaps(series[0, i], series[1:, i]) for i in np.unique(peaks)]
        fit, best = max(((basis.select_fit(x), x) for x in overlaps), key=lambda x: x[0].score)
        # The other survivors fit the template's mismatch, which a better template will remove.
        is_glitch = fit.wavelets[:, 3] > _MIN_GLITCH_FRACTION * basis.optional[fit.indices, 3]
        glitch = basis.fit_subset(fit.indices[is_glitch], best).wavelets
        return DetectorFit(
            fit.score - self._baseline, fit.template_snr**2, np.vstack([basis.fixed, glitch])
        )
