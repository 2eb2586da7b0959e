"""A run revises the automatic settings that its fit shows to be wrong, and no others."""

import pytest

import chirpsieve
from products.helpers import read_summary, run_config
from support import (
    ALIGNED_PRIOR,
    TRIGGER,
    create_small_event,
    read_datasets,
    run_chirpsieve,
    write_config,
)

SAMPLER = {"ladders": 2, "temperatures": 1, "max_sweeps": 16}
# Stands for a search that is badly wrong: the range ends below the injection's chirp mass of 30.1.
MISLEAD_SEARCH = """
from chirpsieve.models.binary import defaults
find_binary = defaults._find_binary
defaults._find_binary = lambda config, context: (
    find_binary(config, context) if "chirp_mass" in config.cbc.model_fields_set
    else {"chirp_mass": (18, 26)}
)
"""
# Kills the job as it begins again with the revised settings, before their first checkpoint.
EXIT_AT_RESTART = """
import os
from chirpsieve.run import state
create_setup, calls = state.create_setup, []
def exit_at_second_call(*arguments):
    if calls:
        os._exit(9)
    calls.append(arguments)
    return create_setup(*arguments)
state.create_setup = exit_at_second_call
"""


def list_revised_settings(run):
    return [revision["settings"] for revision in read_summary(run)["revisions"]]


def run_glitch_fit(directory, glitch, /, **sections):
    defaults = {"segment": {"sample_rate": 256}, "sampler": SAMPLER, "report": False}
    event = create_small_event(
        models=["glitch", "noise"], injection=None, simulation={"glitches": [glitch]}
    )
    return run_config(directory, event | defaults | sections)


@pytest.mark.mpi
def test_a_truncated_range_is_widened_identically_after_kills_and_on_other_ranks(tmp_path):
    cbc = {key: value for key, value in ALIGNED_PRIOR.items() if key != "chirp_mass"}
    event = create_small_event(
        cbc=cbc,
        simulation={},
        sampler=SAMPLER | {"max_sweeps": 300},
        checkpoint={"interval": 0},
        report=False,
    )
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    arguments = "run", write_config(tmp_path, event), "--out"
    run_chirpsieve(*arguments, whole, fault=MISLEAD_SEARCH)
    run = chirpsieve.Run(whole)
    assert list_revised_settings(whole) == [{"cbc.chirp_mass": [18, 37.56]}]
    assert "Revising the automatic settings" in (whole / "run.log").read_text()
    assert run.summary["binary"]["chirp_mass"]["median"] == pytest.approx(30.1, abs=3)
    assert run.summary["flags"] == []

    run_chirpsieve(*arguments, killed, fault=MISLEAD_SEARCH + EXIT_AT_RESTART, expected_status=9)
    run_chirpsieve(*arguments, killed, ranks=2)
    assert read_summary(killed)["revisions"] == run.summary["revisions"]
    assert read_datasets(killed)["posterior_samples"] == read_datasets(whole)["posterior_samples"]
    assert "already finished" in run_chirpsieve(*arguments, killed).stdout


def test_the_time_is_searched_for_when_the_chirp_mass_is_given(tmp_path):
    event = create_small_event(segment={"sample_rate": 512}, sampler=SAMPLER, report=False)
    event["cbc"].pop("time_range")
    event["injection"]["geocent_time"] = TRIGGER + 0.5
    run = run_config(tmp_path, event)
    (settings,) = list_revised_settings(run)
    assert settings["cbc.time_range"] == pytest.approx([0.4, 0.6], abs=0.04)
    subtracted = [x["subtracted_snr"] for x in read_summary(run)["glitch"].values()]
    assert subtracted == pytest.approx([0, 25], abs=3)


def test_a_glitch_in_the_taper_lengthens_the_segment(tmp_path):
    glitch = {"detector": "L1", "offset": 1.75, "frequency": 60, "q": 8, "snr": 60}
    run = run_glitch_fit(tmp_path, glitch)
    assert list_revised_settings(run) == [{"segment.duration": 10, "segment.post_trigger": 4}]
    summary = read_summary(run)
    assert summary["glitch"]["L1"]["subtracted_snr"] == pytest.approx(60, rel=0.1)
    assert summary["flags"] == []


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, [{"glitch.q_max": 160}]), ({"q_max": 40}, [])]
)
def test_a_long_glitch_raises_q_max_unless_it_is_given(tmp_path, settings, expected):
    glitch = {"detector": "L1", "offset": -2, "frequency": 35, "q": 120, "snr": 40}
    assert list_revised_settings(run_glitch_fit(tmp_path, glitch, glitch=settings)) == expected
