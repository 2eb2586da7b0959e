"""Loading of a config file with its command-line overrides, and its error messages."""

import difflib
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args, override

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from chirpsieve.config.parsing import parse_detectors
from chirpsieve.config.schema import Config
from chirpsieve.config.section import Section
from chirpsieve.errors import InputError

# A config before validation: nested mappings, lists, text and None.
type Tree = dict[str, Any]


class _TextLoader(yaml.SafeLoader):
    """Loads scalars as text for the schema to convert.

    YAML's own rules read 1e4 as text, 010 as 8 and 190521_074359 as a number.
    """

    yaml_implicit_resolvers: Any = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in rules if tag.endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    @override
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Reject duplicate keys. PyYAML keeps the last, which would silently drop a setting."""
        seen_keys = set()
        for key, _ in node.value:
            if str(key.value) in seen_keys:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen_keys.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_config(path: Path, overrides: Sequence[str] = ()) -> Config:
    """Read and validate the config at `path`, with `overrides` of the form `dotted.key=YAML`."""
    tree = read_tree(path)
    if "events" in tree:
        raise InputError(f"{path}: lists events, so it is for chirpsieve catalogue")
    tree = apply_overrides(tree, overrides)
    try:
        return validate_config(tree)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_tree(path: Path) -> Tree:
    """Read the YAML mapping in the file `path`, without validating it."""
    try:
        tree = parse_yaml(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if not isinstance(tree, dict):
        raise InputError(f"{path}: should hold keys such as trigger_time and detectors")
    return tree


def parse_yaml(text: bytes | str, origin: str) -> Any:
    """Parse `text` into mappings, lists, text and None. Error messages start with `origin`."""
    try:
        documents = [x for x in yaml.load_all(text, _TextLoader) if x is not None]
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "; indent with spaces" if "'\\t'" in str(error.problem) else ""
        if "alias" in f"{error.context} {error.problem}":
            hint = "; put quotes around text that starts with *"
        raise InputError(f"{origin}: {line}{error.problem}{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{origin}: not UTF-8 or UTF-16 text") from error
    if len(documents) > 1:
        raise InputError(f"{origin}: holds several YAML documents; remove the --- between them")
    return documents[0] if documents else None


def validate_config(tree: Tree) -> Config:
    """Return the config that `tree` describes, or raise InputError for its first error."""
    try:
        return Config.model_validate(tree)
    except ValidationError as error:
        # A misspelt key also causes a missing-key error, so it is reported first.
        first_error = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise InputError(_describe_error(first_error)) from error


def apply_overrides(tree: Tree, overrides: Sequence[str]) -> Tree:
    """Return `tree` with `overrides` of the form `dotted.key=YAML`, leaving it unmodified."""
    for assignment in overrides:
        dotted_key, separator, text = assignment.partition("=")
        if not separator or not dotted_key:
            raise InputError(f"--set {assignment}: should look like sampler.seed=2")
        try:
            tree = replace_value(tree, dotted_key, parse_yaml(text, f"--set {assignment}"))
        except ValueError as error:
            raise InputError(f"--set {assignment}: {error}") from error
    return tree


def replace_value(tree: Tree, dotted_key: str, value: Any) -> Tree:
    """Return a copy of `tree` in which `dotted_key` is `value`, or raise ValueError.

    No mapping is modified in place, because a YAML anchor lets two keys share one.
    """

    def replace_in_subtree(subtree: Any, keys: list[str]) -> Any:
        if not keys:
            return value
        if not isinstance(subtree, dict | None):
            raise ValueError(f"{keys[0]} is under a key that has no sub-keys")
        mapping = subtree or {}
        return {**mapping, keys[0]: replace_in_subtree(mapping.get(keys[0]), keys[1:])}

    keys = dotted_key.strip().split(".")
    if keys[0] == "detectors" and keys[1:]:
        tree = tree | {"detectors": parse_detectors(tree.get("detectors"))}
        keys[1] = keys[1].upper()
    return replace_in_subtree(tree, keys)


def flatten_tree(tree: Tree, prefix: str = "") -> Tree:
    """Return the leaves of `tree` by their dotted keys, each of which starts with `prefix`."""
    leaves: Tree = {}
    for key, value in tree.items():
        is_section = isinstance(value, dict)
        leaves |= flatten_tree(value, f"{prefix}{key}.") if is_section else {prefix + key: value}
    return leaves


def iterate_sections(
    section: type[Section] = Config, prefix: str = ""
) -> Iterator[tuple[str, type[Section]]]:
    """Yield the key prefix and the class of `section`, which is at `prefix`, and its subsections.

    A prefix is dotted, as in "detectors.H1.", where H1 represents any detector.
    """
    yield prefix, section
    for name, field in section.model_fields.items():
        for field_type in (field.annotation, *get_args(field.annotation)):
            if isinstance(field_type, type) and issubclass(field_type, Section):
                detector = "H1." if name == "detectors" else ""
                yield from iterate_sections(field_type, f"{prefix}{name}.{detector}")


def suggest_key(key: str, known_keys: Sequence[str]) -> str:
    """Return a message suffix that names the one of `known_keys` closest to `key`, or ""."""
    matches = difflib.get_close_matches(key.lower(), known_keys, n=1)
    return f"; did you mean {matches[0]}?" if matches else ""


def _describe_error(details: ErrorDetails) -> str:
    key = ".".join(str(part) for part in details["loc"] if part != "[key]")
    match details["type"]:
        case "extra_forbidden":
            return f"{key}: {_describe_unknown_key(details['loc'])}"
        case "missing" if isinstance(details["loc"][-1], int):
            return f"{key.rpartition('.')[0]}: should be [low, high] (got {details['input']!r})"
        case "missing":
            return f"{key}: is required"
        case "model_type":
            return f"{key}: should hold keys, not {details['input']!r}"
        case "tuple_type" | "too_long":
            message = "should be [low, high]"
        case _:
            message = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not isinstance(details["input"], dict):
        message += f" (got {details['input']!r})"
    return f"{key}: {message}" if key else message


def _describe_unknown_key(location: tuple[int | str, ...]) -> str:
    *parents, key = (part for part in location if isinstance(part, str))
    if parents[:1] == ["detectors"]:
        parents[1] = "H1"
    keys_by_prefix = {prefix: list(section.model_fields) for prefix, section in iterate_sections()}
    if exact_matches := [prefix + key for prefix, keys in keys_by_prefix.items() if key in keys]:
        return f"unknown here; did you mean {' or '.join(exact_matches)}?"
    all_keys = [prefix + name for prefix, keys in keys_by_prefix.items() for name in keys]
    sibling_keys = keys_by_prefix["".join(f"{part}." for part in parents)]
    return "unknown key" + (suggest_key(key, sibling_keys) or suggest_key(key, all_keys))
