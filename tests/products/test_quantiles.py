import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from chirpsieve.models.intervals import CREDIBLE_LEVELS, format_value
from chirpsieve.products.quantiles import compute_pointwise_quantiles


@settings(max_examples=50)
@given(count=st.integers(1, 150), size=st.integers(1, 40), buffered_columns=st.integers(1, 100))
def test_quantiles_match_numpy_for_any_buffer_size(count, size, buffered_columns):
    values = np.random.default_rng(count).standard_normal((count, 2, size))
    draws = [{"x": x} for x in values]
    actual = compute_pointwise_quantiles(
        draws, lambda draw: draw["x"], CREDIBLE_LEVELS, max_buffer_size=count * buffered_columns
    )
    assert np.allclose(
        actual, np.quantile(values, CREDIBLE_LEVELS, axis=0, method="weibull"), atol=1e-6
    )


@given(value=st.floats(-2e9, 2e9), half_width=st.floats(1e-4, 1e4))
def test_rounding_error_is_a_small_fraction_of_the_interval(value, half_width):
    interval = {"5%": value - half_width, "95%": value + half_width}
    assert abs(float(format_value(value, interval)) - value) <= 0.051 * half_width
