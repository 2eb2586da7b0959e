"""Short, seeded runs of the situations in which a signal could be subtracted."""

import numpy as np
import pytest

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from products.helpers import (
    ParsedPage,
    read_cleaned_channels,
    read_summary,
    run_command,
    run_config,
    write_strain,
)
from support import ALIGNED_PRIOR, TRIGGER, create_small_event, read_samples

MERGER = {"mass_1": 40, "mass_2": 30, "theta_jn": 0.5, "ra": 1.0, "dec": 0.5, "network_snr": 20}
ASYMMETRIC = {
    "mass_1": 90,
    "mass_2": 18,
    "a_1": 0.8,
    "tilt_1": 1.4,
    "theta_jn": 1.1,
    "network_snr": 35,
}
SEGMENT = {"duration": 4, "sample_rate": 512}


def run_event(directory, max_sweeps=32, **sections):
    sampler = {"ladders": 2, "temperatures": 1, "max_sweeps": max_sweeps}
    defaults = {"segment": SEGMENT, "simulation": {}, "sampler": sampler, "report": False}
    return run_config(directory, create_small_event(**defaults | sections))


def get_subtracted_snrs(run):
    return [entry["subtracted_snr"] for entry in read_summary(run)["glitch"].values()]


def list_flag_kinds(run):
    return [flag["kind"] for flag in read_summary(run)["flags"]]


@pytest.fixture(scope="module")
def earlier_merger(tmp_path_factory):
    """The detectors' config for strain files with a merger 1.2 s before the trigger."""
    directory = tmp_path_factory.mktemp("strain")
    injection = MERGER | {"geocent_time": TRIGGER - 1.2}
    tree = create_small_event(segment=SEGMENT, injection=injection, simulation={})
    strains = InputReader(directory).prepare_inputs(Config.model_validate(tree)).strains
    for name, strain in strains.items():
        path = directory / f"{name}.hdf5"
        write_strain(path, strain.values, strain.start, strain.rate, name)
    return {name: {"strain": str(directory / f"{name}.hdf5")} for name in strains}


@pytest.mark.parametrize(
    ("cbc", "changes"),
    [
        ({"approximant": "IMRPhenomXAS"}, {"network_snr": 150, "geocent_time": TRIGGER + 0.6}),
        ({}, ASYMMETRIC),
    ],
    ids=["loud and late", "asymmetric and precessing"],
)
def test_the_binary_fits_the_signal_and_nothing_is_subtracted(tmp_path, cbc, changes):
    injection = MERGER | changes
    run = run_event(tmp_path, 16, cbc=cbc, injection=injection)
    summary, samples = read_summary(run), read_samples(run)
    assert get_subtracted_snrs(run) == [0, 0]
    assert summary["network_snr"]["median"] == pytest.approx(injection["network_snr"], 0.05, 3)
    mass_1, mass_2 = injection["mass_1"], injection["mass_2"]
    chirp_mass = (mass_1 * mass_2) ** 0.6 / (mass_1 + mass_2) ** 0.2
    assert np.median(samples["chirp_mass"]) == pytest.approx(chirp_mass, rel=0.15)
    time = injection.get("geocent_time", TRIGGER)
    assert np.median(samples["geocent_time"]) == pytest.approx(time, abs=0.05)


def test_a_second_merger_goes_to_the_signal_model(tmp_path, earlier_merger):
    injection = MERGER | {"mass_1": 50, "mass_2": 45, "network_snr": 25}
    run = run_event(
        tmp_path, max_sweeps=260, detectors=earlier_merger, injection=injection, report=True
    )
    summary = read_summary(run)
    (revision,) = summary["revisions"]
    assert revision["settings"] == {"models": ["cbc", "glitch", "noise", "signal"]}
    assert revision["reason"] in ParsedPage(run / "report.html").text
    assert summary["signal"]["snr"]["median"] == pytest.approx(20, abs=4)
    assert get_subtracted_snrs(run) == [0, 0]
    assert "coherent_power" in list_flag_kinds(run)


def test_wavelets_alone_leave_a_merger_and_remove_a_glitch(tmp_path, earlier_merger):
    glitch = {"detector": "L1", "offset": 0.5, "frequency": 70, "q": 4, "snr": 25}
    run = run_event(
        tmp_path,
        models=["glitch", "noise"],
        detectors=earlier_merger,
        injection=None,
        simulation={"glitches": [glitch]},
    )
    (span,) = read_summary(run)["protected_spans"]
    assert span["start"] < TRIGGER - 1.2 < span["end"]
    assert "coherent_power" in list_flag_kinds(run)
    assert get_subtracted_snrs(run) == pytest.approx([0, 25], abs=3)
    assert "coherent between detectors" in run_command("clean", run, "--draws", 1)
    for directory in (run / "clean", *run.glob("clean/draw*")):
        _, subtracted, _ = read_cleaned_channels(directory, "L1")
        is_merger = np.abs(subtracted.times.value - (TRIGGER - 1.2)) < 0.2
        assert np.abs(subtracted.value[is_merger]).max() < 0.02 * np.abs(subtracted.value).max()


def test_two_unrelated_glitches_that_coincide_are_removed(tmp_path):
    glitches = [
        {"detector": "H1", "offset": -0.5, "frequency": 130, "q": 9, "snr": 20},
        {"detector": "L1", "offset": -0.497, "frequency": 80, "q": 3, "snr": 30},
    ]
    run = run_event(tmp_path, 128, injection=MERGER, simulation={"glitches": glitches})
    assert get_subtracted_snrs(run) == pytest.approx([20, 30], abs=4)
    assert "coherent_power" not in list_flag_kinds(run)


@pytest.mark.parametrize("snr", [30, 0], ids=["glitch only", "quiet"])
def test_without_a_signal_only_a_glitch_is_subtracted(tmp_path, snr):
    glitches = [{"detector": "L1", "frequency": 50, "q": 2.5, "snr": snr}] if snr else []
    cbc = ALIGNED_PRIOR | {"chirp_mass": [20, 150], "luminosity_distance": [100, 20_000]}
    run = run_event(tmp_path, cbc=cbc, injection=None, simulation={"glitches": glitches})
    assert get_subtracted_snrs(run) == pytest.approx([0, snr], abs=3)
