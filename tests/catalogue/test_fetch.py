import hashlib
import importlib
import json
import socket
import sys
import time

import numpy as np
import pytest

from chirpsieve.catalogue.batch import apply_to_events, fetch_open_data
from chirpsieve.catalogue.load import create_events
from chirpsieve.data.inputs import InputReader
from chirpsieve.errors import InputError
from gwosc_server import MockGwoscServer, create_event_record, read_real_events, simulate_strain
from real_files import get_real_data_path
from support import ENVIRONMENT, read_samples, run_chirpsieve

FILE_BOUNDARY = 1_380_003_840
EVENTS = [
    create_event_record("GW230928_000000", FILE_BOUNDARY + 0.4, chirp_mass_source=20, redshift=0.5),
    create_event_record("GW230929_010000", FILE_BOUNDARY + 100_000.4, ["L1"]),
    create_event_record("GW230929_020000", FILE_BOUNDARY + 110_000.4),
]
SINGLE_FILE_EVENT = EVENTS[1]["name"]


@pytest.fixture(scope="module")
def strain_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture
def set_server_url(monkeypatch):
    """Reimport the gwosc client, which reads its URL once and caches every response."""

    def set_url(url):
        monkeypatch.setenv("GWOSC_SERVER_URL", url)
        for name in [name for name in sys.modules if name.split(".")[0] == "gwosc"]:
            del sys.modules[name]
        service = importlib.import_module("chirpsieve.data.open_data.service")
        for name in ("api", "timeline", "api.v2"):
            module = importlib.import_module(f"gwosc.{name}")
            monkeypatch.setattr(service, name.removeprefix("api."), module)
        assert url == service.api.DEFAULT_URL

    return set_url


@pytest.fixture
def server(strain_directory, set_server_url, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with MockGwoscServer(EVENTS, strain_directory, page_size=2) as mock_server:
        set_server_url(mock_server.url)
        yield mock_server


@pytest.fixture
def unreachable_url():
    """The URL of a loopback port that is bound but not listening, so connections are refused."""
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed_socket.getsockname()[1]}"


def create_test_events(directory, *entries):
    defaults = {"gwosc": {"cache": "cache"}, "segment": {"duration": 4}}
    return create_events(list(entries), defaults, [], directory)


def test_event_is_fetched_by_name_and_then_read_offline(
    tmp_path, server, set_server_url, unreachable_url
):
    (event,) = create_test_events(tmp_path, "gw230928")
    apply_to_events([event], fetch_open_data)
    assert len(server.downloads) == 4  # the segment spans two files in each detector
    for name in server.downloads:
        metadata = json.loads((tmp_path / "cache/strain" / f"{name}.json").read_text())
        digest = hashlib.sha256((server.strain_directory / name).read_bytes()).hexdigest()
        assert (metadata["release"], metadata["sha256"]) == ("O4a", digest)
    assert json.loads((tmp_path / "cache/events/GW230928.json").read_text())["chirp_mass"] == 30

    set_server_url(unreachable_url)
    inputs = InputReader(tmp_path).prepare_inputs(event.resolve_config())
    assert (inputs.config.trigger_time, list(inputs.strains)) == (FILE_BOUNDARY + 0.4, ["H1", "L1"])
    cached, simulated = inputs.strains["L1"], simulate_strain(FILE_BOUNDARY + 0.4)["L1"]
    assert np.array_equal(
        cached.crop(cached.get_index(simulated.start), cached.get_index(simulated.end)).values,
        simulated.values,
    )
    with pytest.raises(InputError, match=r"cannot be reached\. Run chirpsieve fetch"):
        create_test_events(tmp_path, SINGLE_FILE_EVENT)[0].resolve_config()


