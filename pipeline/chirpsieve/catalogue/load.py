"""Reads a catalogue: YAML with `defaults` and `events`, a CSV table, or one event's config."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from chirpsieve.catalogue.event import Event
from chirpsieve.catalogue.merge import merge_trees, read_included_config
from chirpsieve.catalogue.table import parse_name_or_time, read_table
from chirpsieve.config.load import Tree, apply_overrides, read_tree, replace_value, suggest_key
from chirpsieve.config.parsing import parse_gps_time, parse_list
from chirpsieve.config.schema import Config
from chirpsieve.errors import InputError

MAX_EVENTS = 100_000
_TOP_LEVEL_KEYS = ("defaults", "events")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def is_catalogue(path: Path) -> bool:
    """Whether the file `path` is a catalogue rather than the config of a single run."""
    return _is_table(path) or not read_tree(path).keys().isdisjoint(_TOP_LEVEL_KEYS)


def read_catalogue(path: Path, overrides: Sequence[str] = ()) -> list[Event]:
    """Return the events of the file `path` in order, with the `--set` `overrides` applied.

    An invalid event raises only when its config is requested, unless all events are invalid.
    """
    tree: Tree = {"events": [{"config": path.name}]}
    if is_catalogue(path):
        tree = {"events": path.name} if _is_table(path) else read_tree(path)
    if unknown_keys := tree.keys() - _TOP_LEVEL_KEYS:
        key = min(unknown_keys, key=str)
        hint = suggest_key(str(key), _TOP_LEVEL_KEYS)
        if key in Config.model_fields:
            hint = "; it belongs under defaults"
        raise InputError(f"{path}: {key}: unknown key{hint}")
    defaults, entries = tree.get("defaults") or {}, tree.get("events")
    if not isinstance(defaults, dict):
        raise InputError(f"{path}: defaults: should be a mapping of config keys, not {defaults!r}")
    if isinstance(entries, str) and _is_table(Path(entries)):
        entries = read_table(path.parent / Path(entries).expanduser())
    elif isinstance(entries, dict):
        entries = [_convert_mapping_entry(name, settings) for name, settings in entries.items()]
    try:
        return create_events(parse_list(entries), defaults, overrides, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def create_events(
    entries: Any, defaults: Tree, overrides: Sequence[str], config_directory: Path
) -> list[Event]:
    """Create an event from each non-empty entry.

    Args:
        entries: A list of names, times, or mappings of config keys, which may be dotted.
        defaults: Config keys that apply unless an entry sets them.
        overrides: `dotted.key=value` strings, which take precedence over the entries.
        config_directory: The base directory of relative paths.
    """
    if not isinstance(entries, list) or not any(entries):
        raise InputError("events: should list at least one event")
    if len(entries) > MAX_EVENTS:
        raise InputError(f"events: lists {len(entries)} events; the limit is {MAX_EVENTS}")
    apply_overrides({}, overrides)  # report a malformed override once, and not for each event
    events = [
        _create_event(entry, index, defaults, overrides, config_directory)
        for index, entry in enumerate(filter(None, entries))
    ]
    _check_unique_names(events)
    _check_any_valid(events)
    return events


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES


def _check_unique_names(events: list[Event]) -> None:
    first_indices: dict[str, int] = {}
    for index, event in enumerate(events):
        first_index = first_indices.setdefault(event.directory_name.lower(), index)
        if first_index != index:
            raise InputError(f"events {first_index} and {index} are both named {event.name}")


def _check_any_valid(events: list[Event]) -> None:
    messages = []
    for event in events:
        try:
            event.validate_offline()
        except InputError as error:
            messages.append(f"{event.name}: {error}")
        else:
            return
    raise InputError(messages[0] + ("; no other event is valid either" if messages[1:] else ""))


def _convert_mapping_entry(name: Any, settings: Any) -> Any:
    """Convert `name: settings` to a list entry. Invalid `settings` give an invalid entry."""
    if not isinstance(settings, dict | None):
        return [name]
    return parse_name_or_time(str(name)) | (settings or {})


def _create_event(
    entry: Any, index: int, defaults: Tree, overrides: Sequence[str], config_directory: Path
) -> Event:
    settings = parse_name_or_time(entry) if isinstance(entry, str) else entry
    fallback_name = f"event-{index}"
    if not isinstance(settings, dict):
        message = "should be a name, a time or a mapping of config keys"
        return Event(fallback_name, {}, config_directory, message)
    dotted = {key: value for key, value in settings.items() if "." in str(key)}
    tree = {key: value for key, value in settings.items() if key not in dotted}
    error_message = ""
    try:
        included = {}
        if "config" in tree:
            included = read_included_config(Path(str(tree.pop("config"))), config_directory)
        tree = merge_trees(merge_trees(defaults, included), tree)
        for key, value in dotted.items():
            tree = replace_value(tree, key, value)
        tree = apply_overrides(tree, overrides)
    except (InputError, ValueError) as error:
        error_message = str(error)
    name = tree.get("name")
    if not name:
        name = fallback_name
        # An unknown key may be a misspelling of either one, and validation reports it instead.
        has_unknown_keys = not tree.keys() <= Config.model_fields.keys()
        if not error_message and tree.get("trigger_time") is None and not has_unknown_keys:
            error_message = "needs a name or a trigger_time"
        with suppress(TypeError, ValueError):
            name = f"{parse_gps_time(tree.get('trigger_time')):.2f}"
    # The schema rejects an unprintable name; escape it so that no control code reaches a terminal.
    printable_name = name if isinstance(name, str) and name.isprintable() else ascii(name)
    return Event(printable_name, tree | {"name": name}, config_directory, error_message)
