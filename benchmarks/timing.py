"""Runs and measures a command. Measurements are cached, so an interrupted benchmark resumes."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

BIN = Path(sys.executable).parent
SINGLE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


@dataclass(frozen=True)
class Timing:
    """Wall time, CPU time over all processes, and the peak memory (MB) of the largest process."""

    wall_seconds: float
    cpu_seconds: float
    peak_memory: float

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Parse the `text` that `_run_and_report` prints."""
        values = json.loads(text)
        return cls(values["wall"], values["cpu"], values["memory"])


def build_command(*arguments: object, ranks: int = 0) -> list[object]:
    """Return the chirpsieve command line for `arguments`, under mpirun if `ranks` is not 0."""
    return [*([BIN / "mpirun", "-n", ranks] if ranks else []), BIN / "chirpsieve", *arguments]


def measure_command(
    command: Sequence[object], output_stem: Path, expected_statuses: Sequence[int] = (0,)
) -> Timing:
    """Run `command` unless its measurement is cached, and exit unless it has `expected_statuses`.

    The measurement is cached in `output_stem`.json, and the output goes to `output_stem`.log.
    """
    cache_path, log_path = Path(f"{output_stem}.json"), Path(f"{output_stem}.log")
    if cache_path.exists():
        return Timing.from_json(cache_path.read_text())
    print("timing", output_stem.name, file=sys.stderr)
    output_stem.parent.mkdir(parents=True, exist_ok=True)
    with log_path.open("w") as log_file:
        # Through a small process, because a child's peak memory starts from its parent's.
        process = subprocess.run(
            [sys.executable, __file__, *map(str, command)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log_file,
            env=os.environ | SINGLE_THREAD,
            text=True,
            check=False,
        )
    if process.returncode not in expected_statuses:
        raise SystemExit(f"{output_stem.name} failed; see {log_path}")
    cache_path.write_text(process.stdout)
    return Timing.from_json(process.stdout)


def _run_and_report(command: list[str]) -> int:
    start_time = time.monotonic()
    status = subprocess.run(command, stdout=sys.stderr, check=False).returncode
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    measurement = {
        "wall": time.monotonic() - start_time,
        "cpu": usage.ru_utime + usage.ru_stime,
        "memory": usage.ru_maxrss / 1024,
    }
    print(json.dumps(measurement))
    return status


if __name__ == "__main__":
    raise SystemExit(_run_and_report(sys.argv[1:]))
