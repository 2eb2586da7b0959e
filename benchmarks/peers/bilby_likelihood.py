"""bilby's IMRPhenomXPHM log-likelihood ratios. usage: bilby_likelihood.py DATA.npz OUT.npy"""

import json
import sys

import bilby
import numpy as np

data = np.load(sys.argv[1])
start, duration, sample_rate = data["start"].item(), data["duration"].item(), data["rate"].item()
frequencies = data["frequencies"]

network = bilby.gw.detector.InterferometerList(data["detectors"].tolist())
for detector, strain, psd in zip(network, data["strain"], data["psds"], strict=True):
    detector.minimum_frequency, detector.maximum_frequency = frequencies[[0, -1]]
    detector.set_strain_data_from_frequency_domain_strain(strain, sample_rate, duration, start)
    detector.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
        frequency_array=frequencies, psd_array=psd
    )
generator = bilby.gw.WaveformGenerator(
    duration,
    sample_rate,
    frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
    waveform_arguments=json.loads(data["waveform_arguments"].item()),
)
likelihood = bilby.gw.likelihood.GravitationalWaveTransient(network, generator)
samples = json.loads(data["samples"].item())
np.save(sys.argv[2], [likelihood.log_likelihood_ratio(sample) for sample in samples])
