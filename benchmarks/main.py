"""Times analyses, moves, ranks, commands and the peers, and prints Markdown tables.

Nothing else should be running. Delete the output directory to measure again.
"""

import argparse
from pathlib import Path

from commands import measure_commands, write_long_input
from events import BINARY_ONLY, measure_analysis, measure_peer, print_speeds
from moves import COST_NAMES, measure_move_costs
from scaling import report_scaling
from tables import print_table

PARTS = ("peers", "events", "moves", "ranks", "commands")
DEMO_CONFIG = Path(__file__).parents[1] / "configs" / "demo.yaml"
SIMULATED_CONFIGS = sorted(Path(__file__).with_name("configs").glob("*.yaml"))


def parse_options() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", type=Path, nargs="*", help="in addition to the simulated events")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peer-config", type=Path, default=DEMO_CONFIG, help="with known PSDs")
    parser.add_argument("--peer-python", type=Path, help="a Python that has cogwheel and bilby")
    parser.add_argument(
        "--scaled", nargs="*", default=["demo"], help="also run on 1 rank, and the first on 64"
    )
    return parser.parse_args()


def main() -> None:
    """Run the selected parts."""
    options = parse_options()
    directory = options.out
    paths = [*options.configs, DEMO_CONFIG, *SIMULATED_CONFIGS]
    configs = {path.parent.name if path.stem == "config" else path.stem: path for path in paths}

    analyses = []
    if "peers" in options.parts:
        run_directory = directory / "binary-alone"
        analyses.append(measure_analysis(options.peer_config, run_directory, BINARY_ONLY))
        for name in ("cogwheel", "bilby"):
            analyses.append(
                measure_peer(name, options.peer_python, options.peer_config, run_directory)
            )
    if {"events", "moves"} & set(options.parts):
        analyses += [measure_analysis(path, directory / name) for name, path in configs.items()]
    if analyses:
        print_speeds(analyses)
    if "moves" in options.parts:
        costs = {name: measure_move_costs(directory / name) for name in configs}
        print_table(
            ["µs", *COST_NAMES],
            ([name, *(x.get(key, "") for key in COST_NAMES)] for name, x in costs.items()),
        )
    if "ranks" in options.parts:
        report_scaling({name: configs[name] for name in options.scaled}, directory)
    if "commands" in options.parts:
        short = measure_commands(DEMO_CONFIG, directory / "short")
        long = measure_commands(write_long_input(directory / "long"), directory / "long")
        print_table(
            ["command", "demo, s", "MB", "4096 s at 16 kHz, s", "MB"],
            (
                [name, x.wall_seconds, x.peak_memory, y.wall_seconds, y.peak_memory]
                for (name, x), y in zip(short.items(), long.values(), strict=True)
            ),
        )


if __name__ == "__main__":
    main()
