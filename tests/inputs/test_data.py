"""Reading, conditioning and simulation of strain and spectra."""

import numpy as np
import pytest
from gwpy.timeseries import TimeSeries, TimeSeriesDict
from hypothesis import given, settings
from hypothesis import strategies as st

import gwosc_files
from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from chirpsieve.data.read import read_strain
from chirpsieve.errors import InputError
from chirpsieve.waveforms.approximant import compute_design_psd
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain
from gwosc_files import EARLY_BITS, O4_BITS
from support import TRIGGER, create_small_event

START, RATE = 1_399_999_984, 1024
NOISE = 1e-22 * np.random.default_rng(0).standard_normal(32 * RATE)


def create_series(values=NOISE, start=START, rate=RATE, name="H1:STRAIN"):
    return TimeSeries(values, t0=start, sample_rate=rate, name=name, channel=name)


def write_gwosc(path, values=NOISE, start=START, rate=RATE, **options):
    gwosc_files.write_gwosc(path, values, start, rate, **options)


def prepare_tree(directory, tree, *, check_passband=True):
    reader = InputReader(directory, check_passband=check_passband)
    return reader.prepare_inputs(Config.model_validate(tree))


def prepare_h1(directory, models=("noise",), segment=None, *, check_passband=True, **detector):
    tree = {
        "trigger_time": TRIGGER,
        "detectors": {"H1": detector},
        "models": list(models),
        "segment": {"duration": 4, "sample_rate": 1024, "f_high": 300} | (segment or {}),
    }
    return prepare_tree(directory, tree, check_passband=check_passband)


def test_all_formats_give_the_same_segment(tmp_path):
    write_gwosc(tmp_path / "gwosc [1].hdf5")
    create_series().write(tmp_path / "gwpy.h5", format="hdf5")
    frame = TimeSeriesDict({name: create_series(name=name) for name in ("H1:STRAIN", "L1:STRAIN")})
    frame.write(str(tmp_path / "two.gwf"))
    write_gwosc(tmp_path / "part-b.hdf5", NOISE[: 16 * RATE])
    write_gwosc(tmp_path / "part-a.hdf5", NOISE[16 * RATE :], START + 16)
    expected = prepare_h1(tmp_path, strain="gwosc [1].hdf5").segment.strain
    for strain in ("gwpy.h5", "two.gwf", "part-*.hdf5", ["part-a.hdf5", "part-b.hdf5"]):
        assert np.array_equal(prepare_h1(tmp_path, strain=strain).segment.strain, expected)


def test_lal_cache_selects_frames_by_detector_and_time(tmp_path):
    lines = ["H X 1300000000 16 file://localhost/gone/H-X-1300000000-16.gwf", ""]
    for site, offset in (("H", 16), ("L", 0), ("H", 0)):
        path = tmp_path / f"{site}-X-{START + offset}-16.gwf"
        values = NOISE[offset * RATE :][: 16 * RATE]
        create_series(values, START + offset, name=f"{site}1:STRAIN").write(str(path))
        lines.append(f"{site} X {START + offset} 16 file://localhost{path}")
    (tmp_path / "frames.lcf").write_text("\r\n".join(lines))
    inputs = prepare_h1(tmp_path, strain="frames.lcf")
    assert np.array_equal(inputs.strains["H1"].values, NOISE)
    assert len(inputs.checksums) == 2


@pytest.mark.parametrize("suffix", ["gwf", "h5"])
@pytest.mark.parametrize("offset", [0, 0.25 / 128])
def test_long_file_is_read_only_in_the_retained_span(tmp_path, suffix, offset):
    values = np.random.default_rng(1).standard_normal(2048 * 128).astype(np.float32)
    path = tmp_path / f"long.{suffix}"
    create_series(values, START + offset, 128).write(str(path))
    strain = read_strain([path], "H1", None, (START + 1000, START + 1004))
    first = round((strain.start - START - offset) * 128)
    assert strain.start == pytest.approx(START + offset + first / 128, abs=1e-6)
    assert strain.duration == pytest.approx(1028, abs=0.02)
    assert strain.values.dtype == np.float64
    assert np.array_equal(strain.values, values[first:][: strain.values.size])


