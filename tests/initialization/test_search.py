import numpy as np
import pytest

from chirpsieve.models.binary.matched_filter import _truncate_in_time


def test_a_template_inside_the_truncated_series_is_filtered_as_on_all_bins():
    """The template lasts 30 of 256 samples, up to time zero."""
    rng = np.random.default_rng(0)
    data = rng.standard_normal((1, 256, 2)) @ [1, 1j]
    series = np.append(np.zeros(226), rng.standard_normal((30, 2)) @ [1, 1j])
    template = np.fft.fft(series)
    truncated = _truncate_in_time(data, stride=4, later_fraction=0.1)
    assert truncated @ template[::4].conj() == pytest.approx(data @ template.conj())
