"""cogwheel's fit with Nautilus. usage: cogwheel_fit.py DATA.npz OUT [--unbiased]

The weighted samples go to OUT.npz. By default Nautilus keeps the points to which it fitted its
bounds, which is faster but narrows the posterior; --unbiased discards them.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from cogwheel.data import EventData
from cogwheel.posterior import Posterior
from cogwheel.sampling import SAMPLES_FILENAME, Nautilus

data = np.load(sys.argv[1])
start, duration, trigger_time = data["times"]
# cogwheel needs bins up to a Nyquist frequency.
bin_count = 2 ** int(np.ceil(np.log2(data["strain"].shape[1]))) + 1
strain, inverse_psd = (
    np.pad(x, ((0, 0), (0, bin_count - x.shape[1]))) for x in (data["strain"], data["inverse_psd"])
)
event = EventData(
    eventname="event",
    frequencies=np.arange(bin_count) / duration,
    strain=strain,
    wht_filter=np.sqrt(inverse_psd),
    detector_names="".join(name[0] for name in data["detectors"]),
    tgps=trigger_time,
    tcoarse=trigger_time - start,
)
chirp_mass_guess = float(data["best"]["chirp_mass"])
prior_settings = json.loads(data["prior"].item())
if prior_settings["approximant"] == "IMRPhenomXPHM":
    # chirpsieve's priors, so that the posteriors can be compared too.
    reference = {"f_ref": prior_settings["reference_frequency"]}
    masses = {
        "mchirp_range": prior_settings["chirp_mass"],
        "q_min": prior_settings["mass_ratio"][0],
    }
    posterior = Posterior.from_event(
        event,
        chirp_mass_guess,
        "IMRPhenomXPHM",
        "IntrinsicLVCPrior",
        prior_kwargs=masses | reference,
        ref_wf_finder_kwargs=reference,
    )
    posterior.likelihood.asd_drift = None  # the PSD is given, and must not be rescaled
else:
    posterior = Posterior.from_event(
        event, chirp_mass_guess, "IMRPhenomXAS", "IntrinsicAlignedSpinLVCPrior"
    )
with tempfile.TemporaryDirectory() as temporary_directory:
    settings = {"n_live": 500, "n_eff": 4000, "discard_exploration": "--unbiased" in sys.argv}
    Nautilus(posterior, run_kwargs=settings).run(Path(temporary_directory, "run"))
    samples = pd.read_feather(Path(temporary_directory, "run", SAMPLES_FILENAME))
weights = samples["weights"].to_numpy()
Path(sys.argv[2]).write_text(str(weights.sum() ** 2 / (weights @ weights)))
np.savez(f"{sys.argv[2]}.npz", **samples.select_dtypes("number"))
