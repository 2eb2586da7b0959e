"""bilby's aligned-spin fit with dynesty. usage: bilby_fit.py DATA.npz OUT

It has relative binning, marginalised phase and distance, and a light sampler, all in its favour.
"""

import json
import sys
import tempfile
from pathlib import Path

import bilby
import numpy as np
from bilby.core.prior import PowerLaw, Uniform
from bilby.gw import prior as gw_prior

data = np.load(sys.argv[1])
start, duration, trigger_time = data["times"]
prior_settings = json.loads(data["prior"].item())
f = np.arange(data["strain"].shape[1]) / duration
rate = 2 * f[-1]

network = bilby.gw.detector.InterferometerList(data["detectors"].tolist())
for detector, strain, inverse_psd in zip(network, data["strain"], data["inverse_psd"], strict=True):
    band = inverse_psd > 0
    detector.minimum_frequency, detector.maximum_frequency = f[band][[0, -1]]
    detector.set_strain_data_from_frequency_domain_strain(strain, rate, duration, start)
    detector.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
        frequency_array=f[band], psd_array=1 / inverse_psd[band]
    )

priors = gw_prior.BBHPriorDict(aligned_spin=True)
del priors["mass_1"], priors["mass_2"]
priors["chirp_mass"] = gw_prior.UniformInComponentsChirpMass(*prior_settings["chirp_mass"])
priors["mass_ratio"] = gw_prior.UniformInComponentsMassRatio(*prior_settings["mass_ratio"])
for name in ("chi_1", "chi_2"):
    priors[name] = Uniform(-prior_settings["spin_max"], prior_settings["spin_max"], name)
priors["luminosity_distance"] = PowerLaw(2, *prior_settings["luminosity_distance"])
priors["geocent_time"] = Uniform(trigger_time - 0.1, trigger_time + 0.1)
chirpsieve_names = {"chi_1": "spin_1z", "chi_2": "spin_2z"}
best_sample = {name: float(data["best"][chirpsieve_names.get(name, name)]) for name in priors}

generator = bilby.gw.WaveformGenerator(
    duration,
    rate,
    frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole_relative_binning,
    waveform_arguments={
        "waveform_approximant": "IMRPhenomXAS",
        "reference_frequency": prior_settings["reference_frequency"],
        "minimum_frequency": network[0].minimum_frequency,
    },
)
with tempfile.TemporaryDirectory() as temporary_directory:
    likelihood = bilby.gw.likelihood.RelativeBinningGravitationalWaveTransient(
        network,
        generator,
        fiducial_parameters=best_sample,
        priors=priors,
        phase_marginalization=True,
        distance_marginalization=True,
        distance_marginalization_lookup_table=f"{temporary_directory}/distances.npz",
    )
    result = bilby.run_sampler(
        likelihood,
        priors,
        outdir=temporary_directory,
        nlive=150,
        sample="acceptance-walk",
        naccept=8,
        check_point=False,
        save=False,
    )
weights = result.nested_samples["weights"].to_numpy()
Path(sys.argv[2]).write_text(str(weights.sum() ** 2 / (weights @ weights)))