def test_single_precision_strain_gives_the_same_segment(tmp_path):
    write_gwosc(tmp_path / "single.hdf5", NOISE.astype(np.float32))
    write_gwosc(tmp_path / "double.hdf5")
    single, double = (
        prepare_h1(tmp_path, strain=f"{x}.hdf5").segment for x in ("single", "double")
    )
    assert np.abs(single.strain - double.strain).max() < 1e-6 * np.abs(double.strain).max()


@pytest.mark.parametrize("bits", [EARLY_BITS, O4_BITS, O4_BITS[::-1]])
def test_quality_bits_are_read_by_name(tmp_path, caplog, bits):
    whole, inside, outside = (START, START + 32), (START + 16, START + 17), (START, START + 2)
    write_gwosc(tmp_path / "x.hdf5", bits=bits, off={"CW_CAT1": whole, "DATA": outside})
    prepare_h1(tmp_path, strain="x.hdf5")
    assert not caplog.messages
    write_gwosc(tmp_path / "x.hdf5", bits=bits, off={"CBC_CAT2": inside, "NO_CBC_HW_INJ": inside})
    prepare_h1(tmp_path, strain="x.hdf5")
    assert [message.split(": ")[1] for message in caplog.messages] == [
        f"{name} is off between GPS 1400000000 and 1400000001"
        for name in ("CBC_CAT2", "NO_CBC_HW_INJ")
    ]


def test_each_detector_keeps_its_own_rate_and_band(tmp_path, caplog):
    for name, rate in (("H1", 4096), ("L1", 1000), ("V1", 16384)):
        values = 1e-22 * np.random.default_rng(rate).standard_normal(32 * rate)
        write_gwosc(tmp_path / name, values, rate=rate, detector=name)
    tree = {
        "trigger_time": TRIGGER,
        "detectors": {name: {"strain": name} for name in ("H1", "L1", "V1")},
        "segment": {"duration": 4, "sample_rate": 4096},
    }
    tree["detectors"]["V1"]["f_low"] = 35
    inputs = prepare_tree(tmp_path, tree)
    bands = [d.band for d in inputs.config.detectors.values()]
    assert bands == [(20, 1638), (20, 400), (35, 1792)]
    for off_source, rate in zip(inputs.off_source_psds, (4096, 1000, 16384), strict=True):
        assert off_source.psd.mean() / (2e-44 / rate) == pytest.approx(1, abs=0.05)
    assert not caplog.messages
    tree["detectors"]["H1"]["f_high"] = 2000
    prepare_tree(tmp_path, tree)
    assert "unusable above about 1700 Hz" in caplog.text


def test_identical_strain_for_two_detectors_is_rejected(tmp_path):
    create_series(name="Strain").write(tmp_path / "x.h5", format="hdf5")
    detectors = {name: {"strain": "x.h5"} for name in ("H1", "L1")}
    with pytest.raises(InputError, match=r"L1\.strain: holds the same data as detectors\.H1"):
        prepare_tree(tmp_path, create_small_event(detectors=detectors))


@settings(max_examples=12)
@given(
    rate=st.sampled_from([1000, 1024, 4096, 16384]), offset=st.floats(0, 1), f0=st.floats(22, 290)
)
def test_conditioning_is_flat_with_no_delay_or_aliasing(tmp_path, rate, offset, f0):
    start = START + round(offset * 2**16) / 2**16
    t = (start - TRIGGER) + np.arange(32 * rate) / rate
    angle = 2 * np.pi * f0 * t
    wavelet = np.exp(-((angle / 10) ** 2)) * np.cos(angle)
    nuisance = 300 * np.sin(2 * np.pi * 7.3 * t) + (rate > 2000) * 30 * np.sin(2 * np.pi * 924 * t)
    noise = 1e-6 * np.random.default_rng(0).standard_normal(t.size)
    values = 1e-18 * (wavelet + nuisance + noise)
    create_series(values, start, rate).write(tmp_path / "x.h5", format="hdf5", overwrite=True)
    # The leakage of these loud tones into nearly noiseless data resembles a low-pass filter.
    segment = prepare_h1(tmp_path, strain="x.h5", check_passband=False).segment
    expected = compute_reference_wavelet_strain(
        [[segment.trigger_offset, f0, 10, 1e-18, 0]], segment.frequencies
    )
    assert np.abs(segment.strain[0] - expected).max() < 2e-3 * np.abs(expected).max()


