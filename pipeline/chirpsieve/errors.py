"""Exit statuses, and the exception for errors that the user can correct."""

EXIT_SUCCESS = 0
EXIT_FAILURE = 1
EXIT_BAD_INPUT = 2
# The run stopped before it finished, and the same command resumes it.
EXIT_INTERRUPTED = 77


class InputError(Exception):
    """Invalid input. The message names the config key or the file, and the cause."""
