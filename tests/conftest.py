import os

# Match the CLI. This must be set before numpy is imported.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A closed port, so that no test can download open data.
os.environ["GWOSC_SERVER_URL"] = "http://127.0.0.1:9"

import hypothesis
import pytest

from chirpsieve_kernels.simd import dispatch

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.function_scoped_fixture],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(params=dispatch.list_instruction_sets())
def instruction_set(request):
    """Run the test once with each supported SIMD instruction set."""
    previous = dispatch.get_instruction_set()
    dispatch.select_instruction_set(request.param)
    yield
    dispatch.select_instruction_set(previous)