def test_missing_data_are_rejected_only_inside_the_segment(tmp_path):
    values = NOISE.copy()
    values[2 * RATE : 3 * RATE] = np.nan
    write_gwosc(tmp_path / "x.hdf5", values)
    assert np.isfinite(prepare_h1(tmp_path, strain="x.hdf5").segment.strain).all()
    values[16 * RATE : 17 * RATE] = np.nan
    write_gwosc(tmp_path / "x.hdf5", values)
    with pytest.raises(InputError, match=r"between GPS 1400000000\.0000 and 1400000001\.0000"):
        prepare_h1(tmp_path, strain="x.hdf5")


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        ({"strain": "none.gwf"}, "detectors.H1.strain: no such file"),
        ({"strain": "text.gwf"}, "text.gwf: cannot be read as strain: it is neither HDF5 nor GWF"),
        ({"strain": "cut.hdf5"}, "cut.hdf5: cannot be read as strain"),
        ({"strain": "early.hdf5"}, "the data run from GPS 1399999884.000 to 1399999916.000"),
        ({"strain": "other.hdf5"}, "holds L1:Strain, not H1"),
        ({"strain": "counts.hdf5"}, "is not calibrated strain"),
        ({"strain": "zeros.hdf5"}, "the segment has a gap, NaN or zeros"),
        (
            {"strain": "two.gwf"},
            "detectors.H1.channel: .* has several channels; it holds H1:A, H1:B",
        ),
        ({"strain": "two.gwf", "channel": "H1:C"}, "has no channel H1:C"),
        ({"strain": ["good.hdf5", "counts.hdf5"]}, "overlaps another file and disagrees"),
        ({"strain": ["good.hdf5", "faster.hdf5"]}, "is at 2048 Hz, but .* is at 1024 Hz"),
        ({"strain": "vetoed.hdf5"}, "DATA is off between GPS 1399999999 and 1400000001"),
        ({"strain": ["after.hdf5", "before.hdf5"]}, "gap.* GPS 1400000000.0000 and 1400000001.0"),
        ({"strain": "bad.lcf"}, "bad.lcf: line 1 is not SITE TAG START LENGTH FILE"),
        ({"strain": "gone.lcf"}, "/nowhere/H-X-1399999984-32.gwf: .*No such file"),
        ({"strain": "far.lcf"}, "by their names, none of the 2 files holds H1's data"),
        ({"strain": "good.hdf5", "f_high": 600}, "detectors.H1.f_high: 600 Hz is not below half"),
        ({"strain": "good.hdf5", "f_low": 299}, "too narrow a band in H1"),
    ],
)
def test_invalid_strain_error_names_key_and_cause(tmp_path, detector, message):
    write_gwosc(tmp_path / "good.hdf5")
    (tmp_path / "text.gwf").write_text("<html>Not Found</html>")
    (tmp_path / "cut.hdf5").write_bytes((tmp_path / "good.hdf5").read_bytes()[:9000])
    write_gwosc(tmp_path / "early.hdf5", start=START - 100)
    write_gwosc(tmp_path / "other.hdf5", detector="L1")
    write_gwosc(tmp_path / "faster.hdf5", rate=2 * RATE)
    write_gwosc(tmp_path / "vetoed.hdf5", off={"DATA": (START + 15, START + 17)})
    write_gwosc(tmp_path / "before.hdf5", NOISE[: 16 * RATE])
    write_gwosc(tmp_path / "after.hdf5", NOISE[17 * RATE :], START + 17)
    (tmp_path / "bad.lcf").write_text("H H1_X 1399999984 good.hdf5")
    (tmp_path / "gone.lcf").write_text("H X 1399999984 32 file:///nowhere/H-X-1399999984-32.gwf")
    (tmp_path / "far.lcf").write_text("H-X-1300000000-32.gwf\nL-X-1399999984-32.gwf")
    write_gwosc(tmp_path / "counts.hdf5", NOISE * 1e22)
    write_gwosc(tmp_path / "zeros.hdf5", NOISE * 0)
    TimeSeriesDict({name: create_series(name=name) for name in ("H1:A", "H1:B")}).write(
        str(tmp_path / "two.gwf")
    )
    with pytest.raises(InputError, match=message):
        prepare_h1(tmp_path, **detector)


