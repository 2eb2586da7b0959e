import csv
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from chirpsieve.catalogue.event import Event
from chirpsieve.catalogue.load import read_catalogue
from chirpsieve.catalogue.ordering import sort_longest_first
from chirpsieve.catalogue.queue import EventQueue
from chirpsieve.errors import InputError
from real_files import get_real_data_path
from support import create_small_event, write_config

CONFIGS = Path(__file__).parents[2] / "configs"


def write_and_read(directory, text, name="events.yaml", overrides=()):
    (directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_catalogue(directory / name, overrides)


def test_event_overrides_the_defaults_key_by_key(tmp_path):
    text = """
    defaults:
      detectors: {h1: {strain: "h/*.gwf"}, L1: {strain: l.lcf, f_low: 25}}
      segment: {duration: 4, f_low: 16}
      sampler: {seed: 3}
    events:
    - 1300000000.5
    - {name: b, trigger_time: 1.3e9, segment: {duration: 16}, detectors: {H1: {f_low: 30}}}
    - {name: c, trigger_time: 1.3e9, detectors: [l1, V1], detectors.L1.f_high: 300, sampler.seed: 4}
    """
    a, b, c = (
        e.resolve_config() for e in write_and_read(tmp_path, text, overrides=["glitch.q_max=100"])
    )
    assert (a.name, a.trigger_time, a.segment.duration) == ("1300000000.50", 1300000000.5, 4)
    assert (b.segment.duration, b.segment.f_low) == (16, 16)
    assert (b.detectors["H1"].strain, b.detectors["H1"].f_low) == (["h/*.gwf"], 30)
    assert {name: d.strain for name, d in c.detectors.items()} == {"L1": ["l.lcf"], "V1": ["gwosc"]}
    assert (c.detectors["L1"].f_low, c.detectors["L1"].f_high) == (25, 300)
    assert [(x.sampler.seed, x.glitch.q_max) for x in (a, b, c)] == [(3, 100), (3, 100), (4, 100)]


def test_paths_of_an_included_config_stay_relative_to_it(tmp_path):
    (tmp_path / "case").mkdir()
    detectors = {"H1": {"strain": ["a.gwf", "/b.gwf"], "psd": "p"}, "L1": {"strain": "simulated"}}
    write_config(tmp_path / "case", create_small_event(name="own", detectors=detectors))
    (event,) = write_and_read(tmp_path, "events: [{config: case/config.yaml, sampler: {seed: 9}}]")
    config = event.resolve_config()
    assert (event.name, config.sampler.seed, config.sampler.max_sweeps) == ("own", 9, 40)
    assert config.detectors["H1"].strain == ["case/a.gwf", "/b.gwf"]
    assert (config.detectors["H1"].psd, config.detectors["L1"].is_simulated) == ("case/p", True)


@pytest.mark.parametrize(
    "text",
    [
        "name,gps\nA,1126259462.4\nB,\n",
        "\ufeffMy events\r\n\r\nGPS time (s);Event;Notes\r\n1126259462,4;A;x,y\r\n;;\r\n;B;\r\n",
        'event\tUTC\n"A"\t2015-09-14 09:50:45.4\n# later\nB\n',
        "A, 1126259462.4\nB\n",
        "1126259462.4;A\nB;\n",
        "event,gps,detector\nA,1126259462.4,H1\nA,1126259462.4,L1\nB,,H1\n",
    ],
)
def test_table_is_parsed_identically_in_every_dialect(tmp_path, text):
    a, b = write_and_read(tmp_path, text, "events.csv")
    assert (a.name, a.validate_offline().trigger_time, b.tree) == ("A", 1126259462.4, {"name": "B"})


def test_table_accepts_defaults_and_dotted_keys_as_columns(tmp_path):
    (tmp_path / "list.csv").write_text(
        "gps;detectors.L1.f_low;ifos;cbc.chirp_mass\n1300000000;22,5;L1;[1, 2]\n1300000100;;;\n"
    )
    text = "defaults: {detectors: {H1: {strain: h}, L1: {strain: l}}}\nevents: list.csv"
    first, second = (event.resolve_config() for event in write_and_read(tmp_path, text))
    assert [(d.strain, d.f_low) for d in first.detectors.values()] == [(["l"], 22.5)]
    assert first.cbc.chirp_mass == (1, 2)
    assert list(second.detectors) == ["H1", "L1"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "should list at least one event"),
        ("a.csv", "gps\n1.23920E+09\n", "line 2: the time 1.23920E.09 has lost its last digits"),
        ("a.csv", "name,gps\nA,1126259462,4\n", "line 2 has more cells than the header"),
        ("a.csv", "1126259462,4\n", "line 1 is not a name, a time or one of each"),
        ("a.csv", "name,gps,utc\nA,1,2\n", "the columns gps and utc both give trigger_time"),
        ("a.csv", "name,gps\nA,1300000000\na,1300000001\n", "events 0 and 1 are both named a"),
        ("a.csv", "name\nGW1\n".encode("utf-16"), "is not UTF-8 text"),
        ("a.yaml", "default: {}\nevents: [A]", "default: unknown key; did you mean defaults?"),
        ("a.yaml", "segment: {}\nevents: [A]", "segment: unknown key; it belongs under defaults"),
        ("a.yaml", "defaults: {segmnt: {}}\nevents: [A, B]", "did you mean segment.*no other"),
        ("a.yaml", "events: [{segment: {duration: 4}}]", "needs a name or a trigger_time"),
        ("a.yaml", "events: none.csv", "none.csv: No such file"),
    ],
)
def test_invalid_catalogue_is_rejected_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        write_and_read(tmp_path, text, name)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"name": "B", "cbc": {"spin_max": 2}}, "cbc.spin_max: should be less"),
        ({"config": "none.yaml"}, "none.yaml: No such file"),
        ({"name": "B\x1b[2J"}, "name: should be one line of printable text"),
        ({"name": ["B"]}, "name: should be a valid string"),
        (["B"], "should be a name, a time or a mapping of config keys"),
    ],
)
def test_invalid_event_does_not_affect_the_others(tmp_path, entry, message):
    invalid, valid = write_and_read(tmp_path, yaml.safe_dump({"events": [entry, "A"]}))
    assert valid.validate_offline().name == "A"
    assert invalid.name.isprintable()
    with pytest.raises(InputError, match=message):
        invalid.resolve_config()


