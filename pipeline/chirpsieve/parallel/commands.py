"""Commands that the master broadcasts and that do not depend on the sampler."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExitCommand:
    """Tells the workers to stop serving and return the exit `status`."""

    status: int


@dataclass(frozen=True)
class RunTasksCommand:
    """Tells the workers to receive tasks from the master and run them."""
