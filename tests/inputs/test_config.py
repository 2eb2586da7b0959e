"""Parsing, overrides and validation of the config."""

import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from chirpsieve.cli.arguments import parse_duration
from chirpsieve.config.load import load_config, validate_config
from chirpsieve.config.models import ModelSection
from chirpsieve.config.schema import Config
from chirpsieve.errors import InputError
from support import create_small_event, write_config


def test_only_trigger_time_and_detectors_are_required(tmp_path):
    path = write_config(tmp_path, {"trigger_time": 1.3e9, "detectors": {"L1": {"strain": "a.gwf"}}})
    assert load_config(path).models == ["cbc", "glitch", "noise"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings_and_line_endings_are_accepted(tmp_path, encoding):
    path = write_config(tmp_path, create_small_event(name="é"))
    expected = load_config(path)
    path.write_bytes(
        yaml.safe_dump(create_small_event(name="é"), allow_unicode=True)
        .replace("\n", "\r\n")
        .encode(encoding)
    )
    assert load_config(path) == expected


def test_scientific_notation_and_lower_case_detectors_are_accepted(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(
        "trigger_time: 1.3e9\n"
        "detectors: {l1: {strain: a.gwf}, h1: {strain: b.gwf}}\n"
        "cbc: {luminosity_distance: [1e1, 1E4]}\n"
        "sampler: {effective_samples: 2e3}\n"
    )
    config = load_config(path)
    assert list(config.detectors) == ["H1", "L1"]
    assert config.cbc.luminosity_distance == (10, 10_000)
    assert config.sampler.effective_samples == 2000


@pytest.mark.parametrize(
    "time",
    [
        "1126259462.4",
        "2015-09-14T09:50:45.4",
        "2015-09-14 09:50:45.400 UTC",
        "'2015-09-14T09:50:45.4Z'",
        "2015-09-14T11:50:45.4+02:00",
    ],
)
def test_trigger_time_accepts_utc(tmp_path, time):
    config = load_config(write_config(tmp_path, create_small_event()), [f"trigger_time={time}"])
    assert config.trigger_time == 1126259462.4


@pytest.mark.parametrize("name", ["190521_074359", "1.10", "no", "010", "12:30", "2020-01-05"])
def test_name_is_not_converted_to_another_type(tmp_path, name):
    assert load_config(write_config(tmp_path, create_small_event()), [f"name={name}"]).name == name


@pytest.mark.parametrize("detectors", ["[l1, H1]", "H1 L1", "H1,L1", "H1L1", "{H1: , L1: }"])
def test_detectors_without_settings_use_open_data(tmp_path, detectors):
    path = tmp_path / "config.yaml"
    path.write_text(f"trigger_time: 1.3e9\ndetectors: {detectors}\ncbc:\nmodels: CBC+noise\n")
    config = load_config(path, ["detectors.h1.f_low=30"])
    assert [(n, d.is_open_data, d.f_low) for n, d in config.detectors.items()] == [
        ("H1", True, 30),
        ("L1", True, None),
    ]
    assert config.models == ["cbc", "noise"]


@given(seed=st.integers(0, 2**40), q_max=st.floats(1, 1000))
def test_overrides_change_only_the_named_keys(tmp_path, seed, q_max):
    path = write_config(tmp_path, create_small_event())
    expected = load_config(path)
    expected.sampler.seed, expected.glitch.q_max = seed, q_max
    assert load_config(path, [f"sampler.seed={seed}", f"glitch.q_max={q_max}"]) == expected


def test_override_does_not_modify_a_shared_yaml_anchor(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(
        "trigger_time: 1.3e9\ndetectors: {H1: &shared {strain: simulated}, L1: *shared}\n"
    )
    assert load_config(path, ["detectors.H1.f_low=30"]).detectors["L1"].f_low is None


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("sampler.seeds=1", "sampler.seeds: unknown key; did you mean seed?"),
        ("cbc.q_max=1", "cbc.q_max: unknown here"),
        ("cbc.chirp_mass=[30, 10]", "cbc.chirp_mass: should be .low, high."),
        ("cbc.mass_ratio=[1, 8]", "cbc.mass_ratio: is the lighter mass over the heavier"),
        ("trigger_time=nan", "trigger_time: should be a finite number"),
        ("sampler.ladders=1", "sampler.ladders: should be greater than or equal to 2"),
        ("sampler.seed=yes", "sampler.seed: should be a number"),
        ("segment.duration=1e6", "segment.duration: should be less than or equal to 1024"),
        (
            "segment.post_trigger=0.1",
            "segment.post_trigger: the merger would lie in the window's taper",
        ),
        ("segment.roll_off=3", "segment: roll_off is more than half the duration"),
        ("models=[cbc, glich]", "models.1: should be 'cbc', 'glitch', 'signal', 'arches' or"),
        ("models=[arches, noise]", "models: arches are fitted jointly with the wavelets"),
        ("detectors.X1.strain=a", "detectors.X1: should be 'H1', 'L1', 'V1' or 'K1'"),
        ("detectors={H1: {strain: a}, h1: {strain: b}}", "detectors: names a detector twice"),
        ("trigger_time=.nan", "trigger_time: should be a number"),
        ("trigger_time=2015-09-14", "trigger_time: should be GPS seconds, or a UTC time"),
        ("trigger_time=01/02/2020 10:00:00", "trigger_time: should be GPS seconds, or a UTC time"),
        ("segment.f_low=20,5", "segment.f_low: should be a number, with a decimal point"),
        ("cbc.chirp_mass=30", "cbc.chirp_mass: should be .low, high."),
        ("cbc.chirp_mass=[30]", "cbc.chirp_mass: should be .low, high."),
        ("cbc.chirp_mass=[1,18, 1,22]", "cbc.chirp_mass: should be .low, high."),
        ("detectors.l1.chanel=a", "detectors.L1.chanel: unknown key; did you mean channel?"),
        ("detectors.H1.strain=", "detectors.H1.strain: is required"),
        ("duration=4", "duration: unknown here; did you mean segment.duration?"),
        ("samplr=", "samplr: unknown key; did you mean sampler?"),
        ("segment.sample_rate=32768", "sample_rate: should be less than or equal to 16384"),
        ("glitch.max_wavelets=1e4", "max_wavelets: should be less than or equal to 2000"),
        ("sampler={ladders: 4096, temperatures: 8}", "temperatures should be at most 16384"),
        ("gwosc.sample_rate=2048", "gwosc.sample_rate: should be 4096 or 16384"),
        ('name="a\\e[2Jb"', "name: should be one line of printable text"),
        ("detectors.H1=a.gwf", "detectors.H1: should hold keys"),
        ("injection.luminosity_distance=100", "injection: give one of"),
        ("sampler.seed", "--set sampler.seed: should look like"),
        ("trigger_time.gps=1", "has no sub-keys"),
    ],
)
def test_invalid_setting_error_names_key_and_cause(tmp_path, override, message):
    with pytest.raises(InputError, match=message):
        load_config(write_config(tmp_path, create_small_event()), [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "should hold keys"),
        (b"name: a\nsegment: {duration: 4\n", "line 3"),
        (b"name: a\nname: b\n", "line 2: name is set twice"),
        (b"segment:\n\tduration: 4\n", "line 2: .*indent with spaces"),
        (b"detectors:\n  H1:\n    strain: *.gwf\n", "line 3: .*put quotes around"),
        (b"name: a\n---\nname: b\n", "several YAML documents"),
        (b"events: [GW150914]\n", "is for chirpsieve catalogue"),
        (b"name: caf\xe9\n", "not UTF-8"),
        (
            b"trigger_time: 1.3e9\ndetectors: {H1: {strain: a}}\nmodels: cbc\n",
            "H1: needs psd or asd",
        ),
    ],
)
def test_invalid_file_error_names_file_and_cause(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_bytes(text)
    with pytest.raises(InputError, match=f"bad.yaml: .*{message}"):
        load_config(tmp_path / "bad.yaml")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("90", 90), ("1.5h", 5400), ("1h30m", 5400), ("03:00:05", 10805), ("1-00:01:00", 86460)],
)
def test_durations_accept_units_and_scheduler_formats(text, expected):
    assert parse_duration(text) == expected


def test_reference_page_matches_schema():
    script = Path(__file__).parents[2] / "scripts" / "config-reference"
    process = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


class ToySection(ModelSection):
    fits_psd: ClassVar[bool] = True

    def check_requirements(self, config):
        if "V1" in config.detectors:
            raise ValueError("models: toy does not support V1")


class ToyConfig(Config):
    toy: ToySection = ToySection()


def test_one_section_adds_a_model_with_its_name_capabilities_and_checks():
    tree = {"trigger_time": 1.3e9, "detectors": ["H1"], "models": ["toy"]}
    config = ToyConfig.model_validate(tree)
    assert (config.fits_psd, config.uses_calibration) == (True, False)
    with pytest.raises(ValueError, match="toy does not support V1"):
        ToyConfig.model_validate(tree | {"detectors": ["V1"]})
    ToyConfig.model_validate(tree | {"detectors": ["V1"], "models": ["noise"]})
    with pytest.raises(ValueError, match="needs psd or asd when models lacks noise or toy"):
        ToyConfig.model_validate(tree | {"models": ["glitch"]})
    with pytest.raises(InputError, match=r"models\.0: should be 'cbc'"):
        validate_config(tree)
