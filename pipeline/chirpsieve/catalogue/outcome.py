"""The outcome of the most recent attempt to run an event."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from chirpsieve.catalogue.names import OUTCOME_FILE
from chirpsieve.errors import EXIT_BAD_INPUT, EXIT_FAILURE, EXIT_SUCCESS
from chirpsieve.io.json_files import read_json, write_json
from chirpsieve.io.names import SUMMARY_FILE


@dataclass(frozen=True)
class Outcome:
    """The contents of an event's outcome.json.

    Attributes:
        exit_status: The status with which `chirpsieve run` would have exited.
        message: The error message, if the event failed.
        digest: The `Event.digest` of the settings that were run.
    """

    exit_status: int
    message: str = ""
    digest: str = ""

    @property
    def has_failed(self) -> bool:
        """Whether the event ended with an error."""
        return self.exit_status in (EXIT_FAILURE, EXIT_BAD_INPUT)

    @property
    def was_interrupted(self) -> bool:
        """Whether the event stopped early without an error, so that another job resumes it."""
        return not self.has_failed and self.exit_status != EXIT_SUCCESS

    @classmethod
    def read(cls, directory: Path) -> Self | None:
        """Read the outcome in the run `directory`; return None if there is none."""
        record = read_json(directory / OUTCOME_FILE)
        if not record:
            return None
        return cls(record["status"], record.get("message", ""), record.get("digest", ""))

    def write(self, directory: Path) -> None:
        """Write the outcome to the run `directory`."""
        record = {"status": self.exit_status, "message": self.message, "digest": self.digest}
        write_json(directory / OUTCOME_FILE, record)


def is_finished(directory: Path, digest: str) -> bool:
    """Whether the run in `directory` finished with the settings `digest` and has all products."""
    if Outcome.read(directory) != Outcome(EXIT_SUCCESS, "", digest):
        return False
    files = read_json(directory / SUMMARY_FILE).get("files", [])
    return bool(files) and all((directory / name).exists() for name in files)
