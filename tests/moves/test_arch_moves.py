import numpy as np
import pytest

from balance import assert_balanced, select_move, simulate_data
from chirpsieve.config.models import ArchesConfig
from chirpsieve.models.arches import prior as arch_prior
from chirpsieve.models.arches.fitter import ArchFitter
from chirpsieve.models.arches.moves import ARCH_MOVE_WEIGHTS
from chirpsieve.models.arches.prior import DetectorArchModel
from chirpsieve.models.arches.state import NO_ARCHES, Arches
from chirpsieve_kernels.arches.proposals import BirthSites
from chirpsieve_kernels.arches.sampler import MOVE_NAMES, ArchSampler
from priors import draw_arches
from support import create_config, create_empty_segment, draw_gaussian_noise

# Small enough that arches overlap, and that some fundamentals have no harmonic in the band.
SEGMENT = create_empty_segment(["H1"], duration=1.0, band=(12, 60), notch=(27, 29))
ASD = 3.0
PSD = np.full(SEGMENT.frequency_mask.shape, ASD**2)
WEIGHTS = SEGMENT.compute_weights(PSD)[0] * (0.1 + 0.15 * np.sin(SEGMENT.frequencies / 5) ** 2)
MAX_ARCHES, MIN_SNR = 2, 4.0
# Keeps the arches inside the segment.
PRIOR_OVERRIDES = {
    "TIME_MARGIN": 0.0,
    "HALF_DURATION_RANGE": (0.5, 1.5),
    "FUNDAMENTAL_RANGE": (6.0, 70.0),
}
# Priors that make the test more sensitive to an error in these moves.
PRIOR_OVERRIDES_BY_MOVE = {
    "retune": {"EXTRA_MODULATION_PROBABILITY": 0.8},
    "wobbles": {"EXTRA_MODULATION_PROBABILITY": 0.5},
}
STEP_COUNTS = {"bend": 30, "jump": 60, "terms": 60, "renumber": 120, "terms_and_bend": 40}


def override_prior(monkeypatch, overrides):
    for name, value in (PRIOR_OVERRIDES | overrides).items():
        monkeypatch.setattr(arch_prior, name, value)


def compute_statistics(model, arches, data):
    misfit = WEIGHTS @ np.abs(data - model.compute_strain(arches)) ** 2
    tracks, terms = arches
    time, half_duration, modulation_frequency, spectral_index, fundamental = tracks.T[:5]
    arch_index, harmonic, order, amplitude, _ = terms.T
    coefficients = tracks[:, 5:] / fundamental[:, None] / arch_prior.COEFFICIENT_SIGMAS[1:]
    values = {
        "time": time,
        "half-duration": np.log(half_duration),
        "modulation frequency": modulation_frequency,
        "spectral index": spectral_index,
        "fundamental": np.log(fundamental),
        "Fourier modes": np.sum(coefficients[:, :11] != 0, axis=1),
        "modulation modes": np.sum(coefficients[:, 11:] != 0, axis=1),
        "second Fourier coefficient": coefficients[:, 0],
        "coefficient magnitude": np.abs(coefficients[coefficients != 0]),
        "harmonic": harmonic,
        "order": order,
        "SNR": np.log(amplitude * np.sqrt(half_duration[arch_index.astype(int)])),
    }
    totals = {"count": len(tracks), "terms": len(terms), "misfit": misfit}
    return totals | {name: x.sum() / (x.size or 1) for name, x in values.items()}


def create_trial(move, beta, step_count, sites=NO_ARCHES.tracks):
    model = DetectorArchModel(ArchesConfig(max_arches=MAX_ARCHES), SEGMENT, 0, PSD, MIN_SNR)
    sampler = ArchSampler(model.grid, model.prior, BirthSites(sites))

    def run_trial(rng):
        before = draw_arches(rng, model, ASD, MAX_ARCHES, MIN_SNR)
        while move != "jump" and not len(before.tracks):  # only a birth can change an empty state
            before = draw_arches(rng, model, ASD, MAX_ARCHES, MIN_SNR)
        data = simulate_data(rng, model.compute_strain(before), WEIGHTS, beta)
        sampler.load_state(*before, data, WEIGHTS)
        sampler.run(rng, beta, step_count, select_move(move, MOVE_NAMES))
        after = Arches(*sampler.get_rows())
        return compute_statistics(model, before, data), compute_statistics(model, after, data)

    return run_trial


@pytest.mark.parametrize("beta", [0, 0.6], ids=["prior", "posterior"])
@pytest.mark.parametrize("move", MOVE_NAMES)
def test_move_preserves_its_target(move, beta, monkeypatch):
    override_prior(monkeypatch, PRIOR_OVERRIDES_BY_MOVE.get(move, {}))
    assert_balanced(create_trial(move, beta, STEP_COUNTS.get(move, 12)), 600)


@pytest.mark.parametrize("beta", [0, 0.6], ids=["prior", "posterior"])
def test_births_near_sites_preserve_their_target(beta, monkeypatch):
    # Narrow enough that the sites cover much of the prior, as they would a posterior.
    narrow_prior = {
        "TIME_MARGIN": -0.492,
        "HALF_DURATION_RANGE": (0.685, 0.715),
        "HARMONIC_PROBABILITIES": (0.3,) * 8,
        "EXTRA_TERM_PROBABILITY": 0.1,
        "EXTRA_MODE_PROBABILITY": 0.1,
        "EXTRA_MODULATION_PROBABILITY": 0.1,
    }
    override_prior(monkeypatch, narrow_prior)
    sites = np.array([[0.5, 0.7, 0, 0.7, f, *[0] * 19] for f in np.arange(11, 59, 0.25)])
    assert_balanced(create_trial("jump", beta, 40, sites), 1000)


def test_faint_arch_is_recovered_from_its_birth_site():
    rng, segment = np.random.default_rng(1), create_empty_segment(["H1"], 4.0, band=(16, 100))
    psd = np.ones(segment.frequency_mask.shape)
    weights = segment.compute_weights(psd)[0]
    fitter = ArchFitter(create_config(segment, models=["glitch", "arches"]), segment, 0, psd)
    truth = Arches(np.array([[1.8, 1.4, 3, 0.5, 15, *[0] * 19]]), np.array([[0, 2, 0, 1.0, 0]]))
    signal = fitter.model.compute_strain(truth)
    signal *= 15 / np.sqrt(weights @ np.abs(signal) ** 2)
    data = signal + draw_gaussian_noise(rng, weights)
    model = DetectorArchModel(ArchesConfig(), segment, 0, psd)
    sampler = ArchSampler(model.grid, model.prior, BirthSites(fitter.find_birth_sites(data, rng)))
    sampler.load_state(*NO_ARCHES, data, weights)
    draws = []
    for step_count in [1000] + [100] * 20:
        sampler.run(rng, 1.0, step_count, list(ARCH_MOVE_WEIGHTS.values()))
        draws.append(Arches(*sampler.get_rows()))
    assert {len(draw.tracks) for draw in draws} == {1}
    mean_strain = np.mean([model.compute_strain(draw) for draw in draws], axis=0)
    # A track with a cycle slip gives a squared error above 60.
    assert weights @ np.abs(mean_strain - signal) ** 2 < 25
