"""Evaluates a predicate in a child process, for calls that may crash LALSimulation."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import cache

# In seconds.
_TIMEOUT = 60
_STARTED, _PASSED = b"<started>", b"<passed>"
_SCRIPT = f"""
import os, pickle, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
predicate, argument = pickle.load(sys.stdin.buffer)
os.write(1, {_STARTED!r})
if predicate(argument):
    os.write(1, {_PASSED!r})
"""


@cache
def evaluate_isolated[T](predicate: Callable[[T], bool], argument: T) -> bool:
    """Return `predicate(argument)`, or False if it crashes or hangs.

    Both must be picklable and hashable. If no child process can start, this process evaluates it.
    """
    try:
        output = subprocess.run(
            [sys.executable, "-P", "-c", _SCRIPT],
            input=pickle.dumps((predicate, argument)),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            timeout=_TIMEOUT,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired as error:
        output = error.stdout or b""
    except OSError:
        output = b""
    return _PASSED in output if _STARTED in output else predicate(argument)
