"""A band stays inside the strain's passband, the PSD file and the calibration envelope."""

from functools import cache, partial

import numpy as np
import pytest
from gwpy.timeseries import TimeSeries
from scipy import signal

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from chirpsieve.data.passband import Passband, estimate_passband
from chirpsieve.data.simulate import simulate_noise
from chirpsieve.data.strain import Strain
from chirpsieve.errors import InputError
from chirpsieve.waveforms.approximant import compute_design_psd
from real_files import get_real_data_path

RATE, START, TRIGGER = 1024, 1_400_000_000, 1_400_000_040
DEFAULT_BAND = (20, 409)


@cache
def draw_noise(detector="H1"):
    """Return 64 s of noise with the design PSD of `detector`."""
    return simulate_noise(detector, partial(compute_design_psd, detector), (0, 0), RATE, 1).values


def apply_filter(values, design, kind, corner, rate=RATE):
    """Return the filtered `values`, and a function from Hz to the amplitude response."""
    f = np.fft.rfftfreq(values.size, 1 / rate)
    if design == "brick_wall":
        response = 1.0 * (f >= corner if kind == "highpass" else f <= corner)
        filtered = np.fft.irfft(np.fft.rfft(values) * response)
    elif design == "fir":
        taps = signal.firwin(rate // 4 + 1, corner, pass_zero=kind, fs=rate)
        response = np.abs(np.fft.rfft(taps, values.size))
        filtered = signal.oaconvolve(values, taps, "same")
    else:
        direction, order = design.rsplit("_", 1)
        sections = signal.butter(int(order), corner, kind, fs=rate, output="sos")
        response = np.abs(signal.freqz_sos(sections, f, fs=rate)[1])
        if direction == "forward":
            filtered = signal.sosfilt(sections, values)
        else:
            filtered, response = signal.sosfiltfilt(sections, values), response**2
    return filtered, partial(np.interp, xp=f, fp=response)


def write_strain(directory, values, rate=RATE):
    TimeSeries(values, t0=START, sample_rate=rate, name="H1:STRAIN").write(directory / "strain.h5")


def write_band_passed_strain(directory):
    write_strain(directory, apply_filter(draw_noise(), "zero_phase_8", "bandpass", (35, 250))[0])


def prepare_inputs(directory, segment=None, *, check_passband=True, models="noise", **detector):
    tree = {
        "trigger_time": TRIGGER,
        "detectors": {"H1": {"strain": "strain.h5"} | detector},
        "models": models,
        "segment": {"duration": 4, "sample_rate": RATE} | (segment or {}),
    }
    reader = InputReader(directory, check_passband=check_passband)
    return reader.prepare_inputs(Config.model_validate(tree))


def resolve_band(directory, segment=None, **options):
    return prepare_inputs(directory, segment, **options).config.detectors["H1"].band


@pytest.mark.parametrize(
    "design", ["brick_wall", "fir", "forward_4", "forward_8", "zero_phase_4", "zero_phase_8"]
)
@pytest.mark.parametrize(("kind", "corner"), [("highpass", 35), ("lowpass", 250)])
def test_passband_ends_where_the_response_is_close_to_one(design, kind, corner):
    values, compute_response = apply_filter(draw_noise(), design, kind, corner)
    passband = estimate_passband(Strain(0, RATE, values), 32)
    if kind == "highpass":
        assert corner < passband.low < 3 * corner
        assert compute_response(passband.low) > 0.93
        assert passband.high == np.inf
    else:
        assert corner / 2 < passband.high < corner
        assert compute_response(passband.high) > 0.93
        assert passband.low == 0


@pytest.mark.parametrize("duration", [1, 4, 16, 64])
def test_unfiltered_noise_has_no_passband_edge(duration):
    white_noise = 1e-22 * np.random.default_rng(0).standard_normal(64 * RATE)
    for values in (white_noise, *map(draw_noise, ("H1", "V1", "K1"))):
        assert estimate_passband(Strain(0, RATE, values[: duration * RATE]), 0) == Passband()


def test_lines_narrow_holes_and_a_loud_glitch_are_not_filters():
    times = np.arange(64 * RATE) / RATE
    notch = signal.butter(4, (59, 61), "bandstop", fs=RATE, output="sos")
    values = signal.sosfiltfilt(notch, draw_noise())
    values += sum(1e-20 * np.sin(2 * np.pi * f * times) for f in (17.1, 35.9, 331.3, 500.2))
    values += 1e-18 * np.exp(-(((times - 30) / 0.01) ** 2))
    assert estimate_passband(Strain(0, RATE, values), 32) == Passband()


@pytest.mark.parametrize(("design", "corner"), [("brick_wall", 20), ("zero_phase_8", 15)])
def test_high_pass_below_a_given_band_is_accepted(tmp_path, design, corner):
    write_strain(tmp_path, apply_filter(draw_noise(), design, "highpass", corner)[0])
    assert resolve_band(tmp_path, {"f_low": 20}) == DEFAULT_BAND


def test_automatic_band_is_narrowed_equally_for_any_duration(tmp_path, caplog):
    write_band_passed_strain(tmp_path)
    f_low, f_high = band = resolve_band(tmp_path)
    assert 40 < f_low < 55
    assert 180 < f_high < 230
    assert f"H1: f_low is raised to {f_low:g} Hz, because the strain is filtered" in caplog.text
    assert f"H1: f_high is lowered to {f_high:g} Hz" in caplog.text
    assert resolve_band(tmp_path, {"duration": 32, "sample_rate": 2048}) == band
    assert resolve_band(tmp_path, {"f_low": f_low, "f_high": f_high}) == band
    assert resolve_band(tmp_path, {"f_high": None}, f_low=60) == (60, f_high)


@pytest.mark.parametrize(
    ("segment", "detector", "message"),
    [
        ({"f_low": 20}, {}, "segment.f_low is 20 Hz"),
        ({"f_low": 60}, {"f_low": 25}, "detectors.H1.f_low is 25 Hz"),
        ({"f_high": 400}, {}, "segment.f_high is 400 Hz"),
    ],
)
def test_given_edge_outside_the_passband_is_refused(tmp_path, segment, detector, message):
    write_band_passed_strain(tmp_path)
    pattern = rf"detectors.H1.strain: .*filtered, with a passband .*below \d+ Hz, but {message}"
    with pytest.raises(InputError, match=pattern):
        resolve_band(tmp_path, segment, **detector)


def test_stopband_inside_a_notch_is_accepted(tmp_path):
    write_band_passed_strain(tmp_path)
    segment = {"f_low": 20, "f_high": 400, "notches": [[18, 50], [200, 420]]}
    assert resolve_band(tmp_path, segment) == (20, 400)


def test_disabled_check_keeps_the_band_and_the_fingerprints(tmp_path):
    write_strain(tmp_path, apply_filter(draw_noise(), "zero_phase_8", "highpass", 35)[0])
    unchecked = prepare_inputs(tmp_path, {"f_low": 20}, check_passband=False)
    assert unchecked.config.detectors["H1"].band == DEFAULT_BAND
    assert unchecked.fingerprints == prepare_inputs(tmp_path).fingerprints


def test_upsampled_strain_is_analyzed_below_its_original_nyquist_frequency(tmp_path):
    write_strain(tmp_path, signal.resample_poly(draw_noise(), 4, 1), 4 * RATE)
    f_low, f_high = resolve_band(tmp_path, {"sample_rate": 4 * RATE})
    assert f_low == 20
    assert 350 < f_high < 470


def test_uncalibrated_filtered_strain_is_refused_as_uncalibrated(tmp_path):
    write_strain(tmp_path, 1e22 * apply_filter(draw_noise(), "fir", "highpass", 35)[0])
    with pytest.raises(InputError, match="is not calibrated strain"):
        resolve_band(tmp_path, {"f_low": 20})


def test_automatic_band_stays_inside_the_valid_rows_of_a_psd_file(tmp_path, caplog):
    np.savetxt(tmp_path / "psd.txt", [[0, 0], [23, 1], [23.3, 1e-46], [300, 1e-46], [512, np.inf]])
    resolve = partial(resolve_band, tmp_path, strain="simulated", psd="psd.txt")
    assert resolve() == (23.3, 300)
    assert "detectors.H1.psd is valid from 23.3 to 300 Hz" in caplog.text
    for segment in ({"f_low": 20}, {"f_high": 400}):
        with pytest.raises(InputError, match=r"detectors.H1.psd: .*filler values in the band"):
            resolve(segment)
    with pytest.raises(InputError, match=r"nothing is left of the band .*psd is valid from 23.3"):
        resolve({"f_low": 310})


def test_automatic_band_follows_an_envelope_only_slightly(tmp_path):
    def resolve_with_envelope(first_frequency, segment=None, models="cbc+noise"):
        rows = [[f, 1, 0, 0.9, -0.1, 1.1, 0.1] for f in (first_frequency, 2000)]
        np.savetxt(tmp_path / "envelope.txt", rows)
        files = {"strain": "simulated", "calibration": "envelope.txt"}
        return resolve_band(tmp_path, segment, models=models, **files)

    assert resolve_with_envelope(21.6) == (21.6, 448)
    assert resolve_with_envelope(21.6, models="noise") == (20, 448)
    for first_frequency, segment in ((21.6, {"f_low": 20}), (40, None)):
        with pytest.raises(InputError, match=f"calibration: .*covers {first_frequency} to 2000"):
            resolve_with_envelope(first_frequency, segment)


@pytest.mark.parametrize("detector", ["H1", "L1"])
def test_gw150914_is_narrowed_only_after_a_high_pass(detector):
    path = get_real_data_path("formats") / f"{detector[0]}-{detector}_LOSC_4_V2-1126259446-32.gwf"
    values = TimeSeries.read(path, f"{detector}:LOSC-STRAIN").value
    unfiltered = estimate_passband(Strain(0, 4096, values), 16)
    assert unfiltered.min_f_low < 10
    assert unfiltered.max_f_high >= 1700
    values, compute_response = apply_filter(values, "zero_phase_8", "highpass", 35, 4096)
    filtered = estimate_passband(Strain(0, 4096, values), 16)
    assert filtered.min_f_low > 35
    assert filtered.low < 55
    assert compute_response(filtered.low) > 0.95