def format_spectrum_rows(exponent=1.0, low=10, separator=" "):
    f = np.arange(low, 400.0)
    return [
        f"{x}{separator}{y**exponent}" for x, y in zip(f, compute_design_psd("H1", f), strict=True)
    ]


def read_given_psd(directory, key, rows, newline="\n"):
    (directory / "spectrum.txt").write_bytes(newline.join(rows).encode())
    detector = {"strain": "simulated", key: "spectrum.txt"}
    return prepare_h1(directory, ["glitch"], {"f_low": 20}, **detector).given_psd


def test_spectrum_does_not_depend_on_text_format(tmp_path):
    expected = read_given_psd(tmp_path, "psd", format_spectrum_rows())
    spreadsheet = [
        "\ufeffFrequency (Hz),PSD",
        "0,0",
        "5,inf",
        *format_spectrum_rows(separator=","),
        "500,1",
        ",",
        "",
    ]
    assert np.array_equal(read_given_psd(tmp_path, "psd", spreadsheet, "\r\n"), expected)
    decimal_commas = [row.replace(".", ",") for row in format_spectrum_rows(separator=";")]
    assert np.array_equal(read_given_psd(tmp_path, "psd", ["f;S", *decimal_commas]), expected)
    tiny_filler = ["0 1e-60", "1 1e-60", *format_spectrum_rows(0.5)]
    assert read_given_psd(tmp_path, "asd", tiny_filler) == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("key", "rows", "message"),
    [
        ("psd", format_spectrum_rows(0.5), "use the key asd"),
        ("asd", format_spectrum_rows(), "use the key psd"),
        ("psd", format_spectrum_rows(low=25), "covers 25 to 399 Hz, but the band runs from 20"),
        (
            "psd",
            [*format_spectrum_rows(), "100.5 0"],
            "zero, negative, infinite or filler values in the band",
        ),
        ("psd", [*format_spectrum_rows(), "100 1e-40"], "gives two values at 100 Hz"),
        ("psd", ["10 1e-46 3"], "line 1 is not a frequency and a value"),
    ],
)
def test_invalid_spectrum_error_names_key_and_cause(tmp_path, key, rows, message):
    with pytest.raises(InputError, match=f"detectors.H1.{key}: .*{message}"):
        read_given_psd(tmp_path, key, rows)


def test_simulated_noise_has_the_given_psd(tmp_path):
    inputs = prepare_h1(tmp_path, ["glitch"], {"duration": 64, "roll_off": 8}, strain="simulated")
    segment = inputs.segment
    whitened = (
        segment.compute_weights(inputs.given_psd)
        * np.abs(segment.strain) ** 2
        / (2 * segment.window_power)
    )
    assert whitened.mean() == pytest.approx(1, abs=0.03)


def test_injections_have_the_requested_snr_or_distance(tmp_path):
    def measure_injection(**overrides):
        noise_only = create_small_event(models=["cbc"], injection=None, simulation={})
        baseline, inputs = (
            prepare_tree(tmp_path, tree) for tree in (noise_only, noise_only | overrides)
        )
        difference = np.abs(inputs.segment.strain - baseline.segment.strain) ** 2
        weights = inputs.segment.compute_weights(inputs.given_psd)
        return np.sqrt(np.sum(weights * difference)), inputs.injection

    binary = create_small_event()["injection"]
    snr, parameters = measure_injection(injection=binary)
    assert snr == pytest.approx(binary["network_snr"], rel=2e-3)
    farther = binary | {
        "network_snr": None,
        "luminosity_distance": 2 * parameters["luminosity_distance"],
    }
    assert measure_injection(injection=farther)[0] == pytest.approx(snr / 2)
    assert measure_injection(simulation=create_small_event()["simulation"])[0] == pytest.approx(
        25, rel=2e-3
    )
