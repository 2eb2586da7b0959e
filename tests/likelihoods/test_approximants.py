"""The time origin of tidal approximants, and LALSimulation's options."""

import lal
import lalsimulation
import numpy as np
import pytest

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from chirpsieve.errors import InputError
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.waveforms.approximant import Approximant
from support import create_config, create_empty_segment, create_small_event

BAND_DEPENDENT = [
    "IMRPhenomXAS_NRTidalv2",
    "IMRPhenomXAS_NRTidalv3",
    "IMRPhenomXP_NRTidalv2",
    "IMRPhenomXP_NRTidalv3",
    "IMRPhenomNSBH",
]
BAND_INDEPENDENT = ["IMRPhenomD_NRTidal", "IMRPhenomD_NRTidalv2", "IMRPhenomPv2_NRTidalv2"]
# mass_1, mass_2, spin_1z, spin_2z, lambda_1 and lambda_2
TIDAL_BINARY = (2.6, 1.3, 0.1, 0.02, 0, 500)
SPIN_TAYLOR = {"PhenomXPrecVersion": 320, "PhenomXPFinalSpinMod": 2}


def compute_lal_waveform(name, binary, f_max, options, in_plane=(0, 0, 0, 0)):
    """Return LAL's h+ at each whole frequency from 20 Hz to 399 Hz, when asked for `f_max` (Hz)."""
    m1, m2, s1, s2, _, lambda_2 = binary
    dictionary = lal.CreateDict()
    for option, value in (options | {"TidalLambda2": lambda_2}).items():
        getattr(lalsimulation, f"SimInspiralWaveformParamsInsert{option}")(dictionary, value)
    sequence = lal.CreateREAL8Vector(381)
    sequence.data = np.r_[20:400, f_max].astype(float)
    return lalsimulation.SimInspiralChooseFDWaveformSequence(
        *(0.3, m1 * lal.MSUN_SI, m2 * lal.MSUN_SI, *in_plane[:2], s1, *in_plane[2:], s2),
        *(20, 1e6 * lal.PC_SI, 1, dictionary, getattr(lalsimulation, name), sequence),
    )[0].data.data[:-1]


def assert_close(actual, expected, tolerance=1e-8):
    assert np.linalg.norm(actual - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("name", BAND_DEPENDENT + BAND_INDEPENDENT)
def test_tidal_waveform_is_independent_of_the_frequencies_requested(name):
    approximant = Approximant.find(name, 20, "key")
    # LAL's own convention, for a band that reaches Mf = 0.2.
    expected = compute_lal_waveform(name, TIDAL_BINARY, 0.2 / (3.9 * lal.MTSUN_SI) - 1e-7, {})
    for f in (np.r_[20:400], np.r_[20:897], np.r_[20:4000], np.r_[35:200:7], np.r_[12:30]):
        actual = approximant.create_generator(f.astype(float), 1)(*TIDAL_BINARY, 1, 1, 0.3)[0]
        is_common = (f >= 20) & (f < 400)
        assert_close(actual[is_common], expected[f[is_common] - 20])


@pytest.mark.parametrize("name", ["IMRPhenomXAS_NRTidalv3", "IMRPhenomNSBH"])
def test_legacy_tides_keep_the_time_origin_of_the_band(name):
    segment = create_empty_segment()
    config = create_config(segment, cbc={"approximant": name, "legacy_tides": True})
    generate = BinarySpace(config.cbc, segment).approximant.create_generator(np.r_[20.0:401], 1)
    expected = compute_lal_waveform(name, TIDAL_BINARY, 400, {})
    assert_close(generate(*TIDAL_BINARY, 1, 1, 0.3)[0][:-1], expected)


@pytest.mark.parametrize("name", ["IMRPhenomPv2_NRTidal", "IMRPhenomPv2_NRTidalv2"])
def test_waveform_is_zero_above_its_cutoff(name):
    binary, f = (7, 1.4, 0.3, 0, 0, 500), np.r_[20.0:8192]
    plus = Approximant.find(name, 20, "key").create_generator(f, 1)(*binary, 1, 1, 0.3)[0]
    assert_close(plus[:380], compute_lal_waveform(name, binary, 400, {}))
    assert not plus[f > 4840].any()


# For the heavier binary, LAL falls back to other angles if it integrates from 20 Hz.
@pytest.mark.parametrize("masses", [(30, 15), (100, 60)])
def test_spin_taylor_harmonics_sum_to_the_waveform(masses):
    binary, in_plane = (*masses, -0.2, 0.1, 0, 0), (0.5, 0.3, -0.3, 0.2)
    approximant = Approximant.find("IMRPhenomXPHM", 20, "key", SPIN_TAYLOR)
    expected, default = (
        compute_lal_waveform("IMRPhenomXPHM", binary, 400, options, in_plane)
        for options in (SPIN_TAYLOR, {})
    )
    assert np.linalg.norm(default - expected) > 0.01 * np.linalg.norm(expected)
    for f in (np.r_[20:400], np.r_[27:300:9]):
        generate = approximant.create_harmonic_generator(f.astype(float), 1)
        actual = generate(*binary, 1, 1, 0.3, in_plane=in_plane)[:, 0].sum(axis=0)
        assert_close(actual, expected[f - 20], 1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"PhenomXPrecVerson": 320}, "not an option .* did you mean PhenomXPrecVersion"),
        ({"TidalLambda1": 100}, "TidalLambda1: cannot be set"),
        ({"PhenomXPrecVersion": 1.5}, "PhenomXPrecVersion: 1.5 is not of this option's type"),
        ({"PhenomXPrecVersion": 7}, "cannot generate IMRPhenomXPHM with PhenomXPrecVersion = 7"),
        # This one crashes LAL.
        ({"PhenomXHMReleaseVersion": 5}, "with PhenomXHMReleaseVersion = 5"),
    ],
)
def test_unusable_option_is_refused(options, message):
    with pytest.raises(InputError, match=f"cbc.waveform_options.*{message}"):
        Approximant.find("IMRPhenomXPHM", 20, "key", options)


def test_options_apply_to_an_injection_with_the_same_approximant(tmp_path):
    def inject(approximant, options):
        tree = create_small_event(cbc={"approximant": approximant, "waveform_options": options})
        tree["injection"] |= {"approximant": "IMRPhenomXPHM", "a_1": 0.8, "tilt_1": 1.5}
        return InputReader(tmp_path).prepare_inputs(Config.model_validate(tree)).segment.strain

    default = inject("IMRPhenomXPHM", {})
    assert not np.array_equal(inject("IMRPhenomXPHM", SPIN_TAYLOR), default)
    assert np.array_equal(inject("IMRPhenomXP", SPIN_TAYLOR), default)


def test_injection_of_a_tidal_black_hole_is_refused(tmp_path):
    binary = {"mass_1": 7, "mass_2": 1.4, "lambda_1": 100, "network_snr": 10}
    tree = create_small_event(injection=binary | {"approximant": "IMRPhenomNSBH"})
    with pytest.raises(InputError, match=r"injection.lambda_1: .* black hole"):
        InputReader(tmp_path).prepare_inputs(Config.model_validate(tree))
