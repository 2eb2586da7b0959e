"""The reader's cache: it reads each file once, and never changes a result."""

import math
import weakref
from collections import Counter
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pytest
from gwpy.timeseries import TimeSeries

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from chirpsieve.data.strain import RETAINED_MARGIN
from chirpsieve.errors import InputError
from gwosc_files import write_gwosc
from support import TRIGGER

START = 1_399_999_200
LENGTH = 1500
RATES_AND_OFFSETS = [(128, 0.0), (256, 0.0), (128, 0.3), (200, 0.0), (128, 0.5), (250, 0.7)]


def draw_noise(rate, seed=0):
    """Return `LENGTH` seconds of uniform noise, whose bits are the same on every platform."""
    return 2.0**-72 * (np.random.default_rng(seed).random(LENGTH * rate) - 0.5)


def write_strain(directory, suffix, rate, offset=0.0, boundaries=(0, LENGTH), gap=None):
    """Write a file between each pair of `boundaries`, with NaN in the span `gap`.

    Both are in seconds from the first sample, which is `offset` seconds after `START`.
    """
    values = draw_noise(rate)
    if suffix == "gwf":
        offset = round(offset * 64) / 64  # gwpy cannot write a frame at an inexact start time
    if gap:
        values[gap[0] * rate : gap[1] * rate] = np.nan
    for first, stop in pairwise(boundaries):
        series = TimeSeries(
            values[first * rate : stop * rate],
            t0=START + offset + first,
            sample_rate=rate,
            name="H1:STRAIN",
            channel="H1:STRAIN",
        )
        length = math.ceil(stop - first + offset)
        series.write(str(directory / f"H-X-{START + first}-{length}.{suffix}"))


def create_h1_config(duration=4, sample_rate=128, trigger_time=TRIGGER, models="noise", **detector):
    return Config.model_validate(
        {
            "trigger_time": trigger_time,
            "detectors": {"H1": {"strain": "H-X-*"} | detector},
            "models": models,
            "segment": {"duration": duration, "sample_rate": sample_rate},
        }
    )


def describe_inputs(reader, config):
    """Return a comparable form of the inputs for `config`, or the error message."""
    try:
        inputs = reader.prepare_inputs(config)
    except InputError as error:
        return str(error)
    strain = inputs.strains["H1"]
    arrays = strain.values, inputs.segment.strain, inputs.off_source_psds[0].psd
    metadata = strain.start, strain.rate, inputs.config, inputs.checksums, inputs.fingerprints
    return metadata, [array.tobytes() for array in arrays]


def describe_available_duration(reader, config):
    try:
        return reader.find_available_duration(config, 4)
    except InputError as error:
        return str(error)


def write_random_case(directory, suffix, seed):
    """Write strain with a random layout, and return configs of several durations and rates."""
    rng = np.random.default_rng(seed)
    rate, offset = RATES_AND_OFFSETS[seed % len(RATES_AND_OFFSETS)]
    inner_boundaries = np.sort(rng.choice(np.arange(1, LENGTH), rng.integers(4), replace=False))
    gap_start = int(rng.integers(150, 850))
    gap = (gap_start, gap_start + 2) if rng.random() < 0.6 else None
    write_strain(directory, suffix, rate, offset, [0, *inner_boundaries.tolist(), LENGTH], gap)
    # At 0.998, the analysis rate decides whether the segment's end rounds up to a whole second.
    trigger_time = START + int(rng.choice([100, 560, 800, 1400])) + rng.choice([0, 0.3, 0.998])
    return [
        create_h1_config(int(duration), int(rng.choice([128, 1024])), float(trigger_time))
        for duration in rng.permutation([4, 16, 50, 128])
    ]


@pytest.mark.parametrize("suffix", ["gwf", "h5"])
@pytest.mark.parametrize("seed", range(12))
def test_inputs_do_not_depend_on_max_duration_or_earlier_calls(tmp_path, suffix, seed):
    configs = write_random_case(tmp_path, suffix, seed)
    reader = InputReader(tmp_path, max_duration=[128, 1024, 0, 20, 128][seed % 5])
    available_duration = describe_available_duration(reader, configs[0])
    for config in configs:
        assert describe_inputs(reader, config) == describe_inputs(InputReader(tmp_path), config)
    assert describe_available_duration(reader, configs[0]) == available_duration


@pytest.mark.parametrize(
    ("suffix", "rate", "offset", "expected"),
    [
        ("gwf", 128, 0.0, "1fd944277a33c08a"),
        ("gwf", 200, 0.3, "130ef7f48ebac76d"),
        ("h5", 200, 0.3, "e54f77859c3b9d25"),
    ],
)
def test_fingerprints_equal_those_in_checkpoints_of_0_2_0(tmp_path, suffix, rate, offset, expected):
    write_strain(tmp_path, suffix, rate, offset)
    reader, config = InputReader(tmp_path, max_duration=128), create_h1_config()
    reader.find_available_duration(config, 4)
    assert reader.prepare_inputs(config).fingerprints["detectors.H1.strain"][:16] == expected