@given(st.text(min_size=1) | st.sampled_from(["..", ".", "/", "-rf", ".lease", "Index.html"]))
def test_directory_name_is_unique_and_inside_the_output_directory(name):
    directory = Event(name, {}, Path()).directory_name
    assert Path("/out", directory).resolve().parent == Path("/out")
    assert directory[0].isalnum()
    assert directory.isascii()
    assert directory.lower() != "index.html"
    assert directory != Event(name + "/", {}, Path()).directory_name


def test_events_are_sorted_longest_first(tmp_path):
    (tmp_path / "events").mkdir()
    (tmp_path / "events" / "FETCHED.json").write_text('{"chirp_mass": 2.5}')
    text = """
    defaults: {gwosc: {cache: .}, detectors: [H1, L1]}
    events:
      heavy: {injection: {mass_1: 50, mass_2: 50, network_snr: 9}}
      unknown:
      fetched:
      long: {segment: {duration: 16}}
      neutron_stars: {cbc: {chirp_mass: [1.1, 1.3]}}
    """
    names = [event.name for event in sort_longest_first(write_and_read(tmp_path, text))]
    assert names == ["neutron_stars", "fetched", "long", "unknown", "heavy"]


@given(st.data(), st.integers(1, 40))
def test_every_rank_has_a_group_and_every_event_is_claimed_once(tmp_path, data, rank_count):
    group_count = data.draw(st.integers(1, rank_count))
    queue = EventQueue(
        list(range(data.draw(st.integers(group_count, 50)))), group_count, tmp_path / "queue"
    )
    group_indices = [queue.get_group_index(rank, rank_count) for rank in range(rank_count)]
    sizes = [group_indices.count(group) for group in range(group_count)]
    assert group_indices == sorted(group_indices)
    assert sizes == sorted(sizes, reverse=True)
    assert (sum(sizes), sizes[-1]) == (rank_count, rank_count // group_count)
    with queue.open():
        iterators, claimed = [queue.claim_events(group) for group in range(group_count)], []
        for group in data.draw(st.lists(st.integers(0, group_count - 1))):
            claimed += [event for _, event in zip([0], iterators[group], strict=False)]
        claimed += [event for iterator in iterators for event in iterator]
    assert sorted(claimed) == queue.events


@pytest.mark.parametrize(("name", "count"), [("paper", 5), ("o3", 15), ("o4a", 12)])
def test_shipped_catalogues_are_valid(name, count):
    assert (
        len([event.validate_offline() for event in read_catalogue(CONFIGS / f"{name}.yaml")])
        == count
    )


def test_shipped_catalogues_match_the_compiled_event_list():
    path = get_real_data_path("glitch_affected_events.csv")
    with path.open() as file:
        times = {row["event"]: float(row["gps"]) for row in csv.DictReader(file)}
    assert {e.name: e.validate_offline().trigger_time for e in read_catalogue(path)} == times
    shipped = [e.name for run in ("o3", "o4a") for e in read_catalogue(CONFIGS / f"{run}.yaml")]
    assert sorted(shipped) == sorted(times)
