"""YAML read as plain data that remembers where each value was written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import yaml

from harness.errors import InputError

Key = tuple[str | int, ...]

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 20

# YAML 1.2's reading, where PyYAML follows 1.1: `1e-5` is a number, while `no`, `007` and `10:30` stay text.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map")}


@dataclass
class Document:
    name: str
    data: Any = None
    places: dict[Key, str] = field(default_factory=dict)

    def error(self, key: Key, message: str) -> InputError:
        """An error that starts with the file and line of `key`, or of the nearest value around it."""
        around = (self.places[key[:length]] for length in range(len(key), 0, -1) if key[:length] in self.places)
        return InputError(f"{next(around, self.name)}: {message}")

    def mark(self, key: Key, place: str) -> None:
        """Say that the value at `key`, with all in it, now comes from `place`."""
        self.places = {other: old for other, old in self.places.items() if other[: len(key)] != key} | {key: place}


def parse(text: str | bytes, name: str) -> Document:
    if len(text) > MAX_BYTES:
        raise InputError(f"{name}: larger than the {MAX_BYTES:,} bytes that a scenario may have.")
    document = Document(name)
    try:
        _refuse_deep_nesting(text, name)
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        began = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(f"{name}{line}: not valid YAML: {error.problem}{began}.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{name}: not a UTF-8 text file; save the scenario as UTF-8.") from error
    if root is not None:
        document.data = _plain(root, (), document, count())
    return document


def _refuse_deep_nesting(text: str | bytes, name: str) -> None:
    depth = 0
    for event in yaml.parse(text, Loader=yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{name}: nested deeper than the {MAX_DEPTH} levels that a scenario may have.")


def _plain(node: yaml.Node, key: Key, document: Document, seen: Iterator[int]) -> Any:
    document.places.setdefault(key, _place(document, node))
    if next(seen) > MAX_VALUES or len(key) > MAX_DEPTH:
        raise document.error(key, f"expands to more than {MAX_VALUES:,} values or {MAX_DEPTH} levels.")
    if node.tag not in _PLAIN_TAGS:
        raise document.error(key, f"YAML tags such as '{node.tag}' are not allowed in a scenario.")
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _scalar(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*key, index), document, seen) for index, item in enumerate(node.value)]
    mapping: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for name_node, value_node in node.value:
        name, place = name_node.value, _place(document, name_node)
        if not isinstance(name_node, yaml.ScalarNode):
            raise InputError(f"{place}: a key must be a plain word.")
        if name in mapping:
            raise InputError(f"{place}: the key '{name}' is repeated from line {lines[name]}; keep one of the two.")
        lines[name] = name_node.start_mark.line + 1
        document.places[(*key, name)] = place
        mapping[name] = _plain(value_node, (*key, name), document, seen)
    return mapping


def _place(document: Document, node: yaml.Node) -> str:
    return f"{document.name}, line {node.start_mark.line + 1}"


def _scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)
