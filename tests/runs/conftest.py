import shutil

import pytest

from preemption import CHECKPOINT_EVERY_BATCH
from support import create_small_event, run_chirpsieve, write_config


@pytest.fixture(scope="session")
def short_config(tmp_path_factory):
    sampler = {"ladders": 2, "temperatures": 2, "max_sweeps": 40}
    return write_config(tmp_path_factory.mktemp("short"), create_small_event(sampler=sampler))


@pytest.fixture(scope="session")
def reference_run(short_config):
    """The directory of a finished, uninterrupted run. Tests must not modify it."""
    run = short_config.parent / "reference_run"
    run_chirpsieve("run", short_config, "--out", run, *CHECKPOINT_EVERY_BATCH)
    return run


@pytest.fixture
def copied_run(reference_run, tmp_path):
    return shutil.copytree(reference_run, tmp_path / "run")
