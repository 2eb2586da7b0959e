import logging

import h5py
import numpy as np
import pytest

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from chirpsieve.models.binary.defaults import get_max_duration, resolve_defaults
from chirpsieve.models.initializer import DefaultsContext
from chirpsieve.parallel.executor import run_serially
from chirpsieve.waveforms.approximant import TIDAL_APPROXIMANT
from support import TRIGGER

MINIMAL_CONFIG = {"trigger_time": TRIGGER, "detectors": {"H1": {"strain": "simulated"}}}
NETWORK = {"detectors": {name: {"strain": "simulated"} for name in ("H1", "L1")}}
GLITCH = {"detector": "L1", "offset": -0.05, "frequency": 80, "q": 3, "snr": 200}


def resolve_config(directory, **sections):
    config = Config.model_validate(MINIMAL_CONFIG | sections)
    reader = InputReader(directory, get_max_duration(config))
    return resolve_defaults(config, DefaultsContext(reader, run_serially, None))


@pytest.mark.parametrize(
    ("masses", "duration", "rate", "approximant"),
    [
        ([1.18, 1.22], 128, 4096, TIDAL_APPROXIMANT),
        ([5, 8], 32, 2048, "IMRPhenomXPHM"),
        ([40, 90], 4, 1024, "IMRPhenomXPHM"),
    ],
)
def test_settings_follow_a_given_range(tmp_path, masses, duration, rate, approximant):
    config = resolve_config(tmp_path, cbc={"chirp_mass": masses})
    assert (config.segment.duration, config.segment.sample_rate) == (duration, rate)
    assert config.cbc.approximant == approximant


def test_given_settings_are_kept(tmp_path):
    cbc = {"chirp_mass": (1.18, 1.22), "approximant": "TaylorF2", "spin_max": 0.99}
    config = resolve_config(tmp_path, cbc=cbc, segment={"duration": 8, "f_high": 3000})
    assert config.cbc.model_dump(include=set(cbc)) == cbc
    assert (config.segment.duration, config.segment.sample_rate) == (8, 8192)


def test_the_segment_stops_short_of_a_gap(tmp_path, caplog):
    start, rate = int(TRIGGER) - 200, 1024
    values = 1e-21 * np.random.default_rng(0).standard_normal(220 * rate)
    values[100 * rate : 110 * rate] = np.nan
    with h5py.File(tmp_path / "strain.hdf5", "w") as file:
        file.create_dataset("H1:STRAIN", data=values).attrs.update(x0=start, dx=1 / rate)
    config = resolve_config(
        tmp_path, cbc={"chirp_mass": [1.18, 1.22]}, detectors={"H1": {"strain": "strain.hdf5"}}
    )
    assert config.segment.duration == 91
    assert "not 128 s" in caplog.text


@pytest.mark.parametrize(
    ("mass_1", "mass_2", "snr", "offset"),
    [(1.7, 1.5, 14, 0), (9, 3, 14, 0), (60, 45, 14, 0), (20, 15, 300, -0.9)],
)
def test_the_search_finds_the_binary_beside_a_loud_glitch(
    tmp_path, caplog, mass_1, mass_2, snr, offset
):
    caplog.set_level(logging.INFO)
    injection = {"mass_1": mass_1, "mass_2": mass_2, "ra": 1.0, "dec": 0.5, "network_snr": snr}
    injection["geocent_time"] = TRIGGER + offset
    sections = NETWORK | {"segment": {"duration": 8}, "injection": injection}
    config = resolve_config(tmp_path, simulation={"glitches": [GLITCH]}, **sections)
    low, high = config.cbc.chirp_mass
    assert low < (mass_1 * mass_2) ** 0.6 / (mass_1 + mass_2) ** 0.2 < high
    assert np.mean(config.cbc.time_range) == pytest.approx(offset, abs=0.05)
    assert "The search finds a chirp mass" in caplog.text
    assert f"cbc.chirp_mass = [{low}, {high}]" in caplog.text


def test_a_glitch_alone_is_not_taken_for_a_binary(tmp_path, caplog):
    sections = NETWORK | {"segment": {"duration": 4}}
    config = resolve_config(tmp_path, simulation={"glitches": [GLITCH]}, **sections)
    assert config.cbc.chirp_mass == Config.model_validate(MINIMAL_CONFIG).cbc.chirp_mass
    assert "no clear binary" in caplog.text
