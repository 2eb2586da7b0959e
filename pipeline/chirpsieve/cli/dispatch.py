"""The entry point: starts MPI if required, runs a subcommand and maps errors to exit statuses."""

import sys
import time
import traceback
from argparse import Namespace
from collections.abc import Callable, Sequence

from chirpsieve.cli.commands import PARALLEL_COMMANDS, SERIAL_COMMANDS, ParallelCommand
from chirpsieve.cli.parser import create_parser
from chirpsieve.cli.process import configure_allocator, configure_libraries
from chirpsieve.errors import EXIT_BAD_INPUT, EXIT_FAILURE, EXIT_SUCCESS, InputError
from chirpsieve.parallel.commands import ExitCommand
from chirpsieve.parallel.communicator import Communicator, get_world
from chirpsieve.run.interrupts import Interrupts


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line `arguments` (default: `sys.argv[1:]`) and return the exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    configure_libraries()
    # Login nodes may forbid MPI, so only the subcommands that sample initialise it.
    if arguments and arguments[0] in PARALLEL_COMMANDS:
        return _run_parallel_command(PARALLEL_COMMANDS[arguments[0]], arguments)
    return _abort_on_error(Communicator(), lambda: _parse_and_run(arguments, _run_serial_command))


def _run_serial_command(options: Namespace) -> int:
    print(SERIAL_COMMANDS[options.command](options))
    return EXIT_SUCCESS


def _run_parallel_command(command: ParallelCommand, arguments: Sequence[str]) -> int:
    """Run `command` on every rank. Only the master parses `arguments`, so errors print once."""
    start_time = time.monotonic()
    configure_allocator()
    interrupts = Interrupts()
    world = get_world()
    interrupts.install_handlers()  # MPI initialisation may have replaced them

    def run_master(options: Namespace) -> int:
        return command.run_master(options, world, interrupts, start_time + options.max_time)

    def run_rank() -> int:
        if world.rank:
            return command.run_worker(world, interrupts)
        status = _parse_and_run(arguments, run_master)
        world.broadcast(ExitCommand(status))
        return status

    return _abort_on_error(world, run_rank)


def _parse_and_run(arguments: Sequence[str], handler: Callable[[Namespace], int]) -> int:
    """Call `handler` with the parsed `arguments`, and report invalid input as an exit status."""
    try:
        options = create_parser().parse_args(arguments)
    except SystemExit as parser_exit:
        return int(parser_exit.code or 0)
    try:
        return handler(options)
    except InputError as error:
        print(f"chirpsieve: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT


def _abort_on_error(world: Communicator, function: Callable[[], int]) -> int:
    """Return the result of `function`. If it raises, print the error and abort all ranks."""
    try:
        return function()
    except OSError as error:
        print(f"chirpsieve: {error}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
    world.abort(EXIT_FAILURE)
