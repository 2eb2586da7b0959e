"""Mutual exclusion of jobs on a run directory."""

import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from chirpsieve.errors import InputError
from chirpsieve.io import lease
from chirpsieve.io.lease import Lease, is_lease_held

HOLDER_SCRIPT = """
import pathlib, socket, sys
from chirpsieve.io.lease import Lease
socket.gethostname = lambda: sys.argv[2]
with Lease(pathlib.Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


@contextmanager
def start_holder(directory, hostname):
    """Yield another process that holds `directory`, with `hostname` as its host name."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER_SCRIPT, directory, hostname], text=True, **pipes
    ) as job:
        try:
            assert job.stdout.readline()
            yield job
        finally:
            job.kill()


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr(lease, "LEASE_TIMEOUT", 0.3)


def test_live_holder_on_another_node_is_named_and_keeps_the_lease(tmp_path):
    with start_holder(tmp_path, "node7") as job:
        with pytest.raises(InputError, match=f"process {job.pid} on node7"):
            Lease(tmp_path)
        assert is_lease_held(tmp_path)
        job.stdin.close()
        assert job.wait(60) == 0
    assert not is_lease_held(tmp_path)


def test_killed_holder_on_this_node_is_detected_at_once(tmp_path):
    with start_holder(tmp_path, socket.gethostname()):
        assert is_lease_held(tmp_path)
    assert not is_lease_held(tmp_path)
    with Lease(tmp_path):
        assert is_lease_held(tmp_path)


@pytest.mark.usefixtures("short_timeout")
def test_exactly_one_successor_replaces_a_killed_holder_on_another_node(tmp_path):
    with start_holder(tmp_path, "node7"):
        pass
    with ThreadPoolExecutor(8) as pool:
        attempts = [pool.submit(Lease, tmp_path) for _ in range(8)]
    (winner,) = (attempt for attempt in attempts if not attempt.exception())
    winner.result().release()
    assert all(isinstance(a.exception(), InputError) for a in attempts if a is not winner)


@pytest.mark.usefixtures("short_timeout")
def test_suspended_holder_exits_after_a_takeover(tmp_path):
    with start_holder(tmp_path, "node7") as job:
        job.send_signal(signal.SIGSTOP)
        with Lease(tmp_path):
            job.send_signal(signal.SIGCONT)
            assert job.wait(60) == 1
            assert "taken over by another job" in job.stderr.read()
            assert is_lease_held(tmp_path)
