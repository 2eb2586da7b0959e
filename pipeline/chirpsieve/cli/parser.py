"""The subcommands and their options."""

import math
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from chirpsieve.cli.arguments import (
    parse_detector_value,
    parse_duration,
    parse_non_negative_integer,
)


def create_parser() -> ArgumentParser:
    """Build the argument parser. It stores the subcommand's name in `command`."""
    parser = ArgumentParser(
        prog="chirpsieve",
        description="Fit a compact binary, glitches and the noise spectrum together.",
    )
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, add_options, help_text in (
        ("init", _add_init_options, "write a commented config"),
        ("check", _add_config_options, "validate a config or catalogue and its data, without MPI"),
        ("run", _add_run_options, "start or resume an analysis; use mpirun for more cores"),
        ("fetch", _add_fetch_options, "look up events and download their open data into the cache"),
        ("catalogue", _add_catalogue_options, "start or resume a catalogue's events; takes mpirun"),
        ("status", _add_run_directory, "show a run's or catalogue's progress; safe while it runs"),
        ("products", _add_products_options, "write products from a run's last checkpoint"),
        ("report", _add_report_options, "rewrite a run's report.html and figures"),
        ("compare", _add_compare_options, "overlay runs' posteriors and tabulate their shifts"),
        ("clean", _add_clean_options, "subtract the median glitch or fair draws over any span"),
    ):
        add_options(subparsers.add_parser(name, help=help_text))
    return parser


def _add_init_options(parser: ArgumentParser) -> None:
    parser.add_argument("config", type=Path, nargs="?", default="config.yaml", help="a new file")
    parser.add_argument(
        "--trigger-time",
        type=float,
        metavar="GPS",
        help="analyse open data at this time; without it, the config simulates noise",
    )
    parser.add_argument("--detectors", nargs="+", default=["H1", "L1"], metavar="NAME")


def _add_config_options(parser: ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the YAML config")
    _add_overrides(parser)


def _add_run_options(parser: ArgumentParser) -> None:
    _add_config_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run directory")
    _add_max_time(parser)


def _add_fetch_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "events", nargs="+", metavar="FILE|EVENT", help="a catalogue or config; or names or times"
    )
    _add_overrides(parser)


def _add_catalogue_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, help="YAML with defaults and events, or a CSV of names or times"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets one subdirectory per event"
    )
    parser.add_argument(
        "--index",
        type=parse_non_negative_integer,
        metavar="N",
        help="run only this event, counting from 0",
    )
    parser.add_argument(
        "--ranks-per-event",
        type=parse_non_negative_integer,
        default=1,
        metavar="N",
        help="the minimum number of ranks for each event",
    )
    _add_overrides(parser)
    _add_max_time(parser)


def _add_products_options(parser: ArgumentParser) -> None:
    _add_run_directory(parser)
    _add_alternative_output(parser)
    _add_config_directory(parser)


def _add_report_options(parser: ArgumentParser) -> None:
    _add_run_directory(parser)
    _add_alternative_output(parser)
    _add_figure_formats(parser)


def _add_compare_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "directories", type=Path, nargs="+", metavar="RUN", help="the first is the reference"
    )
    parser.add_argument("--labels", nargs="+", metavar="LABEL", help="one for each run")
    parser.add_argument("--out", type=Path, default="comparison", help="default: comparison")
    _add_figure_formats(parser)


def _add_clean_options(parser: ArgumentParser) -> None:
    _add_run_directory(parser)
    _add_config_directory(parser)
    parser.add_argument("--out", type=Path, help="default: RUN/subtracted")
    parser.add_argument("--draws", type=int, metavar="N", help="fair draws, instead of the median")
    parser.add_argument(
        "--seed", type=parse_non_negative_integer, default=0, help="selects the draws"
    )
    span = parser.add_mutually_exclusive_group()
    span.add_argument("--span", type=float, nargs=2, metavar=("START", "END"), help="GPS times")
    span.add_argument("--whole", action="store_true", help="the full span of the input files")
    for flag, metavar, help_text in (
        ("--strain", "H1=FILE", "another copy of the data"),
        ("--channel", "H1=NAME", "its channel, if it has several"),
    ):
        _add_list_option(parser, flag, type=parse_detector_value, metavar=metavar, help=help_text)


def _add_overrides(parser: ArgumentParser) -> None:
    _add_list_option(
        parser,
        "--set",
        dest="overrides",
        metavar="KEY=VALUE",
        help="override config keys, as in sampler.seed=2",
    )


def _add_max_time(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-time",
        type=parse_duration,
        default=math.inf,
        metavar="TIME",
        help="checkpoint and exit with status 77 after this duration, as in 3h",
    )


def _add_run_directory(parser: ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="RUN", help="the run directory")


def _add_alternative_output(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, help="write here instead; safe while a job runs")


def _add_config_directory(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config-folder",
        dest="config_directory",
        type=Path,
        metavar="DIR",
        help="the base directory of the config's relative paths, if it has moved",
    )


def _add_figure_formats(parser: ArgumentParser) -> None:
    _add_list_option(
        parser, "--format", dest="formats", choices=["pdf", "svg"], help="for figures, besides PNG"
    )


def _add_list_option(parser: ArgumentParser, flag: str, **settings: Any) -> None:
    """Add an option that takes one or more values and may be repeated."""
    parser.add_argument(flag, action="extend", nargs="+", default=[], **settings)
