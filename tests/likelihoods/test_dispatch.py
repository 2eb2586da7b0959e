import os
import subprocess
import sys

import pytest

from chirpsieve_kernels.simd import dispatch


def import_dispatch(instruction_set):
    """Import the module in a new process, and print the instruction set that it selects."""
    script = "from chirpsieve_kernels.simd.dispatch import get_instruction_set as get; print(get())"
    return subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"CHIRPSIEVE_INSTRUCTION_SET": instruction_set},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("name", [*dispatch.list_instruction_sets(), ""])
def test_the_environment_variable_selects_the_instruction_set(name):
    assert import_dispatch(name).stdout.strip() == (name or dispatch.list_instruction_sets()[0])


def test_an_unsupported_instruction_set_fails_the_import():
    process = import_dispatch("sse1")
    assert process.returncode == 1
    assert "CHIRPSIEVE_INSTRUCTION_SET=sse1: this processor runs" in process.stderr
