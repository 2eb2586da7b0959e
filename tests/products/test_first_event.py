"""The shell commands of docs/first-event.md, against the loopback GWOSC server."""

import csv
import hashlib
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

from gwosc_server import MockGwoscServer, create_event_record
from products.helpers import read_summary
from support import ENVIRONMENT

TUTORIAL = Path(__file__).parents[2] / "docs" / "first-event.md"
TRIGGER_TIME = 1126259462.4
# Of the binary that gwosc_server.simulate_strain injects.
CHIRP_MASS = (36 * 29) ** 0.6 / (36 + 29) ** 0.2
# The only departures from the tutorial, to save CPU time: YAML that is appended to event.yaml after
# the first command that contains each key. The first run still searches for the chirp mass.
CONFIG_ADDITIONS = {
    "chirpsieve init": (
        "sampler: {ladders: 2, temperatures: 2, effective_samples: 100}\n"
        "segment: {duration: 4, sample_rate: 1024}\n"
        "cbc:\n  approximant: IMRPhenomXAS"
    ),
    "chirpsieve run": "  chirp_mass: [20, 45]\nreport: false",
}


def read_tutorial_script():
    """Return the tutorial's sh blocks as one script, with CONFIG_ADDITIONS inserted."""
    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", TUTORIAL.read_text()))
    for command, addition in CONFIG_ADDITIONS.items():
        line_end = script.index("\n", script.index(command))
        script = f"{script[:line_end]}\necho '{addition}' >>event.yaml{script[line_end:]}"
    return script


def test_tutorial_fetches_open_data_and_recovers_the_injection(tmp_path, tmp_path_factory):
    (tmp_path / ".venv").symlink_to(sys.prefix)
    events = [create_event_record("GW150914", TRIGGER_TIME)]
    with MockGwoscServer(events, tmp_path_factory.mktemp("served")) as server:
        environment = ENVIRONMENT | {
            "GWOSC_SERVER_URL": server.url,
            "HOME": str(tmp_path),  # holds the download cache
            "MPLCONFIGDIR": matplotlib.get_cachedir(),  # avoids rebuilding the font cache
        }
        process = subprocess.run(
            ["bash", "-euxc", read_tutorial_script()],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert process.returncode == 0, process.stdout + process.stderr

    run_directory = tmp_path / "runs/event"
    assert [name[:13] for name in sorted(server.downloads)] == ["H-H1_GWOSC_O1", "L-L1_GWOSC_O1"]
    for name in server.downloads:
        digest = hashlib.sha256((server.strain_directory / name).read_bytes()).hexdigest()
        assert digest in (run_directory / "run.log").read_text()

    summary = read_summary(run_directory)
    assert summary["status"] == "converged"
    chirp_mass = summary["binary"]["chirp_mass"]
    assert chirp_mass["median"] == pytest.approx(CHIRP_MASS, rel=0.1)
    assert chirp_mass["95%"] - chirp_mass["5%"] < 0.2 * CHIRP_MASS
    assert summary["network_snr"]["median"] == pytest.approx(20, abs=3)
    assert summary["glitch"]["H1"]["snr"]["median"] == pytest.approx(25, abs=3)
    for name in ("report.html", "result.h5", "psd/H1.dat"):
        assert (run_directory / name).is_file()

    assert "glitch" not in read_summary(tmp_path / "runs/no-glitch")
    with (tmp_path / "runs/comparison/shifts.csv").open(encoding="utf-8") as file:
        assert sum(row["parameter"] == "chirp_mass" for row in csv.DictReader(file)) == 2
