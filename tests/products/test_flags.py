from types import SimpleNamespace

import numpy as np
import pytest

from chirpsieve.config.models import BinaryConfig
from chirpsieve.models.binary.prior_edges import find_prior_edge_flags
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.products.flags import find_flags
from products.helpers import ParsedPage, read_summary, run_command, run_config
from support import ALIGNED_PRIOR, create_config, create_empty_segment, create_small_event

RNG = np.random.default_rng(0)
NORMAL, UNIFORM = RNG.standard_normal(2000), RNG.random(2000)
HALF_NORMAL = np.abs(NORMAL)


def find_flagged_edges(spin_max=0.5, spin_prior="uniform", **overrides):
    segment = create_empty_segment()
    prior = BinaryConfig(
        approximant="IMRPhenomD_NRTidal",
        chirp_mass=(10, 80),
        mass_ratio=(0.125, 1),
        spin_max=spin_max,
        spin_prior=spin_prior,
        luminosity_distance=(10, 15000),
    )
    samples = {
        "chirp_mass": 30 + NORMAL,
        "mass_ratio": 0.6 + 0.1 * NORMAL,
        "luminosity_distance": 1000 + 200 * NORMAL,
        "geocent_time": segment.trigger_time + 0.01 * NORMAL,
        **dict.fromkeys(["spin_1z", "spin_2z"], 0.05 * NORMAL),
        **dict.fromkeys(["lambda_1", "lambda_2"], 2000 + 300 * NORMAL),
    }
    flags = find_prior_edge_flags(samples | overrides, BinarySpace(prior, segment))
    return [(flag.subject, flag.advice) for flag in flags]


@pytest.mark.parametrize(
    ("name", "values", "advice"),
    [
        ("chirp_mass", 10 + HALF_NORMAL, "lower the first value of cbc.chirp_mass"),
        ("chirp_mass", 80 - HALF_NORMAL, "raise the last value of cbc.chirp_mass"),
        ("mass_ratio", 0.125 + 0.1 * HALF_NORMAL, "lower the first value of cbc.mass_ratio"),
        ("spin_1z", 0.5 - 0.1 * HALF_NORMAL**2, "raise cbc.spin_max"),
        ("lambda_2", 5000 - 300 * HALF_NORMAL**2, "raise cbc.lambda_max"),
    ],
)
def test_posterior_truncated_by_a_configured_edge_is_flagged(name, values, advice):
    assert find_flagged_edges(**{name: values}) == [(name, advice)]


@pytest.mark.parametrize(
    "overrides",
    [
        {"mass_ratio": 1 - 0.1 * HALF_NORMAL},
        {"lambda_1": 300 * HALF_NORMAL},
        {"spin_1z": 0.99 - 0.1 * HALF_NORMAL**2, "spin_max": 0.99},
        {"spin_2z": UNIFORM - 0.5, "lambda_2": 5000 * UNIFORM},
        {"luminosity_distance": 400 * 20**UNIFORM},
    ],
    ids=["equal masses", "no tides", "extremal spin", "unconstrained", "broad but not truncated"],
)
def test_physical_edges_and_broad_posteriors_are_not_flagged(overrides):
    assert find_flagged_edges(**overrides) == []


def test_each_spin_is_compared_with_its_own_bound():
    spins = dict.fromkeys(["spin_1z", "spin_2z"], 0.3 - 0.05 * HALF_NORMAL**2)
    assert find_flagged_edges((0.8, 0.3), **spins) == [("spin_2z", "raise cbc.spin_max")]


def test_projected_spin_is_flagged_if_its_likelihood_peaks_at_the_edge():
    rng = np.random.default_rng(1)
    prior = rng.uniform(0, 0.5, 100_000) * rng.uniform(-1, 1, 100_000)
    posterior = prior[rng.uniform(size=prior.size) < np.exp(-(((prior + 0.5) / 0.15) ** 2) / 2)]
    flags = find_flagged_edges(spin_prior="projected", spin_1z=prior, spin_2z=posterior)
    assert flags == [("spin_2z", "raise cbc.spin_max")]


def test_well_configured_run_has_no_flags(joint_run):
    assert read_summary(joint_run)["flags"] == []


def test_each_flag_is_in_the_summary_the_log_and_the_report(tmp_path):
    glitches = [
        {"detector": "L1", "offset": 0.7, "frequency": 70, "q": 8, "snr": 100},
        {"detector": "L1", "offset": -0.4, "frequency": 150, "q": 8, "snr": 20},
    ]
    tree = create_small_event(
        models=["cbc", "glitch"],
        cbc=ALIGNED_PRIOR | {"chirp_mass": [20, 29]},
        glitch={"max_wavelets": 1},
        simulation={"glitches": glitches},
        sampler={"ladders": 2, "temperatures": 1, "max_sweeps": 150},
    )
    run = run_config(tmp_path, tree)
    summary, log, page = (
        read_summary(run),
        (run / "run.log").read_text(),
        ParsedPage(run / "report.html"),
    )
    advice = {(flag["kind"], flag["subject"]): flag["advice"] for flag in summary["flags"]}
    assert summary["revisions"] == [], "the user set all of these"
    assert "last value of cbc.chirp_mass" in advice["prior_edge", "chirp_mass"]
    assert "glitch.max_wavelets" in advice["wavelet_cap", "L1"]
    assert "segment.post_trigger" in advice["glitch_in_taper", "L1"]
    assert "glitch.max_wavelets" in advice["residual", "L1"]
    assert not summary["residual"]["L1"]["gaussian"]
    for flag in summary["flags"]:
        for text in (log, page.text):
            assert flag["message"] in text
            assert flag["advice"] in text
    assert "warning: L1's glitch has SNR" in run_command("clean", run)


@pytest.mark.parametrize(("cap", "is_flagged"), [(2, True), (3, False)])
def test_signal_and_arch_counts_are_flagged_at_their_caps(cap, is_flagged):
    config = create_config(
        create_empty_segment(),
        models=["signal", "glitch", "arches", "noise"],
        signal={"max_wavelets": cap},
        arches={"max_arches": cap},
    )
    result = SimpleNamespace(
        config=config.model_dump() | {"models": ["signal", "arches"]},
        segment=create_empty_segment(["H1"]),
        samples={"n_signal_wavelets": np.arange(3), "n_arches_H1": np.arange(3)},
        median_glitches={},
    )
    flags = find_flags(result, config, {"residual": {}, "protected_spans": []})
    expected = ["raise signal.max_wavelets", "raise arches.max_arches"]
    assert [flag.advice for flag in flags] == expected * is_flagged
