import numpy as np

from chirpsieve.config.models import NoiseConfig
from chirpsieve.models.noise.fitter import fit_spectrum
from chirpsieve.models.noise.sampler import SpectrumSampler
from chirpsieve.models.noise.spectrum import DetectorSpectrum, create_knot_grid
from chirpsieve.models.noise.state import SpectrumPrior


def test_a_very_long_segment_starts_with_the_narrow_bumps_that_its_baseline_lacks():
    f, rng = np.arange(20 * 256, 1000 * 256) / 256, np.random.default_rng(0)
    bumps = {330: 0.2, 530: -0.16, 830: 0.13}
    truth = sum(x * np.exp(-(((f / center - 1) / 0.025) ** 2)) for center, x in bumps.items())
    periodogram = np.exp(truth) * rng.exponential(size=f.size)
    grid = create_knot_grid(f[0], f[-1])
    knot_table = np.array([grid, 0 * grid, np.full(grid.size, 0.08)])
    prior = SpectrumPrior(knot_table, 1e-3, np.zeros((3, f.size)))
    sampler = SpectrumSampler(DetectorSpectrum(NoiseConfig(), prior, f, f > 0, 0.4), periodogram)
    fit = fit_spectrum(sampler, periodogram, 1, rng)
    fit = fit_spectrum(sampler, periodogram, 1, rng, fit.state)
    for center, height in bumps.items():
        assert np.interp(center, f, np.log(fit.continuum)) / height > 0.5
    assert len(fit.state.knots) < 30
