import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chirpsieve.data.strain import Strain
from chirpsieve.models.glitch.state import GlitchState
from chirpsieve.models.glitch.summary import GlitchSummary
from chirpsieve.products.clean import write_cleaned_strain
from chirpsieve.products.frames import write_frames
from chirpsieve.products.subtraction import Subtraction
from products.helpers import (
    ParsedPage,
    compute_snr,
    compute_wavelet,
    compute_whitened_spectrum,
    draw_design_noise,
    read_cleaned_channels,
    read_summary,
    run_command,
    run_config,
    write_design_psd,
    write_strain,
)
from support import TRIGGER, compute_psd_with_lines, create_empty_segment, read_samples

HIGH_RATE, BAND = 16384, (20, 448)
# Off the analysis's sample grid.
HIGH_RATE_START = 1_399_999_988 + 5 / HIGH_RATE
HIGH_RATE_FILE = "<img src=x> {{ 7*7 }}.hdf5"
LOW_RATE, LONG_START, LONG_DURATION = 256, 1_399_998_500, 3000


def create_wavelet_estimate(segment, row):
    """Return the glitch estimate in H1 of a draw with the one wavelet `row`."""
    draw = {"glitch": GlitchState({"H1": np.array([row])})}
    return Subtraction([GlitchSummary()], segment, "H1").compute_draw(draw)


def run_glitch_fit(directory, file, values, start, rate, segment):
    write_strain(directory / file, values, start, rate)
    write_design_psd(directory / "psd.dat")
    tree = {
        "trigger_time": TRIGGER,
        "detectors": {"H1": {"strain": file, "psd": "psd.dat"}},
        "segment": {"duration": 4, "post_trigger": 2} | segment,
        "models": ["glitch"],
        "sampler": {"ladders": 2, "temperatures": 1, "effective_samples": 100, "max_sweeps": 400},
    }
    return run_config(directory, tree)


@pytest.fixture(scope="module")
def high_rate_run(tmp_path_factory):
    """A 1024 Hz run of 16384 Hz strain, that strain, and its glitch, wider than the band."""
    t = HIGH_RATE_START - TRIGGER + np.arange(24 * HIGH_RATE) / HIGH_RATE
    glitch = compute_wavelet(t - 0.01234, 300, 3) + 3 * compute_wavelet(t + 0.05, 28, 4)
    glitch *= 1000 / compute_snr(glitch, HIGH_RATE, BAND)
    values = draw_design_noise(0, t.size, HIGH_RATE) + glitch
    segment = {"sample_rate": 1024, "f_low": BAND[0], "f_high": BAND[1]}
    directory = tmp_path_factory.mktemp("fast")
    return (
        run_glitch_fit(directory, HIGH_RATE_FILE, values, HIGH_RATE_START, HIGH_RATE, segment),
        values,
        glitch,
    )


@pytest.fixture(scope="module")
def long_input_run(tmp_path_factory):
    """A run of a long single-precision file with NaN far from the segment, and its strain."""
    t = LONG_START - TRIGGER + np.arange(LONG_DURATION * LOW_RATE) / LOW_RATE
    values = (draw_design_noise(1, t.size, LOW_RATE) + 2e-21 * compute_wavelet(t, 50, 6)).astype(
        np.float32
    )
    values[(np.abs(t - 300) < 1) | (np.abs(t + 1000) < 1)] = np.nan
    segment = {"sample_rate": LOW_RATE, "f_high": 100}
    directory = tmp_path_factory.mktemp("long")
    return run_glitch_fit(directory, "H1.hdf5", values, LONG_START, LOW_RATE, segment), values


def test_channels_sum_to_the_input_and_distant_samples_are_unchanged(high_rate_run):
    run, values, _ = high_rate_run
    original, glitch, subtracted = read_cleaned_channels(run / "clean", "H1")
    assert (original.t0.value, original.sample_rate.value, original.dtype) == (
        HIGH_RATE_START,
        HIGH_RATE,
        float,
    )
    assert np.array_equal(original.value, values)
    assert np.array_equal(subtracted.value, values - glitch.value)
    far = np.abs(original.times.value - TRIGGER) > 3.001
    assert np.array_equal(subtracted.value[far], values[far])
    assert (run / "clean/H-H1_CHIRPSIEVE-1399999988-25.gwf").exists()


