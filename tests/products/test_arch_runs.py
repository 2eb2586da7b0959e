"""A run on scattered light that is not of the model's own form, overlapped by a blip."""

import numpy as np
import pytest

import chirpsieve
from products.helpers import (
    ParsedPage,
    compute_snr,
    compute_wavelet,
    draw_design_noise,
    read_cleaned_channels,
    run_command,
    run_config,
    write_design_psd,
    write_strain,
)
from support import TRIGGER

RATE, START, BAND = 512, 1_399_999_990, (20, 200)


@pytest.fixture(scope="module")
def arch_run(tmp_path_factory):
    """The run, and the injected glitch."""
    t = START - TRIGGER + np.arange(20 * RATE) / RATE
    # Half a period of the scatterer's motion, which lasts 3 s and peaks at 14 Hz.
    angle = np.pi * np.clip(t / 3, -0.5, 0.5)
    phase = 2 * 14 * 3 * np.sin(angle)
    arch = np.cos(angle) * (np.cos(2 * phase) + 0.3 * np.cos(3 * phase + 1))
    blip = compute_wavelet(t - 0.2, 90, 3)
    glitch = 50 * arch / compute_snr(arch, RATE, BAND) + 20 * blip / compute_snr(blip, RATE, BAND)
    directory = tmp_path_factory.mktemp("arches")
    write_strain(directory / "H1.hdf5", draw_design_noise(2, t.size, RATE) + glitch, START, RATE)
    write_design_psd(directory / "psd.dat")
    tree = {
        "trigger_time": TRIGGER,
        "detectors": {"H1": {"strain": "H1.hdf5", "psd": "psd.dat"}},
        "segment": {"duration": 4, "sample_rate": RATE, "f_low": BAND[0], "f_high": BAND[1]},
        "models": ["glitch", "arches"],
        "sampler": {"ladders": 2, "temperatures": 1, "max_sweeps": 30},
    }
    return chirpsieve.Run(run_config(directory, tree)), glitch


def test_arch_and_blip_are_fitted_by_their_own_models(arch_run):
    run, _ = arch_run
    arches, glitch = run.summary["arches"]["H1"], run.summary["glitch"]["H1"]
    assert (arches["probability"], arches["count"]["median"]) == (1, 1)
    assert arches["snr"]["median"] == pytest.approx(50, abs=4)
    assert np.median(run.samples["glitch_snr_H1"]) == pytest.approx(20, abs=4)
    assert glitch["wavelets"]["median"] <= 2
    assert glitch["snr"]["median"] == pytest.approx(np.hypot(50, 20), abs=4)
    assert run.summary["residual"]["H1"]["gaussian"]
    assert "SNR of the arches" in ParsedPage(run.folder / "report.html").text


def test_api_returns_the_frequency_track(arch_run):
    run, _ = arch_run
    tracks, terms = run.arches("H1", -1)
    track, harmonic = terms[terms[:, 3].argmax(), :2]
    center_time, half_duration, _, _, *coefficients = tracks[int(track), :16]
    fundamental = (
        np.sin(np.arange(1, 13) * np.pi / 2 * ((TRIGGER - center_time) / half_duration + 1))
        @ coefficients
    )
    assert harmonic * fundamental == pytest.approx(28, abs=0.5)
    assert run.reconstruction("arches", "H1").median.abs().max().value > 3


def test_arches_are_subtracted_by_the_run_and_by_the_clean_command(arch_run, tmp_path):
    run, injected = arch_run
    median = read_cleaned_channels(run.folder / "clean", "H1")[1].value
    run_command("clean", run.folder, "--out", tmp_path)
    assert np.array_equal(read_cleaned_channels(tmp_path / "median", "H1")[1].value, median)
    run_command("clean", run.folder, "--draws", 1, "--out", tmp_path)
    # Thirty parameters absorb noise of SNR 5.5, and a draw is equally far from their best fit.
    assert compute_snr(injected - median, RATE, BAND) < 8
    assert (
        compute_snr(
            injected - read_cleaned_channels(tmp_path / "draw_0001", "H1")[1].value, RATE, BAND
        )
        < 11
    )
