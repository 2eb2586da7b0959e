"""Strain and spectra files written by GWOSC, gwpy and other pipelines."""

import numpy as np
import pytest
from gwpy.timeseries import TimeSeries

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from chirpsieve.data.quality import read_quality_masks
from chirpsieve.data.read import read_strain
from chirpsieve.data.spectra import read_spectrum
from chirpsieve.errors import InputError
from real_files import get_real_data_path

GW150914, GW190521 = 1126259462.4, 1242442967.4


def prepare_real_data(trigger_time, segment=None, models=("noise",), **detectors):
    tree = {"trigger_time": trigger_time, "detectors": detectors, "models": list(models)}
    tree["segment"] = {"duration": 4, "sample_rate": 4096} | (segment or {})
    return InputReader(get_real_data_path("formats")).prepare_inputs(Config.model_validate(tree))


def test_16_khz_hdf5_and_4_khz_frames_agree_up_to_the_default_f_high(caplog):
    low_rate = prepare_real_data(GW150914, L1={"strain": "L-L1_LOSC_4_V2-1126259446-32.gwf"})
    high_rate = prepare_real_data(
        GW150914, {"f_high": 1638}, L1={"strain": "L-L1_LOSC_16_V1-*.hdf5"}
    )
    assert low_rate.config.detectors["L1"].band == (20, 1638)
    # The two releases differ by a few per cent in calibration, and by 61 microseconds.
    for a, b in zip(
        *(np.array_split(x.segment.strain[0], 100) for x in (low_rate, high_rate)), strict=True
    ):
        norms = np.linalg.norm(a), np.linalg.norm(b)
        assert norms[0] / norms[1] == pytest.approx(1, abs=0.04)
        assert abs(np.vdot(a, b)) / np.prod(norms) > 0.999
    assert not caplog.messages  # though NO_CW_HW_INJ is off


def test_quality_bit_names_agree_between_gwf_and_hdf5():
    span = (GW150914 - 2, GW150914 + 2)
    (frame,), (hdf5,) = (
        get_real_data_path("formats").glob(f"L-L1_LOSC_*.{x}") for x in ("gwf", "hdf5")
    )
    for masks in (read_quality_masks(frame, "L1"), read_quality_masks(hdf5, "L1")):
        assert [name for mask in masks for name, _ in mask.find_unset_bits(span)] == [
            "NO_CW_HW_INJ"
        ]


def test_glitch_in_a_single_channel_frame_has_the_expected_time():
    inputs = prepare_real_data(1266281982.66, H1={"strain": "H-H1_GWOSC_O3b_*.gwf"})
    segment = inputs.segment
    weights = segment.compute_weights(inputs.off_source_psds[0].interpolate(segment.frequencies))[0]
    whitened = np.zeros(8193, dtype=complex)
    whitened[segment.first_bin :][: segment.bin_count] = segment.strain[0] * np.sqrt(weights)
    peak = segment.start + np.abs(np.fft.irfft(whitened)).argmax() / 4096
    assert peak == pytest.approx(1266281982.66, abs=0.02)


@pytest.mark.parametrize("suffix", ["gwf", "hdf"])
@pytest.mark.parametrize("channel", ["H1:LDAS-STRAIN", "L1:LDAS-STRAIN", "V1:h_16384Hz"])
def test_multi_detector_file_gives_each_detector_its_channel(suffix, channel):
    path, span = (
        get_real_data_path(f"formats/HLV-HW100916-968654552-1.{suffix}"),
        (968654552, 968654553),
    )
    expected = TimeSeries.read(str(path.with_suffix(".gwf")), channel).value
    assert np.array_equal(read_strain([path], channel[:2], None, span).values, expected)
    with pytest.raises(InputError, match=f"has no channel X; it holds {channel}, "):
        read_strain([path], channel[:2], "X", span)


def test_gwpy_files_with_fractional_start_are_whitened_by_their_published_psds():
    detectors = {
        name: {
            "strain": f"GW190521_{name}_gwpy.hdf5",
            "psd": f"../spectra/GW190521_{name}_bayeswave_psd.dat",
        }
        for name in ("H1", "L1", "V1")
    }
    inputs = prepare_real_data(GW190521, {"duration": 8, "f_high": 500}, ["glitch"], **detectors)
    expected = TimeSeries.read(get_real_data_path("formats/GW190521_H1_gwpy.hdf5"))
    assert inputs.strains["H1"].start == expected.t0.value
    segment = inputs.segment
    whitened = segment.compute_weights(inputs.given_psd) * np.abs(segment.strain) ** 2
    assert whitened.mean(axis=1) / (2 * segment.window_power) == pytest.approx([1] * 3, abs=0.1)


@pytest.mark.parametrize(
    ("name", "header", "band"),
    [
        ("GW150914_H1_GWTC1_asd.txt", 1, (20, 1023)),
        ("GW190521_V1_bayeswave_psd.dat", 0, (11, 1023)),
        ("GW191109_L1_psd.dat", 8, (20, 511)),
        ("H1_O4_asd.txt", 0, (16, 1599)),
    ],
)
def test_third_party_spectra_are_read_with_their_band_and_kind(name, header, band):
    path = get_real_data_path(f"spectra/{name}")
    kind, other = ("asd", "psd") if "asd" in name else ("psd", "asd")
    f, values = np.loadtxt(path, skiprows=header).T
    inside = (f >= band[0]) & (f <= band[1])
    spectrum = read_spectrum(path, kind)
    spectrum.check_coverage(f[inside])
    assert np.array_equal(
        spectrum.interpolate(f[inside]), values[inside] ** (2 if kind == "asd" else 1)
    )
    with pytest.raises(InputError, match=r"covers|filler"):
        spectrum.check_coverage(np.arange(band[0] - 2, band[1]))
    with pytest.raises(InputError, match=f"use the key {kind}"):
        read_spectrum(path, other)
