"""Reads the YAML file into the classes of `model`.

Each value is read as the type that its key calls for. YAML's own guesses would make `1e16` a
string, `field: on` a boolean and `0100` sixty-four.
"""

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, fields, is_dataclass
from decimal import Decimal
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import yaml

from ordwatch.settings import SettingError, Settings
from ordwatchd.config.memory import require_room_for_named
from ordwatchd.config.model import Config
from ordwatchd.config.stream import NOT_A_KEY, StreamConfig
from ordwatchd.errors import UserError

MAX_CONFIG_BYTES = 4 << 20  # tens of thousands of entries
CASELESS = ("format", "header", "profile", "ties")
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
NULL, MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_CONTROL = re.compile(r"[\0-\x1f\ud800-\udfff]")


def load(path: str | Path, from_a_shell: bool = False) -> Config:
    """Read and validate a configuration file. A mistake is a `UserError` of one line.

    `from_a_shell` passes over the files that only the systemd unit is given.
    """
    config = load_offline(path)
    try:
        if broker := config.broker:
            (broker.outside_the_unit() if from_a_shell else broker).require_secrets()
    except SettingError as error:
        raise UserError(f"{path}: broker.{error}") from None
    try:
        require_room_for_named(config)
    except SettingError as error:
        raise UserError(f"{path}: {error}") from None
    for entry in config.streams:
        try:
            entry.require_files()
        except SettingError as error:
            raise UserError(f"{path}: streams[{entry.place}].{error}") from None
    return config


def load_offline(path: str | Path) -> Config:
    """Like `load`, for commands that need none of the secrets and baselines that it names."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise UserError(f"{path}: larger than {MAX_CONFIG_BYTES} bytes; is it a configuration?")
        try:
            root = yaml.compose(data, yaml.SafeLoader)
        except (ValueError, OverflowError):
            raise UserError(
                f"{path}: has an escape that is no character; use single quotes"
            ) from None
        if not isinstance(root, yaml.MappingNode):
            raise UserError(f"{path}: holds no settings; give at least broker and streams")
        config: Config = _section(Config, root, "", Path(path).absolute().parent)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; give a configuration file") from None
    except yaml.MarkedYAMLError as error:
        # Its own text quotes the line, and its problem a word: either may be a secret.
        problem = re.sub(r" '[^']{3,}'", "", str(error.problem))
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(
            f"{path}: line {line}: not valid YAML ({problem}); "
            "indent with spaces, and quote values that hold special characters"
        ) from None
    except yaml.YAMLError:
        raise UserError(f"{path}: not a text file; save it as UTF-8") from None
    except RecursionError:
        raise UserError(f"{path}: nested too deeply; is it a configuration?") from None
    except SettingError as error:
        raise UserError(f"{path}: {error}") from None
    return config


def keys_of(section: type) -> dict[str, Any]:
    """Return the keys that a section takes, with their types."""
    hints = get_type_hints(section)
    types = {f.name: hints[f.name] for f in fields(section) if f.metadata != NOT_A_KEY}
    if types.pop("settings", None):
        types |= get_type_hints(Settings)
    return types


def _section(section: type, node: yaml.Node, prefix: str, folder: Path) -> Any:
    values = _values(section, _entries(node, prefix, keys_of(section)), prefix, folder)
    with _keys_under(prefix):
        return section(**values)


def _streams(node: yaml.Node, place: int, folder: Path) -> list[StreamConfig]:
    prefix = f"streams[{place}]."
    entries, names = _entries(node, prefix, keys_of(StreamConfig)), []
    if isinstance(listed := entries.get("field"), yaml.SequenceNode):
        names = [_value(str, name, prefix + "field", folder) for name in listed.value]
        if not names:
            raise SettingError(prefix + "field", "is an empty list; name a field, or remove it")
        del entries["field"]
    values = _values(StreamConfig, entries, prefix, folder)
    with _keys_under(prefix):
        analysis = {key: values.pop(key) for key in keys_of(Settings) if key in values}
        return StreamConfig(**values, settings=Settings(**analysis)).split(names, place)


def _values(
    section: type, nodes: dict[str, yaml.Node], prefix: str, folder: Path
) -> dict[str, Any]:
    types = keys_of(section)
    given = ((key, node) for key, node in nodes.items() if node.tag != NULL)
    values = {key: _value(types[key], node, prefix + key, folder) for key, node in given}
    for field in fields(section):
        if field.default is field.default_factory is MISSING and field.name not in values:
            raise SettingError(prefix + field.name, "is missing; add it")
    return values


@contextmanager
def _keys_under(prefix: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise SettingError(prefix + error.key, error.problem) from None


def _entries(node: yaml.Node, prefix: str, known: dict[str, Any]) -> dict[str, yaml.Node]:
    """Return a mapping's entries, after those that it merges in with `<<`."""
    if not isinstance(node, yaml.MappingNode):
        raise SettingError(prefix[:-1], f"must hold keys, such as '{next(iter(known))}: ...'")
    merged: dict[str, yaml.Node] = {}
    own: dict[str, yaml.Node] = {}
    for name, child in node.value:
        key = name.value.lower().replace("-", "_") if isinstance(name.value, str) else "?"
        if name.tag == MERGE and not merged:
            merged = _entries(child, f"{prefix}<<.", known)
        elif key in own:
            raise SettingError(prefix + key, "is given twice; keep one")
        elif key in known:
            own[key] = child
        else:
            raise _unknown(key, prefix, known)
    return merged | own


