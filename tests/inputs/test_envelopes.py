"""Calibration envelopes, and injections with precessing spins."""

import numpy as np
import pytest

from binaries import create_envelope, write_envelope
from chirpsieve.config.load import load_config
from chirpsieve.data.inputs import InputReader
from chirpsieve.errors import InputError
from support import create_small_event, write_config

PRECESSING_BINARY = create_small_event()["injection"] | {
    "a_1": 0.8,
    "tilt_1": 1.2,
    "a_2": 0.3,
    "phi_jl": 2,
}


def prepare_small_event(directory, *overrides, **sections):
    path = write_config(directory, create_small_event(simulation={}, **sections))
    return InputReader(directory).prepare_inputs(load_config(path, overrides))


def read_calibration_priors(directory, *overrides):
    inputs = prepare_small_event(
        directory, "detectors.L1.calibration=envelope.txt", *overrides, injection=None
    )
    return inputs.calibration_priors


def modify_envelope(rows, values):
    columns = create_envelope()
    columns[rows] = values
    return columns


def test_calibration_is_disabled_without_a_file_or_a_binary(tmp_path, caplog):
    write_envelope(tmp_path)
    assert prepare_small_event(tmp_path, injection=None).calibration_priors == {}
    assert read_calibration_priors(tmp_path, "models=[noise]") == {}
    assert "models lacks cbc" in caplog.text


def test_nodes_span_the_detector_band(tmp_path):
    write_envelope(tmp_path)
    priors = read_calibration_priors(tmp_path, "detectors.L1.f_low=30", "cbc.calibration_nodes=5")
    assert list(priors) == ["L1"]
    assert priors["L1"][0] == pytest.approx(np.geomspace(30, 224, 5))


def test_envelope_in_spreadsheet_format_is_read(tmp_path):
    path = write_envelope(tmp_path)
    expected = read_calibration_priors(tmp_path)["L1"]
    rows = [";".join(map(str, row)).replace(".", ",") for row in create_envelope().T[::-1]]
    path.write_text("\r\n".join(["L1 calibration", "f;m;p;m;p;m;p", *rows]), encoding="utf-8-sig")
    assert read_calibration_priors(tmp_path)["L1"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (create_envelope()[:2], "line 2 is not a frequency, then a magnitude"),
        (create_envelope()[:, 80:], "covers 41.* to 2000 Hz, but the band runs from 24"),
        (modify_envelope([1, 3, 5], create_envelope()[[1, 3, 5]] - 1), "not a factor near 1"),
        (modify_envelope([2, 4, 6], np.degrees(create_envelope()[[2, 4, 6]])), "degrees"),
        (create_envelope()[[0, 3, 4, 1, 2, 5, 6]], "median is not between"),
        (create_envelope(width=0), "nothing to fit"),
        (modify_envelope([4], np.nan), "NaN"),
        (None, "No such file"),
    ],
)
def test_invalid_envelope_error_names_key_and_cause(tmp_path, columns, message):
    if columns is not None:
        write_envelope(tmp_path, columns)
    with pytest.raises(InputError, match=f"detectors.L1.calibration: .*envelope.txt: .*{message}"):
        read_calibration_priors(tmp_path)


def test_injection_accepts_spin_magnitudes_and_tilts(tmp_path):
    binary = prepare_small_event(
        tmp_path, "cbc.approximant=IMRPhenomXPHM", injection=PRECESSING_BINARY
    ).injection
    assert binary["spin_1z"] == pytest.approx(0.8 * np.cos(1.2))
    assert binary["chi_p"] == pytest.approx(0.8 * np.sin(1.2))
    assert np.hypot(binary["spin_1x"], binary["spin_1y"]) == pytest.approx(binary["chi_p"])


def test_tilt_of_pi_equals_a_negative_aligned_spin(tmp_path):
    binary = create_small_event()["injection"]
    aligned, antialigned_tilt = (
        prepare_small_event(tmp_path, injection=binary | spin).segment.strain
        for spin in ({"spin_1z": -0.5}, {"a_1": 0.5, "tilt_1": 3.1416})
    )
    assert np.abs(aligned - antialigned_tilt).max() < 1e-6 * np.abs(aligned).max()


@pytest.mark.parametrize(
    ("spins", "message"),
    [
        ({}, "IMRPhenomXAS has only aligned spins"),
        ({"spin_2z": 0.1}, "not both"),
        ({"a_1": 0, "a_2": 0}, "a tilt needs its spin's magnitude"),
    ],
)
def test_invalid_injection_spins_are_rejected(tmp_path, spins, message):
    with pytest.raises(InputError, match=message):
        prepare_small_event(tmp_path, injection=PRECESSING_BINARY | spins)
