"""The files of a finished run, and the Python interface to them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import chirpsieve
from chirpsieve.models.joint.likelihood import compute_reference_log_likelihood
from chirpsieve.storage.result import RESULT_FORMAT, read_result
from chirpsieve.waveforms.approximant import compute_design_psd
from products.helpers import (
    MARKUP,
    ParsedPage,
    read_cleaned_channels,
    read_summary,
    run_command,
    run_config,
)
from support import (
    ALIGNED_PRIOR,
    TRIGGER,
    create_small_event,
    read_datasets,
    read_samples,
    write_config,
)

FIGURES = {"strain", "qscan", "corner", "sky", "psd", "wavelets", "traces", "swaps"}


@pytest.fixture(scope="module")
def run(joint_run):
    return chirpsieve.Run(joint_run)


def test_samples_have_bilby_names_and_equal_row_counts_per_ladder(joint_run):
    samples = read_samples(joint_run)
    assert set(samples.dtype.names) >= {
        *("chirp_mass", "mass_ratio", "mass_1", "mass_2", "spin_1z", "spin_2z", "chi_eff"),
        *("luminosity_distance", "theta_jn", "ra", "dec", "psi", "phase", "geocent_time"),
        *("lambda_1", "lambda_2", "log_likelihood", "log_prior", "ladder", "sweep"),
        *("n_wavelets_H1", "n_wavelets_L1"),
    }
    assert np.bincount(samples["ladder"]).tolist() == [samples.size // 2] * 2
    assert all(np.isfinite(samples[name]).all() for name in samples.dtype.names)


def test_each_draw_is_a_row_of_the_samples(joint_run):
    result = read_result(joint_run)
    rows = {(row["ladder"], row["sweep"]): row for row in result.samples}
    draw_rows = [rows[key] for key in zip(result.draw_ladders, result.draw_sweeps, strict=True)]
    counts = [len(draw["glitch"].wavelets["L1"]) for draw in result.draws]
    assert counts == [row["n_wavelets_L1"] for row in draw_rows]
    log_likelihood = compute_reference_log_likelihood(
        result.segment, result.fair_draw_residual, result.fair_draw_psds
    )
    assert log_likelihood == pytest.approx(draw_rows[-1]["log_likelihood"], rel=0, abs=0.05)


def test_summary_recovers_the_simulated_values(joint_run, run):
    summary = read_summary(joint_run)
    assert summary["status"] == "converged"
    assert summary["binary"]["chirp_mass"]["median"] == np.median(run.samples["chirp_mass"])
    assert summary["network_snr"]["median"] == pytest.approx(18, abs=3)
    assert summary["glitch"]["L1"]["probability"] == 1
    snr = summary["glitch"]["L1"]["snr"]
    assert snr["5%"] < summary["glitch"]["L1"]["subtracted_snr"] < snr["95%"]
    assert summary["glitch"]["H1"]["probability"] < 0.5
    assert summary["glitch"]["H1"]["subtracted_snr"] == 0
    assert all(tests["gaussian"] for tests in summary["residual"].values())
    assert all((joint_run / name).is_file() for name in summary["files"])
    assert run.summary == {k: v for k, v in summary.items() if k not in ("files", "cpu_seconds")}


def test_subtracted_glitch_has_the_simulated_snr(run):
    assert run.summary["glitch"]["L1"]["subtracted_snr"] == pytest.approx(25, abs=4)


def test_psd_file_covers_the_band_at_the_true_level(joint_run, run):
    for name in run.detectors:
        f, psd = np.loadtxt(joint_run / f"psd/{name}.dat").T
        settings, band = run.config["detectors"][name], run.psd(name)
        assert f[0] <= settings["f_low"] < settings["f_high"] <= f[-1]
        assert np.median(psd / compute_design_psd(name, f)) == pytest.approx(1, abs=0.15)
        assert np.array_equal(band.median.frequencies.value, f)
        assert np.allclose(band.median.value / psd, 1)
        assert (band.lower < band.median).all()
        assert (band.median < band.upper).all()


def test_reconstructions_leave_a_unit_variance_residual(run):
    data = run.whitened("L1")
    binary, glitch = (run.reconstruction(model, "L1") for model in ("cbc", "glitch"))
    residual = (data - binary.median - glitch.median).crop(TRIGGER - 0.6, TRIGGER + 0.6)
    assert data.abs().max().value > 6
    assert residual.value.std() == pytest.approx(1, abs=0.1)
    assert residual.abs().max().value < 4.5
    assert (binary.lower <= binary.upper).all()
    peak = glitch.median.times.value[np.abs(glitch.median.value).argmax()]
    assert peak - TRIGGER == pytest.approx(-0.03, abs=0.01)


def test_api_cleaned_strain_equals_the_written_channels(joint_run, run):
    original, glitch, subtracted = read_cleaned_channels(joint_run / "clean", "L1")
    assert np.array_equal(run.cleaned("L1").value, subtracted.value)
    assert np.array_equal(run.glitch("L1", original).value, glitch.value)
    assert not np.array_equal(run.cleaned("L1", draw=0).value, subtracted.value)
    t0, f0 = min(run.wavelets("L1", -1), key=lambda row: abs(row[0] - TRIGGER + 0.03))[:2]
    assert (t0 - TRIGGER, f0) == pytest.approx((-0.03, 70), rel=0.2)


def test_api_rejects_unknown_detectors_models_and_draws(run):
    with pytest.raises(chirpsieve.InputError, match="V1: is not among"):
        run.psd("V1")
    with pytest.raises(chirpsieve.InputError, match="noise: is not among"):
        run.reconstruction("noise", "H1")
    with pytest.raises(chirpsieve.InputError, match="kept draws 0 to"):
        run.cleaned("L1", run.draws)


def test_analyse_runs_a_config_with_overrides(tmp_path):
    config = write_config(tmp_path, create_small_event(injection=None, simulation={}))
    overrides = {"models": ["noise"], "sampler.temperatures": np.int64(1), "name": "a: b"}
    run = chirpsieve.analyse(config, tmp_path / "run", overrides)
    assert (run.config["name"], run.config["models"]) == ("a: b", ["noise"])
    assert run.samples.size == 80
    assert ParsedPage(run.folder / "report.html").tags.count("img") == 4
    with pytest.raises(chirpsieve.InputError, match="did you mean seed"):
        chirpsieve.analyse(config, tmp_path / "other", {"sampler.sead": 1})


def test_report_is_self_contained_starts_with_the_verdict_and_escapes_the_name(joint_run):
    page = ParsedPage(joint_run / "report.html")
    assert {path.stem for path in joint_run.glob("figures/*.png")} == FIGURES
    assert len(page.urls) == len(FIGURES)
    assert all(url.startswith("data:image/png;base64,") for url in page.urls)
    assert MARKUP in page.text
    assert "script" not in page.tags
    verdict = page.text[: page.text.index("Data and fit")]
    for phrase in ("Converged.", "Chirp mass", "Probability of a glitch", "Residual is Gaussian"):
        assert phrase in verdict


def test_report_command_needs_only_the_result_file(joint_run, tmp_path):
    shutil.copy(joint_run / "result.h5", tmp_path)
    run_command("report", tmp_path, "--format", "pdf")
    assert (tmp_path / "report.html").read_bytes() == (joint_run / "report.html").read_bytes()
    assert {path.stem for path in tmp_path.glob("figures/*.pdf")} == FIGURES
    assert "another run's directory" in run_command(
        "report", tmp_path, "--out", joint_run, expected_status=2
    )


def test_products_from_the_checkpoint_equal_those_of_the_run(joint_run, tmp_path):
    assert "marked converged" in run_command("products", joint_run, "--out", tmp_path)
    assert read_datasets(tmp_path) == read_datasets(joint_run)
    assert read_summary(tmp_path)["files"] == read_summary(joint_run)["files"]


def test_newer_or_corrupt_result_is_rejected(joint_run, tmp_path):
    path = shutil.copy(joint_run / "result.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = RESULT_FORMAT + 1
    assert "needs a newer chirpsieve" in run_command("report", tmp_path, expected_status=2)
    Path(path).write_bytes(Path(path).read_bytes()[:5000])
    assert "is damaged" in run_command("report", tmp_path, expected_status=2)
    assert "not a run directory" in run_command("report", tmp_path / "missing", expected_status=2)


def test_report_can_be_written_after_a_run_without_one(tmp_path):
    sampler = {"ladders": 2, "temperatures": 1, "max_sweeps": 8}
    directory = run_config(
        tmp_path, create_small_event(models=["noise"], sampler=sampler, report=False)
    )
    assert {"report.html", "figures"}.isdisjoint(path.name for path in directory.iterdir())
    run_command("report", directory)
    assert ParsedPage(directory / "report.html").tags.count("img")


def test_result_of_the_first_release_is_readable(tmp_path):
    """format_1/ represents users' files, so it must never be regenerated."""
    directory = Path(__file__).with_name("format_1")
    run, expected = chirpsieve.Run(directory), json.loads((directory / "expected.json").read_text())
    glitch = run.glitch("L1", run.whitened("L1"))
    actual = {
        "chirp_mass_source": np.median(run.source_frame()["chirp_mass_source"]),
        "psd": run.psd("H1").median.value.mean(),
        "binary": run.reconstruction("cbc", "H1").upper.value.max(),
        "glitch_peak": glitch.value.max(),
        "glitch_time": glitch.times.value[glitch.value.argmax()] - TRIGGER,
        "drawn_glitch_peak": run.glitch("L1", glitch, draw=3).value.max(),
    }
    assert actual == pytest.approx(expected, rel=1e-6, abs=0)
    run_command("report", directory, "--out", tmp_path)
    assert ParsedPage(tmp_path / "report.html").tags.count("img") == len(FIGURES)