def test_glitch_at_16_khz_is_removed_in_band_with_no_time_shift(high_rate_run):
    run, _, injected = high_rate_run
    estimated = read_cleaned_channels(run / "clean", "H1")[1].value
    # The noise that two wavelets' ten parameters absorb has an SNR of about 3.
    residual_snr = compute_snr(injected - estimated, HIGH_RATE, BAND)
    assert residual_snr < 6
    (f, a), (_, b) = (
        compute_whitened_spectrum(injected, HIGH_RATE),
        compute_whitened_spectrum(estimated, HIGH_RATE),
    )
    in_band = (f >= BAND[0]) & (f <= BAND[1])
    slope = 2j * np.pi * f[in_band] * a[in_band]
    shift = np.vdot(slope, (b - a)[in_band]).real / np.vdot(slope, slope).real
    assert abs(shift) < 0.2 / HIGH_RATE
    print(f"residual in band: SNR {residual_snr:.2f}; shift {shift:.2g} s")


def test_nothing_is_subtracted_outside_the_transition_bands(high_rate_run, tmp_path):
    run, _, injected = high_rate_run
    run_command("clean", run, "--draws", 1, "--out", tmp_path)
    beyond = [(0, BAND[0] - 2), (BAND[1] + 16, HIGH_RATE)]
    assert min(compute_snr(injected, HIGH_RATE, band) for band in beyond) > 5
    for directory in (run / "clean", tmp_path / "draw_0001"):
        added = np.hypot(
            *(
                compute_snr(read_cleaned_channels(directory, "H1")[1].value, HIGH_RATE, band)
                for band in beyond
            )
        )
        assert added < 0.1
        print(f"{directory.name}: SNR {added:.2g} added beyond the transition")


def test_file_name_is_escaped_in_the_report(high_rate_run):
    page = ParsedPage(high_rate_run[0] / "report.html")
    assert page.text.count(HIGH_RATE_FILE) == 2
    assert all(url.startswith("data:image/png") for url in page.urls)


def test_complete_span_is_in_the_summary_the_file_and_the_output(high_rate_run, tmp_path):
    run = high_rate_run[0]
    span = read_summary(run)["glitch"]["H1"]["complete_span"]
    assert span == pytest.approx([TRIGGER - 1.6, TRIGGER + 1.6], rel=0, abs=1e-3)
    with h5py.File(next(run.glob("clean/*.hdf5"))) as file:
        assert file.attrs["complete_span"].tolist() == span
    assert f"complete from GPS {span[0]:.3f} to" in run_command("clean", run, "--out", tmp_path)


def test_fair_draws_are_distinct_samples_of_the_posterior(high_rate_run, tmp_path):
    run = high_rate_run[0]
    run_command("clean", run, "--draws", 3, "--out", tmp_path / "three")
    run_command("clean", run, "--draws", 1, "--out", tmp_path / "one")
    directories = sorted(tmp_path.glob("three/*"))
    draws = [read_cleaned_channels(directory, "H1")[1].value for directory in directories]
    assert len({draw.tobytes() for draw in draws}) == 3
    rows = {f"ladder {row['ladder']}, sweep {row['sweep']}": row for row in read_samples(run)}
    for directory, draw in zip(directories, draws, strict=True):
        with h5py.File(next(directory.glob("*.hdf5"))) as file:
            row = rows[file.attrs["glitch"]]
        # The segment's bins are every sixth bin of these 24 s.
        f, white = (x[::6] for x in compute_whitened_spectrum(draw, HIGH_RATE))
        draw_snr = np.sqrt(6) * np.linalg.norm(white[(f > BAND[0] - 0.1) & (f < BAND[1] + 0.1)])
        assert draw_snr == pytest.approx(row["glitch_snr_H1"], abs=0.05)
    assert np.array_equal(
        read_cleaned_channels(tmp_path / "one/draw_0001", "H1")[1].value, draws[0]
    )


