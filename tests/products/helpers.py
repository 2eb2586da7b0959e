"""Runs the command line in this process, and reads its outputs with independent tools."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from html.parser import HTMLParser

import numpy as np
from gwpy.timeseries import TimeSeries, TimeSeriesDict

from chirpsieve.cli import main
from chirpsieve.waveforms.approximant import compute_design_psd
from support import run_chirpsieve, write_config

MARKUP = "<script>alert(1)</script> {{ 7*7 }} $x_1^$ & 'é'"
CHANNEL_SUFFIXES = ("INPUT", "GLITCH", "SUBTRACTED")


def run_config(directory, tree):
    """Run the config `tree` in `directory`, and return the run directory."""
    run_chirpsieve("run", write_config(directory, tree), "--out", directory / "run")
    return directory / "run"


def run_command(*arguments, expected_status=0):
    """Return the output of a command other than `run`, avoiding a new process's start-up time."""
    with redirect_stdout(io.StringIO()) as text, redirect_stderr(text):
        status = main([str(argument) for argument in arguments])
    assert status == expected_status, text.getvalue()
    return text.getvalue()


def read_summary(run):
    """Return the summary.json of the run directory `run`."""
    return json.loads((run / "summary.json").read_text())


def read_cleaned_channels(directory, detector, suffix="hdf5"):
    """Return the three channels of `detector` in `directory`, as gwpy reads them."""
    (path,) = directory.glob(f"?-{detector}_CHIRPSIEVE-*.{suffix}")
    channels = TimeSeriesDict.read(
        path, [f"{detector}:CHIRPSIEVE-{name}" for name in CHANNEL_SUFFIXES]
    )
    return [channels[f"{detector}:CHIRPSIEVE-{name}"] for name in CHANNEL_SUFFIXES]


def write_strain(path, values, start, rate, detector="H1"):
    """Write `values`, sampled at `rate` (Hz) from GPS `start`, to the HDF5 file `path`."""
    series = TimeSeries(values, t0=start, sample_rate=rate, name=f"{detector}:STRAIN")
    series.write(path, format="hdf5")


def write_design_psd(path):
    """Write the design PSD of H1 to the text file `path`."""
    f = np.arange(8, 1024, 0.25)
    np.savetxt(path, np.column_stack([f, compute_design_psd("H1", f)]))


def draw_design_noise(seed, count, rate):
    """Draw `count` samples at `rate` (Hz) of noise with the design PSD, from `seed`."""
    white = np.fft.rfft(np.random.default_rng(seed).standard_normal(count))
    coloring = np.sqrt(compute_design_psd("H1", np.fft.rfftfreq(count, 1 / rate)) * rate / 2)
    return np.fft.irfft(white * coloring, count)


def compute_whitened_spectrum(values, rate):
    """Return frequencies, and a transform of `values` whose norm is the design SNR in a band."""
    f = np.fft.rfftfreq(len(values), 1 / rate)
    return f, np.fft.rfft(values) / rate * np.sqrt(4 * f[1] / compute_design_psd("H1", f))


def compute_snr(values, rate, band):
    """Return the design SNR of `values`, sampled at `rate`, in `band` (Hz)."""
    f, white = compute_whitened_spectrum(values, rate)
    return np.linalg.norm(white[(f >= band[0]) & (f <= band[1])])


def compute_wavelet(t, frequency, q):
    """Return a unit-amplitude sine-Gaussian of `frequency` (Hz) and `q` at times `t` (s)."""
    angle = 2 * np.pi * frequency * t
    return np.exp(-((angle / q) ** 2)) * np.cos(angle + 0.7)


class ParsedPage(HTMLParser):
    """The tags, the text and the URLs of the HTML page at `path`."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.urls = [], "", []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.urls += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data