@pytest.mark.parametrize(("gap", "expected"), [(None, 131), ((770, 772), 29), ((796, 798), 4)])
def test_available_duration_ends_one_second_after_the_last_gap(tmp_path, gap, expected):
    write_strain(tmp_path, "h5", 128, gap=gap)
    config = create_h1_config(trigger_time=START + 800)
    assert InputReader(tmp_path, 128).find_available_duration(config, 4) == expected


@pytest.fixture
def read_counts(monkeypatch):
    """Counts the reads of HDF5 datasets, frame channels and text files, by name."""
    counts = Counter()
    read_dataset, read_series, read_text = h5py.Dataset.__getitem__, TimeSeries.read, Path.read_text

    def count_dataset(dataset, *arguments, **options):
        counts[dataset.name] += 1
        return read_dataset(dataset, *arguments, **options)

    def count_series(path, *arguments, **options):
        counts[Path(path).name] += 1
        return read_series(path, *arguments, **options)

    def count_text(path, *arguments, **options):
        counts[path.name] += 1
        return read_text(path, *arguments, **options)

    monkeypatch.setattr(h5py.Dataset, "__getitem__", count_dataset)
    monkeypatch.setattr(TimeSeries, "read", count_series)
    monkeypatch.setattr(Path, "read_text", count_text)
    return counts


def resolve_and_prepare(directory, **settings):
    """Make the calls with which a run resolves its automatic settings."""
    reader = InputReader(directory, max_duration=128)
    for duration, sample_rate in ((16, 128), (128, 256)):
        reader.find_available_duration(create_h1_config(**settings), 4)
        reader.prepare_inputs(create_h1_config(duration, sample_rate, **settings))


def test_hdf5_strain_masks_spectrum_and_envelope_are_read_once(tmp_path, read_counts, caplog):
    disturbance = {"CBC_CAT2": (int(TRIGGER), int(TRIGGER) + 1)}
    write_gwosc(tmp_path / "strain.hdf5", draw_noise(128), START, 128, off=disturbance)
    np.savetxt(tmp_path / "psd.txt", [[10, 1e-46], [100, 1e-46]])
    np.savetxt(tmp_path / "envelope.txt", [[f, 1, 0, 0.9, -0.1, 1.1, 0.1] for f in (10, 100)])
    files = {"strain": "strain.hdf5", "psd": "psd.txt", "calibration": "envelope.txt"}
    resolve_and_prepare(tmp_path, models="cbc+noise", **files)
    names = "/strain/Strain", "/quality/simple/DQmask", "psd.txt", "envelope.txt"
    assert [read_counts[name] for name in names] == [1, 1, 1, 1]
    quality_warning, psd_warning = caplog.messages
    assert "CBC_CAT2" in quality_warning
    assert "the PSD is fitted" in psd_warning


def test_frames_and_their_lal_cache_are_read_once(tmp_path, read_counts):
    write_strain(tmp_path, "gwf", 128, boundaries=(0, 700, 900, LENGTH))
    names = [path.name for path in tmp_path.iterdir()]
    (tmp_path / "frames.lcf").write_text("\n".join(names))
    resolve_and_prepare(tmp_path, strain="frames.lcf")
    assert [read_counts[name] for name in (*names, "frames.lcf")] == [1, 1, 1, 1]


def test_damage_that_only_the_prefetch_reaches_is_not_an_error(tmp_path):
    path = tmp_path / "H-X-strain.h5"
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset(
            "H1:STRAIN", data=draw_noise(128), chunks=(128,), fletcher32=True
        )
        dataset.attrs.update(x0=START, dx=1 / 128)
        position = dataset.id.get_chunk_info(800 - int(RETAINED_MARGIN) - 50).byte_offset
    with path.open("r+b") as file:
        file.seek(position)
        file.write(b"damaged")
    reader = InputReader(tmp_path, max_duration=128)
    reader.prepare_inputs(create_h1_config())
    with pytest.raises(InputError, match="cannot be read as strain"):
        reader.prepare_inputs(create_h1_config(duration=128))


@pytest.mark.parametrize("suffix", ["gwf", "h5"])
def test_inputs_do_not_keep_the_cache_alive(tmp_path, suffix):
    write_strain(tmp_path, suffix, 128)
    reader = InputReader(tmp_path, max_duration=128)
    inputs, reference = reader.prepare_inputs(create_h1_config()), weakref.ref(reader)
    del reader
    assert reference() is None
    assert inputs.strains["H1"].values.flags.owndata
