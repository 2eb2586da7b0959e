"""Runs the injection campaigns and prints their tables. The same command resumes them.

The exit status is 1 if a posterior fails its test.
"""

import argparse
from pathlib import Path

import from_prior
import real_noise


def main() -> int:
    """Run the campaigns that the command line selects, and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "configs", type=Path, nargs="*", help="configs whose recorded strain supplies the noise"
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--from-prior", type=int, default=200, metavar="TRIALS")
    parser.add_argument(
        "--real-noise", type=int, default=100, metavar="TRIALS", help="needs configs"
    )
    options, passed = parser.parse_args(), True
    if options.from_prior:
        directory = options.out / "from_prior"
        passed &= from_prior.run_campaign(directory, options.from_prior, options.ranks)
    if options.real_noise and options.configs:
        directory = options.out / "real_noise"
        passed &= real_noise.run_campaign(
            directory, options.real_noise, options.ranks, options.configs
        )
    elif options.real_noise:
        print("Skipped the real-noise campaign: no config names recorded strain")
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
