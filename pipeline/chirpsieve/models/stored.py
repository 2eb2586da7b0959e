"""The annotation by which a field of a state, prior or tuning class names its stored key."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StoredAs:
    """The key of an array in checkpoints and results. A released key never changes.

    In a field of type `dict[str, ...]`, or in a class nested in one, `{detector}` stands for the
    dictionary's key. `chirpsieve.storage.arrays` applies these annotations.
    """

    key: str