def test_failed_downloads_are_retried_and_never_cached(tmp_path, server):
    server.faults = ["truncated", "truncated_without_length", "html_page", 503]
    with pytest.raises(InputError, match="4 downloads failed, the last with: HTTP Error 503"):
        apply_to_events(create_test_events(tmp_path, SINGLE_FILE_EVENT), fetch_open_data)
    assert not list((tmp_path / "cache/strain").iterdir())
    server.faults = ["truncated", "truncated_without_length", "html_page"]
    apply_to_events(create_test_events(tmp_path, SINGLE_FILE_EVENT), fetch_open_data)
    (path,) = (tmp_path / "cache/strain").glob("*.hdf5")
    expected_bytes = (server.strain_directory / path.name).read_bytes()
    assert path.read_bytes() == expected_bytes

    server.requested_paths.clear()
    apply_to_events(create_test_events(tmp_path, SINGLE_FILE_EVENT), fetch_open_data)
    assert not server.requested_paths
    path.write_bytes(expected_bytes[:-1] + b"?")
    apply_to_events(create_test_events(tmp_path, SINGLE_FILE_EVENT), fetch_open_data)
    assert path.read_bytes() == expected_bytes


def test_failed_event_does_not_stop_the_other_fetches(tmp_path, server):
    absent = {"name": "absent", "trigger_time": EVENTS[1]["gps"], "detectors": ["H1"]}
    entries = ["GW230929", "GW230982_000000", absent, "1300000000", SINGLE_FILE_EVENT]
    with pytest.raises(InputError) as exception_info:
        apply_to_events(create_test_events(tmp_path, *entries), fetch_open_data)
    assert str(exception_info.value).splitlines() == [
        "4 of 5 event(s) failed",
        "[0] GW230929: could be any of GW230929_010000, GW230929_020000",
        "[1] GW230982_000000: GWOSC has no event of this name; did you mean GW230928_000000?",
        "[2] absent: detectors.H1.strain: GWOSC has no H1 strain at 4096 Hz for GPS 1380103840",
        "[3] 1300000000.00: GWOSC lists no detector as observing at GPS 1300000000; give detectors",
    ]
    assert len(server.downloads) == 1


def test_recorded_responses_give_times_masses_and_event_releases(tmp_path, server):
    server.events, server.page_size = read_real_events(get_real_data_path("gwosc")), 100
    response = get_real_data_path("gwosc/apiv2_strain-files_GW170817-v1_results.json")
    server.event_files = {"GW170817-v3": json.loads(response.read_text())}
    events = create_test_events(
        tmp_path, "GW150914", "GW190521", "GW190521_030229", "GW231123", "GW170817"
    )
    times = [event.resolve_config().trigger_time for event in events]
    assert times == [1126259462.4, 1242442967.4, 1242442967.4, 1384782888.7, 1187008882.4]
    mass = json.loads((tmp_path / "cache/events/GW170817.json").read_text())["chirp_mass"]
    assert mass == pytest.approx(1.198, abs=0.002)
    apply_to_events(events[-1:], fetch_open_data)  # this server has no bulk release of O2
    assert server.downloads == [
        f"{d[0]}-{d}_LOSC_C00_4_V1-1187006834-4096.hdf5" for d in ("H1", "L1", "V1")
    ]


def test_fetch_and_catalogue_produce_an_index_from_event_names(tmp_path, strain_directory):
    (tmp_path / "names.csv").write_text(f"{SINGLE_FILE_EVENT}\n")
    overrides = ["--set", "gwosc.cache=cache", "models=noise", "sampler.max_sweeps=8"]
    with MockGwoscServer(EVENTS, strain_directory) as mock_server:
        environment = ENVIRONMENT | {"GWOSC_SERVER_URL": mock_server.url}
        run_chirpsieve("fetch", tmp_path / "names.csv", *overrides, environment=environment)
    output_directory = tmp_path / "out"
    arguments = ["catalogue", tmp_path / "names.csv", "--out", output_directory, *overrides]
    run_chirpsieve(*arguments, environment=environment)
    run_directory = output_directory / SINGLE_FILE_EVENT
    assert "mean_log_psd_L1" in read_samples(run_directory).dtype.names
    assert "GWOSC release O4a, SHA-256" in (run_directory / "run.log").read_text()
    page = (output_directory / "index.html").read_text()
    assert f'href="{SINGLE_FILE_EVENT}/report.html"' in page
