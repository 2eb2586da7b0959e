"""The bilby and PESummary side of the hand-off tests. Its environment has no chirpsieve.

usage: hand_off_peer.py FUNCTION_NAME RESULT.json <ARGUMENTS.json

Each function imports its own peer, because either import takes seconds.
"""

import json
import sys
from pathlib import Path

import numpy as np


def read_with_pesummary(path, input_names, row_count, cosmology):
    """Return all samples, and what PESummary derives from `row_count` rows of `input_names`."""
    from pesummary.gw.conversions import convert
    from pesummary.io import read

    samples = read(path, package="gw").samples_dict
    inputs = {name: samples[name][:row_count] for name in input_names}
    derived = convert(inputs, cosmology=cosmology, redshift_method="exact")
    return [{name: np.asarray(table[name]) for name in table} for table in (samples, derived)]


def whiten_residuals(network, sample):
    """Return each detector's whitened strain minus the signal, without the tapered ends."""
    likelihood, residuals = _create_likelihood(**network), {}
    polarizations = likelihood.waveform_generator.frequency_domain_strain(sample)
    for detector in likelihood.interferometers:
        response = detector.get_detector_response(polarizations, sample)
        whitened = detector.get_whitened_time_series_from_whitened_frequency_series(
            detector.whitened_frequency_domain_strain - detector.whiten_frequency_series(response)
        )
        taper_length = round(detector.strain_data.roll_off * detector.sampling_frequency)
        residuals[detector.name] = whitened[taper_length:-taper_length]
    return residuals


def compute_log_likelihood_ratios(network, samples):
    likelihood = _create_likelihood(**network)
    return [likelihood.log_likelihood_ratio(sample) for sample in samples]


def _create_likelihood(detectors, start_time, duration, roll_off):
    import bilby

    interferometers = bilby.gw.detector.InterferometerList(list(detectors))
    for detector in interferometers:
        settings = detectors[detector.name]
        detector.minimum_frequency, detector.maximum_frequency = settings["band"]
        detector.strain_data.roll_off = roll_off
        detector.set_strain_data_from_frame_file(
            settings["strain"], 512, duration, start_time, settings["channel"]
        )
        detector.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
            psd_file=settings["psd"]
        )
    first = interferometers[0]
    generator = bilby.gw.WaveformGenerator(
        first.duration,
        first.sampling_frequency,
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        waveform_arguments={
            "waveform_approximant": "IMRPhenomXAS",
            "reference_frequency": 20,
            "minimum_frequency": first.minimum_frequency,
        },
    )
    return bilby.gw.GravitationalWaveTransient(interferometers, generator)


def evaluate_precessing_sample(sample, detector_names, start_time, envelope_path, correction_type):
    """Return each detector's calibrated strain and calibration prior, and the derived spins."""
    import bilby

    generator = bilby.gw.WaveformGenerator(
        duration=8,
        sampling_frequency=512,
        start_time=start_time,
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        waveform_arguments={
            "waveform_approximant": "IMRPhenomXPHM",
            "reference_frequency": 20,
            "minimum_frequency": 20,
            "maximum_frequency": 300,
            "PhenomXHMThresholdMband": 0,
            "PhenomXPHMThresholdMband": 0,
        },
    )
    detectors = {}
    for name in detector_names:
        detector = bilby.gw.detector.get_empty_interferometer(name)
        detector.set_strain_data_from_zero_noise(512, 8, start_time)
        detector.calibration_model = bilby.gw.calibration.CubicSpline(
            f"recalib_{name}_", 32, 256, 6
        )
        strain = detector.get_detector_response(generator.frequency_domain_strain(sample), sample)
        prior = bilby.gw.prior.CalibrationPriorDict.from_envelope_file(
            envelope_path, 32, 256, 6, name, correction_type=correction_type
        )
        nodes = [
            prior[f"recalib_{name}_{kind}_{i}"] for kind in ("amplitude", "phase") for i in range(6)
        ]
        detectors[name] = {
            "strain": np.column_stack([strain.real, strain.imag]),
            "prior": [[node.mu for node in nodes], [node.sigma for node in nodes]],
        }
    derived = bilby.gw.conversion.generate_spin_parameters(sample | {"reference_frequency": 20})
    return detectors, derived


if __name__ == "__main__":
    function_name, result_path = sys.argv[1:]
    result = globals()[function_name](**json.load(sys.stdin))
    Path(result_path).write_text(json.dumps(result, default=lambda array: array.tolist()))
