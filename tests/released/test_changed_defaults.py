"""A run keeps the defaults with which it began, but not a setting that the user has withdrawn."""

import chirpsieve
from released.archives import assert_contains, extract_analysis
from support import create_small_event, run_chirpsieve, write_config

# Stands for a later release, with other static defaults and other automatic settings.
CHANGE_DEFAULTS = """
from chirpsieve.config.models import GlitchConfig, NoiseConfig
from chirpsieve.config.schema import Config, SegmentConfig
from chirpsieve.models.binary import defaults
for key, section, field, value in [
    ("glitch", GlitchConfig, "q_max", 80.0),
    ("noise", NoiseConfig, "max_lines", 7),
    ("segment", SegmentConfig, "roll_off", 0.3),
]:
    section.model_fields[field].default = value
    section.model_rebuild(force=True)
    Config.model_fields[key].default = section()
Config.model_rebuild(force=True)
choose_prior = defaults._choose_prior
defaults._choose_prior = lambda *x: choose_prior(*x) | {"approximant": "IMRPhenomD"}
defaults._choose_duration = lambda *_: 16
"""
SAMPLER = {"ladders": 2, "temperatures": 1, "max_sweeps": 8}


def test_a_released_run_keeps_its_defaults_and_automatic_settings(tmp_path):
    directory, expected = extract_analysis("automatic", tmp_path)
    run = directory / "sampling"
    run_chirpsieve("run", directory / "config.yaml", "--out", run, fault=CHANGE_DEFAULTS)
    released_config = expected["results"]["finished"]["members"]["config"]
    assert_contains(chirpsieve.Run(run).config, released_config, tolerance=0)


def test_a_new_run_takes_the_new_defaults_and_keeps_them(tmp_path):
    event = create_small_event(
        cbc={"chirp_mass": [20, 50], "search_window": 0}, sampler=SAMPLER, report=False
    )
    path = write_config(tmp_path, event)
    arguments = "run", path, "--out", tmp_path / "run"
    run_chirpsieve(*arguments, "--max-time", "0", expected_status=77, fault=CHANGE_DEFAULTS)
    run_chirpsieve(*arguments)
    config = chirpsieve.Run(tmp_path / "run").config
    assert (config["glitch"]["q_max"], config["segment"]["roll_off"]) == (80, 0.3)
    assert config["cbc"]["approximant"] == "IMRPhenomD"


def test_a_withdrawn_setting_is_refused(tmp_path):
    path = write_config(tmp_path, create_small_event(sampler=SAMPLER, report=False))
    arguments = "run", path, "--out", tmp_path / "run"
    run_chirpsieve(*arguments, "--max-time", "0", "--set", "sampler.seed=2", expected_status=77)
    assert "sampler.seed was 2 and is now 0" in run_chirpsieve(*arguments, expected_status=2).stderr


def test_a_setting_withdrawn_from_a_released_run_is_refused(tmp_path):
    directory, _ = extract_analysis("precessing", tmp_path)
    arguments = "run", directory / "config.yaml", "--out", directory / "warm_up"
    refusal = run_chirpsieve(*arguments, "--set", "models=null", expected_status=2).stderr
    assert 'models was ["cbc", "glitch"]' in refusal
