"""Backward elimination of wavelets whose shapes are fixed, alone or beside a template.

With t0, f0 and Q fixed, a wavelet is linear in its two quadratures. So is a template with a free
amplitude and phase. Least squares then says which wavelets the template makes redundant.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.models.wavelets.prior import OCCAM_PENALTY
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve_kernels.arrays import BoolArray, ComplexArray, FloatArray, IntArray

# In seconds. Wavelets whose envelopes come closer than this are one transient.
_CLUSTER_GAP = 0.05


class TemplateOverlaps(NamedTuple):
    """A unit-norm template's complex inner products with the `data` and with each of `basis`."""

    data: complex
    basis: ComplexArray


@dataclass(frozen=True)
class LinearFit:
    """A least-squares fit.

    Attributes:
        indices: Of the optional wavelets that it retains.
        wavelets: Their rows, with the fitted amplitudes and phases.
        template_snr: The fitted template's SNR, or 0 if there is no template.
        score: The ln L ratio, less the Occam penalty of the wavelets.
    """

    indices: IntArray
    wavelets: FloatArray
    template_snr: float
    score: float


class WaveletBasis:
    """Refits some of one detector's wavelets.

    Args:
        segment: Gives the bins.
        strain: The data (1/Hz) that `wavelets` fit, by bin.
        weights: The inner product's, by bin.
        wavelets: A fit of `strain`.
        is_optional: Which of them are refitted. The others stay subtracted.

    Attributes:
        target: `strain` less the wavelets that are not optional.
        squared_snr: That of all `wavelets` together.
        vectors: The two quadratures of each optional wavelet at unit amplitude, by bin.
    """

    def __init__(
        self,
        segment: Segment,
        strain: ComplexArray,
        weights: FloatArray,
        wavelets: FloatArray,
        is_optional: BoolArray,
    ) -> None:
        self.fixed, self.optional = wavelets[~is_optional], wavelets[is_optional]
        self.target = strain - compute_wavelet_strain(self.fixed, segment)
        self.squared_snr = float(weights @ np.abs(compute_wavelet_strain(wavelets, segment)) ** 2)
        units = [[*row[:3], 1, phase] for row in self.optional for phase in (0, np.pi / 2)]
        vectors = [compute_wavelet_strain(np.array([unit]), segment) for unit in units]
        self.vectors = np.array(vectors).reshape(-1, segment.bin_count)
        self._gram = ((self.vectors * weights) @ self.vectors.conj().T).real
        self._projections = (self.vectors.conj() @ (weights * self.target)).real

    def fit_subset(self, indices: IntArray, template: TemplateOverlaps | None = None) -> LinearFit:
        """The fit of the optional wavelets at `indices`, and of any `template`."""
        return next(self._eliminate(indices, template))

    def iterate_fits(self, template: TemplateOverlaps | None = None) -> Iterator[LinearFit]:
        """Fits beside any `template`, from all optional wavelets to none.

        Each lacks the least significant wavelet of the one before.
        """
        return self._eliminate(np.arange(len(self.optional)), template)

    def select_fit(self, template: TemplateOverlaps | None = None) -> LinearFit:
        """The fit of `iterate_fits` beside `template` that has the highest score."""
        return max(self.iterate_fits(template), key=lambda fit: fit.score)

    def _eliminate(
        self, indices: IntArray, template: TemplateOverlaps | None
    ) -> Iterator[LinearFit]:
        gram, projections, size = self._gram, self._projections, self._projections.size
        if template:
            # The template's quadratures are the last two columns.
            cross = np.column_stack([template.basis.real, template.basis.imag])
            gram = np.block([[gram, cross], [cross.T, np.eye(2)]])
            projections = np.append(projections, [template.data.real, template.data.imag])
        gram = gram + 1e-6 * np.diag(np.diag(gram))
        while True:
            count = indices.size
            columns = np.r_[(2 * indices[:, None] + [0, 1]).ravel(), size : projections.size]
            covariance = np.linalg.inv(gram[np.ix_(columns, columns)])
            solution = covariance @ projections[columns]
            quadratures = solution[: 2 * count].reshape(-1, 2)
            cosines, sines = quadratures.T
            polar = np.column_stack([np.hypot(cosines, sines), np.arctan2(sines, cosines)])
            yield LinearFit(
                indices,
                np.hstack([self.optional[indices, :3], polar]),
                float(np.linalg.norm(solution[2 * count :])),
                float(solution @ projections[columns]) / 2 - OCCAM_PENALTY * count,
            )
            if not count:
                return
            pairs = 2 * np.arange(count)[:, None] + [0, 1]
            blocks = covariance[pairs[:, :, None], pairs[:, None]]
            whitened = np.linalg.solve(blocks, quadratures[..., None])[..., 0]
            indices = np.delete(indices, np.argmin(np.vecdot(quadratures, whitened)))


def compute_time_spans(wavelets: FloatArray) -> FloatArray:
    """A row (start, end) for each of `wavelets`, in seconds: 1.5 decay times either side of t0."""
    decay_times = wavelets[:, 2] / (2 * np.pi * wavelets[:, 1])
    return wavelets[:, :1] + np.outer(decay_times, [-1.5, 1.5])


def find_clusters(wavelets: FloatArray) -> list[IntArray]:
    """The indices of each group of `wavelets` that overlap in time, in time order."""
    spans = compute_time_spans(wavelets)
    order = np.argsort(spans[:, 0])
    gaps = spans[order[1:], 0] - np.maximum.accumulate(spans[order, 1])[:-1]
    return np.split(order, np.flatnonzero(gaps > _CLUSTER_GAP) + 1) if order.size else []