def test_another_copy_of_the_data_is_cleaned_at_its_own_rate(long_input_run, tmp_path):
    run, start = long_input_run[0], 1_399_999_990
    write_strain(
        tmp_path / "fast.hdf5", draw_design_noise(2, 20 * HIGH_RATE, HIGH_RATE), start, HIGH_RATE
    )
    run_command("clean", run, "--strain", f"H1={tmp_path}/fast.hdf5", "--out", tmp_path)
    fine = read_cleaned_channels(tmp_path / "median", "H1")[1]
    coarse = read_cleaned_channels(run / "clean", "H1")[1].crop(start, start + 20).value
    assert fine.sample_rate.value == HIGH_RATE
    assert np.abs(fine.value[:: HIGH_RATE // LOW_RATE] - coarse).max() < 1e-9 * np.abs(coarse).max()


def test_span_defaults_to_512_s_either_side_and_extends_to_the_whole_input(
    long_input_run, tmp_path
):
    run, values = long_input_run
    default = read_cleaned_channels(run / "clean", "H1")[2]
    assert default.span == (1_399_999_487, 1_400_000_514)
    run_command("clean", run, "--whole", "--out", tmp_path / "whole")
    original, _, whole = read_cleaned_channels(tmp_path / "whole/median", "H1", "gwf")
    assert original.span == (LONG_START, LONG_START + LONG_DURATION)
    assert np.array_equal(original.value, values, equal_nan=True)
    assert np.array_equal(whole.crop(*default.span).value, default.value, equal_nan=True)
    for span in [(1_399_999_999, 1_400_000_000.5), (1_399_999_990, 1_400_001_400)]:
        run_command("clean", run, "--span", *span, "--out", tmp_path / str(span[0]))
        part = read_cleaned_channels(tmp_path / str(span[0]) / "median", "H1")[2]
        assert part.span == span
        assert np.array_equal(part.value, whole.crop(*span).value, equal_nan=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--draws", 0], "should be from 1 to"),
        (["--draws", 99999], "should be from 1 to"),
        (["--span", 1.3e9, 1.31e9], "overlap the segment"),
        (["--span", TRIGGER, "nan"], "overlap the segment"),
        (["--span", TRIGGER, 1.41e9], "data run from GPS"),
        (["--strain", "V1=x.gwf"], "V1: is not among"),
        (["--strain", "H1=missing.gwf"], "no such file"),
        (["--channel", "H1=H1:X"], "needs --strain"),
    ],
)
def test_invalid_arguments_are_rejected_before_anything_is_written(
    long_input_run, tmp_path, arguments, message
):
    assert message in run_command(
        "clean", long_input_run[0], "--out", tmp_path / "out", *arguments, expected_status=2
    )
    assert not (tmp_path / "out").exists()


def test_modified_input_is_rejected(long_input_run, tmp_path):
    run, values = long_input_run
    write_strain(tmp_path / "H1.hdf5", 2 * values, LONG_START, LOW_RATE)
    arguments = ("--whole", "--config-folder", tmp_path, "--out", tmp_path / "out")
    assert "no longer holds the data" in run_command("clean", run, *arguments, expected_status=2)


@settings(max_examples=12)
@given(
    rate=st.sampled_from([600, 1000, 1024, 4096]),
    before=st.integers(0, 150),
    offset=st.integers(0, 4095),
)
def test_gwf_equals_hdf5_on_any_grid(tmp_path_factory, rate, before, offset):
    segment, directory = create_empty_segment(["H1"]), tmp_path_factory.mktemp("grid")
    values = np.random.default_rng(before).standard_normal((before + 6) * rate + offset)
    strain = Strain(segment.start - before - offset / 4096, rate, values)
    estimate = create_wavelet_estimate(segment, [2.0, 100, 12, 1, 0.7])
    write_cleaned_strain(directory, "H1", strain, estimate, "converged")
    frames, hdf5 = (
        read_cleaned_channels(directory, "H1", "gwf"),
        read_cleaned_channels(directory, "H1"),
    )
    for a, b in zip(frames, hdf5, strict=True):
        assert np.array_equal(a.value, b.value)
        assert b.t0.value == strain.start
        # gwpy turns a frame's nanoseconds into a float with an error in the last bit.
        assert abs(a.t0.value - strain.start) <= np.spacing(strain.start)
        assert a.dt.value == b.dt.value == 1 / rate
    t = strain.start - segment.start - 2 + np.arange(values.size) / rate
    assert np.abs(hdf5[1].value - compute_wavelet(t, 100, 12)).max() < 1e-6


def test_unwritable_frame_file_raises_os_error(tmp_path):
    with pytest.raises(OSError, match="cannot write"):
        write_frames(tmp_path / "missing/x.gwf", "x", [{"H1:X": Strain(1e9, 256, np.ones(256))}])


def test_notch_does_not_spread_a_loud_glitch_into_the_taper():
    segment = create_empty_segment(["H1"], notch=(59, 61))
    psd = compute_psd_with_lines(segment)[0]
    estimate = create_wavelet_estimate(segment, [2.0, 60, 3, 4e-20, 0])
    t, power = estimate.compute_power(0, psd)
    assert estimate.compute_snr(0, psd) > 400
    assert np.sqrt(power.sum()) == pytest.approx(estimate.compute_snr(0, psd), rel=0.15)
    assert np.sqrt(power[np.abs(t - 2) > 1.6].sum()) < 3
