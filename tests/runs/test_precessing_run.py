"""An end-to-end run with precession, higher modes and calibration."""

import json
from dataclasses import replace

import numpy as np
import pytest

from binaries import write_envelope
from chirpsieve.models.binary.summary import BinarySummary
from chirpsieve.models.joint.scan import run_scan
from chirpsieve.models.registry import create_posterior
from chirpsieve.storage.checkpoint import CheckpointStore
from chirpsieve.storage.codec import decode_chain, decode_run_state, encode_chain
from chirpsieve.storage.result import read_result
from support import create_small_event, read_samples, run_chirpsieve, write_config


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("precessing")
    event = create_small_event(
        models=["cbc"], simulation={}, sampler={"temperatures": 1, "max_sweeps": 24}
    )
    event["cbc"]["approximant"] = "IMRPhenomXPHM"
    event["injection"] |= {"a_1": 0.8, "tilt_1": 1.4, "theta_jn": 1.0}
    event["detectors"]["L1"]["calibration"] = write_envelope(directory).name
    run_chirpsieve("run", write_config(directory, event), "--out", directory / "run")
    return directory / "run"


def test_run_recovers_binary_and_reports_tilts_and_calibration(run_directory):
    samples = read_samples(run_directory)
    summary = json.loads((run_directory / "summary.json").read_text())
    assert summary["binary"]["chirp_mass"]["median"] == pytest.approx(30, abs=4)
    assert summary["network_snr"]["median"] == pytest.approx(18, abs=3)
    assert {"a_1", "tilt_2", "phi_12", "phi_jl", "chi_p"} < set(summary["binary"])
    for name in ("spin_1x", "recalib_L1_amplitude_0", "recalib_L1_phase_9"):
        assert np.ptp(samples[name]) > 0
    assert not any(name.startswith("recalib_H1") for name in samples.dtype.names)


def test_aligned_injection_has_true_value_for_every_reported_parameter(run_directory):
    result, summary = read_result(run_directory), BinarySummary()
    aligned = {name: x for name, x in result.injection.items() if name != "chi_p"}
    truth = summary.get_injected_values(replace(result, injection=aligned))
    assert set(summary.get_parameter_samples(result)) <= set(truth)
    assert truth["chi_p"] == 0
    assert summary.get_injected_values(result)["chi_p"] == pytest.approx(0.8 * np.sin(1.4))


def test_chain_record_determines_subsequent_sweeps(run_directory):
    run_record, chain_record, _ = CheckpointStore(run_directory).load_records()
    run_state = decode_run_state(run_record)

    def restore_chain(record):
        posterior = create_posterior(run_state.config, run_state.segment, run_state.setup)
        chain = decode_chain(record, posterior)
        posterior.set_fiducial(chain.fiducial, 0)
        return posterior, chain

    def advance_chain(posterior, chain):
        state = posterior.evaluate_state(chain.parameters)
        chain.parameters = run_scan(posterior, state, chain.context, 2).end.parameters
        return encode_chain(chain)

    posterior, chain = restore_chain(chain_record)
    halfway, end = advance_chain(posterior, chain), advance_chain(posterior, chain)
    assert advance_chain(*restore_chain(halfway)) == end != halfway
