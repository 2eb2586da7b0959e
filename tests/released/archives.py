"""Access to the runs that `scripts/freeze-runs` wrote with a released version.

The archives stand for users' files: never regenerate them to make a test pass.
"""

import json
import math
import tarfile
from pathlib import Path

import pytest

ARCHIVE_DIRECTORY = Path(__file__).with_name("0.2.0")
ANALYSES = ("automatic", "aligned", "precessing", "signal", "arches")
# Analyses with a checkpoint from sampling, and the `chirpsieve products` of that checkpoint.
SAMPLING_ANALYSES = ("automatic", "aligned")


def extract_analysis(name, parent_directory):
    """Extract the analysis `name`; return its directory and the values that the release recorded.

    The directory has config.yaml, the input files and a run directory for each stage.
    """
    directory = parent_directory / name
    with tarfile.open(ARCHIVE_DIRECTORY / f"{name}.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return directory, json.loads((directory / "expected.json").read_text())


def assert_contains(actual, expected, tolerance=1e-9, path=""):
    """Assert that the JSON tree `actual` has every value of `expected`. It may have more keys.

    `tolerance` is relative: to each float, and for an array's digest to the array's norm.
    """
    if isinstance(expected, dict) and "projections" in expected:
        assert actual["shape"] == expected["shape"], path
        bound = tolerance * expected["norm"]
        for key in ("norm", "projections"):
            assert actual[key] == pytest.approx(expected[key], rel=0, abs=bound), f"{path}/{key}"
    elif isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{path}/{key} is missing"
            assert_contains(actual[key], value, tolerance, f"{path}/{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for index, value in enumerate(expected):
            assert_contains(actual[index], value, tolerance, f"{path}/{index}")
    elif isinstance(expected, float) and not math.isinf(expected):
        # The cap keeps GPS times to 10 microseconds.
        bound = min(tolerance * abs(expected), 1e-5 if abs(expected) > 1e8 else math.inf)
        assert actual == pytest.approx(expected, rel=0, abs=bound, nan_ok=True), path
    else:
        assert actual == expected, path
