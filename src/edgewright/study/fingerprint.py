"""Digests of everything that decides a result, so that a stored one is reused only while all of that is unchanged."""

import functools
import hashlib
import inspect
import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from edgewright.settings import fields_of

#: Stands in for code whose source cannot be read, so that its results are reused by this process alone.
_THIS_PROCESS = uuid.uuid4().hex


def fingerprint(*values: object) -> str:
    return _digest(json.dumps(_plain(values)).encode())


def _plain(value: Any, within: tuple[object, ...] = ()) -> Any:
    if any(value is each for each in within):
        return "itself"
    if isinstance(value, np.ndarray):
        return [value.shape, _digest(repr(value.tolist()).encode() if value.dtype.hasobject else value.tobytes())]
    if isinstance(value, tuple | list):
        return [_plain(each, (*within, value)) for each in value]
    if inspect.isclass(value):
        return [_code(base) for base in value.__mro__ if base.__module__ not in ("builtins", "abc")]
    contents = _contents(value)
    return repr(value) if contents is None else _plain(contents, (*within, value))


def _contents(value: Any) -> list[Any] | None:
    """What an object's behaviour depends on, or None for a simple value."""
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if inspect.isfunction(value):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [_code(value), value.__code__.co_firstlineno, value.__defaults__, value.__kwdefaults__, enclosed]
    if hasattr(value, "__attrs_attrs__"):
        return [type(value), {field.name: getattr(value, field.name) for field in fields_of(value)}]
    return [type(value), vars(value)] if hasattr(value, "__dict__") and not inspect.ismodule(value) else None


def _code(definition: Any) -> list[str]:
    """A definition's name and its whole module's source, since a plugin under development keeps its version."""
    if definition.__module__.partition(".")[0] == "edgewright":
        return [definition.__qualname__, _own_source()]
    try:
        return [definition.__qualname__, _digest(Path(inspect.getfile(definition)).read_bytes())]
    except (OSError, TypeError):
        return [definition.__qualname__, f"{_THIS_PROCESS} {id(definition)}"]


@functools.cache
def _own_source() -> str:
    return _digest(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
