"""The least-squares elimination of wavelets, and the test for power that is coherent."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chirpsieve.models.wavelets.coherence import find_coherent_transients
from chirpsieve.models.wavelets.elimination import TemplateOverlaps, WaveletBasis, find_clusters
from chirpsieve.models.wavelets.prior import NO_WAVELETS, OCCAM_PENALTY
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from support import compute_psd_with_lines, create_empty_segment, draw_gaussian_noise

SEGMENT = create_empty_segment()
WEIGHTS = SEGMENT.compute_weights(compute_psd_with_lines(SEGMENT))


def compute_snr(strain):
    return np.sqrt(WEIGHTS[0] @ np.abs(strain) ** 2)


def create_wavelet(time, frequency, q, snr, phase=0.3):
    rows = np.array([[time, frequency, q, 1, phase]], dtype=float)
    rows[:, 3] = snr / compute_snr(compute_wavelet_strain(rows, SEGMENT))
    return rows


def find_transients(contents, fits=None, seed=0):
    strain = draw_gaussian_noise(np.random.default_rng(seed), WEIGHTS)
    strain += [compute_wavelet_strain(rows, SEGMENT) for rows in contents]
    return find_coherent_transients(SEGMENT, strain, WEIGHTS, fits or contents)


@given(st.integers(0, 1000))
def test_each_score_is_that_of_the_fitted_wavelets(seed):
    rng = np.random.default_rng(seed)
    wavelets = np.vstack(
        [create_wavelet(*rng.uniform([1.9, 40, 2, 3, 0], [2.1, 180, 12, 30, 6])) for _ in range(3)]
    )
    strain = compute_wavelet_strain(wavelets, SEGMENT) + draw_gaussian_noise(rng, WEIGHTS)[0]
    basis = WaveletBasis(SEGMENT, strain, WEIGHTS[0], wavelets, np.ones(3, dtype=bool))
    fits = list(basis.iterate_fits())
    assert [len(fit.wavelets) for fit in fits] == [3, 2, 1, 0]
    for fit in fits:
        residual = strain - compute_wavelet_strain(fit.wavelets, SEGMENT)
        ratio = (compute_snr(strain) ** 2 - compute_snr(residual) ** 2) / 2
        assert fit.score == pytest.approx(ratio - OCCAM_PENALTY * len(fit.wavelets), abs=0.05)


def test_a_template_replaces_the_wavelets_that_hold_it_and_no_other():
    signal = np.vstack([create_wavelet(2, 70, 6, 15), create_wavelet(2.02, 130, 4, 15)])
    wavelets = np.vstack([signal, create_wavelet(1.97, 100, 3, 20)])
    strain = compute_wavelet_strain(wavelets, SEGMENT)
    basis = WaveletBasis(SEGMENT, strain, WEIGHTS[0], wavelets, np.ones(3, dtype=bool))
    template = compute_wavelet_strain(signal, SEGMENT)
    weighted = WEIGHTS[0] * (1j * template).conj() / compute_snr(template)
    fit = basis.select_fit(TemplateOverlaps(weighted @ strain, basis.vectors @ weighted))
    assert fit.indices.tolist() == [2]
    assert fit.template_snr == pytest.approx(compute_snr(template), rel=1e-3)
    assert fit.wavelets[0, 3] == pytest.approx(wavelets[2, 3], rel=1e-3, abs=0)


def test_clusters_are_the_wavelets_that_overlap_in_time():
    wavelets = np.vstack([create_wavelet(time, 100, 10, 8) for time in (3, 1, 1.05)])
    assert [x.tolist() for x in find_clusters(wavelets)] == [[1, 2], [0]]
    assert find_clusters(NO_WAVELETS) == []


def test_one_waveform_in_two_detectors_is_coherent():
    (found,) = find_transients([create_wavelet(2, 90, 8, 14), create_wavelet(2.007, 90, 8, 9, 2)])
    assert found.start < 2 < found.end
    assert found.snr == pytest.approx(np.hypot(14, 9), abs=3)


def test_a_counterpart_without_a_wavelet_is_found():
    contents = [create_wavelet(2, 90, 8, 14), create_wavelet(2.007, 90, 8, 7, 2)]
    assert len(find_transients(contents, fits=[contents[0], NO_WAVELETS])) == 1


@pytest.mark.parametrize(
    "other",
    [
        NO_WAVELETS,
        create_wavelet(2.003, 140, 9, 25),
        create_wavelet(2.05, 90, 4, 25),
        create_wavelet(2.003, 90, 4, 250),
    ],
    ids=["nothing", "another shape", "beyond the light travel time", "ten times louder"],
)
def test_unrelated_glitches_are_not_coherent(other):
    for seed in range(10):
        assert find_transients([create_wavelet(2, 90, 4, 25), other], seed=seed) == []
