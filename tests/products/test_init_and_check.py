import re

import pytest

from chirpsieve.config.load import load_config
from chirpsieve.config.schema import Config
from products.helpers import run_command, write_design_psd
from support import create_small_event, write_config


def test_init_with_a_trigger_time_requests_open_data(tmp_path):
    path = tmp_path / "new.yaml"
    run_command("init", path, "--trigger-time", 1126259462.42, "--detectors", "l1", "V1")
    config = load_config(path)
    assert (config.trigger_time, list(config.detectors)) == (1126259462.42, ["L1", "V1"])
    assert all(detector.is_open_data for detector in config.detectors.values())


def test_init_without_a_trigger_time_writes_a_config_that_check_accepts_offline(tmp_path):
    path = tmp_path / "new.yaml"
    run_command("init", path, "--detectors", "l1", "V1")
    assert all(detector.is_simulated for detector in load_config(path).detectors.values())
    assert "will search for the chirp mass" in run_command("check", path)
    assert "chirp mass 20 to 30" in run_command("check", path, "--set", "cbc.chirp_mass=[20, 30]")
    assert list(tmp_path.iterdir()) == [path]


def test_template_comments_show_every_key_with_its_default(tmp_path):
    path = tmp_path / "new.yaml"
    run_command("init", path)
    text, before = path.read_text(), load_config(path)
    assert all(f"{key}:" in text for key in Config.model_fields)
    keys = re.sub(r"\n# injection:.*?\n\n", "\n", text.split("\n\n", 1)[1], flags=re.DOTALL)
    path.write_text(re.sub(r"(?m)^( *)# ", r"\1", keys))
    assert load_config(path).model_dump() == before.model_dump()


def test_init_neither_overwrites_a_file_nor_leaves_an_invalid_config(tmp_path):
    path = tmp_path / "config.yaml"
    assert "should be 'H1'" in run_command("init", path, "--detectors", "X9", expected_status=2)
    assert not path.exists()
    path.write_text("mine")
    assert "File exists" in run_command("init", path, expected_status=2)
    assert path.read_text() == "mine"


def test_glitch_window_is_validated_only_if_wavelets_are_fitted(tmp_path):
    write_design_psd(tmp_path / "psd.dat")
    detectors = {name: {"strain": "simulated", "psd": "psd.dat"} for name in ("H1", "L1")}
    tree = create_small_event() | {"detectors": detectors}
    command = "check", write_config(tmp_path, tree), "--set", "glitch.window=[40, 50]"
    assert "glitch.window" in run_command(*command, "models=[cbc, glitch]", expected_status=2)
    assert "fit to run" in run_command(*command, "models=[cbc]")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("detectors.H1.strain=missing.gwf", "no such file"),
        ("cbc.approximant=Nonsense", "cbc.approximant"),
        ("segment.f_high=400", "f_high"),
        ("sampler.sead=1", "did you mean seed"),
    ],
)
def test_check_rejects_the_configs_that_a_run_rejects(tmp_path, setting, message):
    path = write_config(tmp_path, create_small_event())
    assert message in run_command("check", path, "--set", setting, expected_status=2)
