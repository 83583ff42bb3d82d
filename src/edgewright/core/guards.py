"""Checks on what a part returns, so that its mistake is reported under its name and not as a failure further on."""

import math
from typing import TypeVar

import numpy as np

from edgewright.errors import PartError
from edgewright.numerics.arrays import Floats

Kind = TypeVar("Kind")


def array_from(part: object, method: str, value: object, shape: tuple[int, ...]) -> Floats:
    """The value, if it is a finite array of that shape."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiu":
        raise fault(part, method, f"returned a {type(value).__name__}, not an array of numbers with the shape {shape}")
    if value.shape != shape:
        raise fault(part, method, f"returned the shape {value.shape}, not {shape}")
    if not math.isfinite(value.sum()):
        raise fault(part, method, "returned NaN or infinite values")
    return value


def object_from(part: object, method: str, value: Kind, kind: type) -> Kind:
    if not isinstance(value, kind):
        raise fault(
            part, method, f"returned {'None' if value is None else type(value).__name__}, not a {kind.__name__}"
        )
    return value


def fault(part: object, method: str, what: str) -> PartError:
    return PartError(f"{type(part).__name__}.{method} {what}.")
