"""A class's typed fields as parameters: their descriptions, their validation, and sweeps over them."""

import inspect
import itertools
import math
import reprlib
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from pydantic import ConfigDict, PydanticSchemaGenerationError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from harness.document import Document, Key
from harness.errors import did_you_mean

MAX_CELLS = 20_000
REQUIRED = inspect.Parameter.empty
_CONFIG = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Parameter:
    adapter: TypeAdapter[Any]
    default: Any
    description: str
    title: str  # for the axis of a plot
    is_backdrop: bool  # it describes the study, and so stays out of labels while all plugins agree

    def convert(self, value: Any) -> Any:
        """The value as the declared type. Raises ValueError with the reason."""
        try:
            converted = self.adapter.validate_python(value)
        except ValidationError as error:
            raise ValueError(_reason(error, value)) from error
        if isinstance(value, bool) and not isinstance(converted, bool):
            raise ValueError(f"should be a number, not {str(value).lower()}.")
        return converted


def parameters_of(cls: type) -> dict[str, Parameter]:
    return _read_parameters(cls)


@cache
def _read_parameters(cls: type) -> dict[str, Parameter]:
    hints = typing.get_type_hints(cls, include_extras=True)
    constants = {
        name for base in cls.__mro__[1:] for name, hint in typing.get_type_hints(base).items() if _is_constant(hint)
    }
    found = {}
    for name, hint in hints.items():
        if name.startswith("_") or name == "seed" or name in constants or _is_constant(hint):
            continue
        try:
            adapter = TypeAdapter(hint, config=_CONFIG)
        except PydanticSchemaGenerationError:
            continue  # nothing that YAML could hold, so it declares fitted state
        notes = [note for note in getattr(hint, "__metadata__", ()) if isinstance(note, FieldInfo)]
        description = " ".join(note.description for note in notes if note.description)
        title = next((note.title for note in notes if note.title), name)
        found[name] = Parameter(
            adapter,
            getattr(cls, name, REQUIRED),
            description,
            title,
            any(note.json_schema_extra == {"backdrop": True} for note in notes),
        )
    return found


def sweep(
    cls: type, owner: str, written: Mapping[str, Any], document: Document, key: Key, *, allowed: bool
) -> list[dict[str, Any]]:
    """Every combination of the written values, converted. A list is a sweep unless the parameter takes that list."""
    parameters = parameters_of(cls)
    choices = {}
    for name, value in written.items():
        if name not in parameters:
            hint = did_you_mean(str(name), parameters)
            raise document.error((*key, name), f"{owner} has no parameter '{name}'. {hint}")
        try:
            choices[name] = _choices(parameters[name], value, allowed)
        except ValueError as error:
            raise document.error((*key, name), f"'{name}' of {owner} {error}") from error
    if missing := [
        name for name, parameter in parameters.items() if parameter.default is REQUIRED and name not in written
    ]:
        raise document.error(key, f"{owner} needs a value for {', '.join(map(repr, missing))}.")
    refuse_too_many(math.prod(map(len, choices.values())), document, key)
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def refuse_too_many(cells: int, document: Document, key: Key) -> None:
    if cells > MAX_CELLS:
        raise document.error(key, f"this makes {cells:,} cells or more, and the limit is {MAX_CELLS:,}. Sweep less.")


def _choices(parameter: Parameter, value: Any, may_sweep: bool) -> list[Any]:
    try:
        return [parameter.convert(value)]
    except ValueError as error:
        if may_sweep and isinstance(value, list) and value:
            return [parameter.convert(item) for item in value]
        if isinstance(value, str | int):  # one word where a list of them is wanted
            try:
                return [parameter.convert([value])]
            except ValueError:
                pass
        raise error


def _is_constant(hint: Any) -> bool:
    return hint is ClassVar or typing.get_origin(hint) is ClassVar


def _reason(error: ValidationError, value: Any) -> str:
    problems = error.errors()
    wanted = dict.fromkeys(problem["msg"].partition("should ")[2].split(", unable")[0] for problem in problems)
    if "" in wanted:
        return f"is not valid: {problems[0]['msg']}."
    reason = f"should {' or '.join(wanted)}, not {reprlib.repr(value)}."
    words = [word for p in problems if p["type"] == "literal_error" for word in p["ctx"]["expected"].split("'")[1::2]]
    hint = did_you_mean(str(value), words)
    return f"{reason} {hint}" if hint.endswith("?") else reason