def _unknown(key: str, prefix: str, known: dict[str, Any]) -> SettingError:
    # A missing space after the colon makes the value, perhaps a secret, part of the key.
    key = " ".join(key.partition(":")[0].split())[:60]
    if key == "password":
        remedy = "use broker.password_file or broker.password_env"
    elif close := difflib.get_close_matches(key, known, n=1):
        remedy = f"did you mean {close[0]}?"
    else:
        remedy = f"use one of {', '.join(known)}"
    return SettingError(prefix + key, f"is not a known key; {remedy}")


def _value(kind: Any, node: yaml.Node, key: str, folder: Path) -> Any:
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    if isinstance(kind, type) and is_dataclass(kind):
        return _section(kind, node, f"{key}.", folder)
    if kind == tuple[StreamConfig, ...]:
        if not isinstance(node, yaml.SequenceNode):
            raise SettingError(key, "must be a list; start each entry with '- topic: ...'")
        return tuple(e for i, child in enumerate(node.value) for e in _streams(child, i, folder))
    if get_origin(kind) is Mapping:
        if not isinstance(node, yaml.MappingNode):
            raise SettingError(key, "must hold a choice for each check, as in {power: critical}")
        words = ([_value(str, n, key, folder).lower() for n in pair] for pair in node.value)
        return dict(words)
    if not isinstance(node, yaml.ScalarNode):
        raise SettingError(key, "takes a single value; quote it if it holds brackets")
    text: str = node.value
    if _CONTROL.search(text):
        raise SettingError(key, "holds a line break or a control character; remove it")
    if kind in (int, float):
        return _number(kind, text, key)
    if kind is bool:
        if text.lower() not in BOOLEANS:
            raise SettingError(key, f"{text!r} is not known; use true or false")
        return BOOLEANS[text.lower()]
    if kind is Path:
        return _path(text, key, folder)
    return text.lower() if key.endswith(CASELESS) else text


def _number(kind: type, text: str, key: str) -> float:
    try:
        number = Decimal(text)
        if abs(number) < Decimal("1e100"):
            if kind is float:
                return float(number)
            if number == int(number):
                return int(number)
    except ArithmeticError:
        pass
    example = "a number, such as 0.5 or 1e6" if kind is float else "a whole number, such as 4096"
    raise SettingError(key, f"{text!r} cannot be read; use {example}, with no unit")


def _path(text: str, key: str, folder: Path) -> Path:
    if not (expanded := os.path.expandvars(text)):  # it would mean the configuration's folder
        raise SettingError(key, "is empty; give a path, or remove the key")
    if expanded.startswith("$") and key.startswith("broker."):
        return Path(expanded)  # refused only when the secret is wanted
    if expanded.startswith("$"):
        raise SettingError(key, "starts with a variable that is not set; export it or give a path")
    return folder / os.path.expanduser(expanded)  # noqa: PTH111 (Path's raises for a stranger)
