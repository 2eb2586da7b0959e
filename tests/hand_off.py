"""Calls bilby and PESummary in their own environment, because they pin older libraries."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

_PYTHON = os.environ.get("CHIRPSIEVE_HAND_OFF_PYTHON")
_SCRIPT = Path(__file__).with_name("hand_off_peer.py")

requires_peers = pytest.mark.skipif(
    not _PYTHON, reason="CHIRPSIEVE_HAND_OFF_PYTHON is not set; make test sets it"
)


def call_peer(function_name, **arguments):
    """Return the result of a function of hand_off_peer.py. Arrays become lists, paths strings."""
    with tempfile.TemporaryDirectory() as directory:
        result_path = Path(directory) / "result.json"
        process = subprocess.run(
            [_PYTHON, "-I", _SCRIPT, function_name, result_path],
            input=json.dumps(arguments, default=_encode_value),
            capture_output=True,
            text=True,
            timeout=400,
        )
        assert process.returncode == 0, process.stdout + process.stderr
        return json.loads(result_path.read_text())


def _encode_value(value):
    return os.fspath(value) if isinstance(value, Path) else value.tolist()
