"""Locates the real strain, spectra and GWOSC replies that some tests use, if they are available."""

import os
from pathlib import Path

import pytest


def get_real_data_path(name):
    """Return the path `name` under `data`, the sibling of the directory CHIRPSIEVE_CASES.

    Skips the test if that variable is not set.
    """
    if not os.environ.get("CHIRPSIEVE_CASES"):
        pytest.skip("CHIRPSIEVE_CASES is not set")
    return Path(os.environ["CHIRPSIEVE_CASES"]).resolve().parent / "data" / name
