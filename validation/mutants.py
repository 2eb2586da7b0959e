"""Mutation tests: removes one term of an acceptance ratio at a time, and expects a test to fail."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]


class Mutant(NamedTuple):
    """A change to the source, and the tests that should detect it.

    Attributes:
        path: The file, relative to the repository's root.
        original: Text that occurs exactly once in it.
        replacement: That text without the term.
        test_expression: Selects tests in tests/moves, as for `pytest -k`.
    """

    path: str
    original: str
    replacement: str
    test_expression: str


# By the term removed.
MUTANTS = {
    "the Hastings ratio of the masses and spins": Mutant(
        "kernels/chirpsieve_kernels/binary/intrinsic.pyx",
        "log(odds * hastings_ratio)",
        "log(odds)",
        "joint_distribution and single_model and cbc",
    ),
    "the source-frame weight of the distance": Mutant(
        "kernels/chirpsieve_kernels/binary/extrinsic.pyx",
        "log_ratio += self.proposed.log_distance_weight - self.current.log_distance_weight",
        "pass",
        "binary_moves and other_priors and redshift",
    ),
    "the proposal density of a wavelet's birth": Mutant(
        "kernels/chirpsieve_kernels/wavelets/sampler.pyx",
        "density * self.prior.snr_prior.normalization / self.prior.compute_shape_density(shape)",
        "1",
        "wavelet_moves and jump_map and short",
    ),
    "the Jacobian of the Hamiltonian move's coordinates": Mutant(
        "kernels/chirpsieve_kernels/wavelets/hamiltonian.pyx",
        "compute_shape_density(shape) * compute_q(shape))",
        "compute_shape_density(shape))",
        "wavelet_moves and glide and posterior",
    ),
    "the count of free grid points in a knot's birth": Mutant(
        "kernels/chirpsieve_kernels/noise/knot_sampler.pyx",
        "prior / proposal * self.interior_count / (self.interior_count - (reduced.count - 2))",
        "prior / proposal",
        "joint_distribution and single_model and noise",
    ),
    "the refit for the reverse of an arch's coefficient step": Mutant(
        "kernels/chirpsieve_kernels/arches/sampler.pyx",
        "proposal.fit_gaussian(&track, &old.track, old.terms, old.variances)",
        "proposal.fit_gaussian(&old.track, &old.track, old.terms, old.variances)",
        "arch_moves and bend and prior",
    ),
    "the likelihood ratios of a swap": Mutant(
        "pipeline/chirpsieve/sampler/tempering.py",
        "hotter.log_likelihood_ratio - colder.log_likelihood_ratio",
        "0",
        "joint_distribution and swaps",
    ),
}


def run_mutant(mutant: Mutant) -> str | None:
    """Build and test `mutant` in a temporary copy; return the first drift that a test reports."""
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory, "copy")
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "runs"))
        source = (copy / mutant.path).read_text()
        count = source.count(mutant.original)
        assert count == 1, f"{mutant.path} contains {mutant.original!r} {count} times, expected 1"
        (copy / mutant.path).write_text(source.replace(mutant.original, mutant.replacement))
        build_command = [sys.executable, "setup.py", "build_ext", "--inplace"]
        subprocess.run(build_command, cwd=copy, capture_output=True, check=True)
        output = subprocess.run(
            [sys.executable, "-m", "pytest", "tests/moves", "-k", mutant.test_expression],
            cwd=copy,
            env=os.environ | {"PYTHONPATH": "pipeline:kernels"},
            capture_output=True,
            text=True,
            check=False,
        ).stdout
    match = re.search(r"^E +AssertionError: (.* drifts by .*)", output, re.MULTILINE)
    return match and match[1]


def main() -> int:
    """Print each mutant's test failure, and return 1 if any mutant survives."""
    print("| removed | test failure |\n| --- | --- |")
    has_survivor = False
    for name, mutant in MUTANTS.items():
        failure = run_mutant(mutant)
        print(f"| {name} | {failure or 'NONE'} |", flush=True)
        has_survivor |= not failure
    return int(has_survivor)


if __name__ == "__main__":
    raise SystemExit(main())
