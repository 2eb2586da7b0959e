"""Runs that several test files share. Tests must not modify their directories."""

import pytest

from products.helpers import MARKUP, run_config
from support import create_small_event


@pytest.fixture(scope="session")
def joint_run(tmp_path_factory):
    """A merger overlapped by a glitch in L1, with all three models, run to convergence."""
    sampler = {"ladders": 2, "temperatures": 2, "effective_samples": 100, "max_sweeps": 5000}
    tree = create_small_event(name=MARKUP, sampler=sampler)
    return run_config(tmp_path_factory.mktemp("joint"), tree)