@pytest.mark.parametrize(
    ("module", "forbidden"),
    [("run.worker", {"matplotlib", "gwpy"}), ("products.report", {"gwpy", "arviz_stats"})],
)
def test_slow_libraries_are_not_imported(module, forbidden):
    code = f"import sys, chirpsieve.cli, chirpsieve.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not forbidden & set(loaded.decode().split())


def test_products_are_finite_for_unequal_bands_a_notch_and_an_odd_rate(tmp_path):
    bands = {"H1": {"f_high": 100}, "L1": {}, "V1": {"f_low": 60.1, "f_high": 200.3}}
    tree = create_small_event(
        detectors={name: {"strain": "simulated"} | band for name, band in bands.items()},
        segment={"duration": 3, "post_trigger": 1, "sample_rate": 600, "notches": [[70, 75]]},
        cbc=ALIGNED_PRIOR | {"spin_max": 0},
        sampler={"ladders": 3, "temperatures": 1, "max_sweeps": 8},
    )
    directory = run_config(tmp_path, tree)
    assert not re.search(r"NaN|Infinity", (directory / "summary.json").read_text())
    assert not re.search(r"\bnan\b|\binf\b", ParsedPage(directory / "report.html").text)
    f, psd = np.loadtxt(directory / "psd/V1.dat").T
    assert f[0] <= 60.1 < 200.3 <= f[-1]
    assert (np.isfinite(psd) & (psd > 0)).all()
    assert all(len(read_cleaned_channels(directory / "clean", name, "gwf")[2]) for name in bands)
