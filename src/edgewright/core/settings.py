"""Numeric settings of parts: their ranges, and whether they carry the data's units."""

import math
from numbers import Integral, Real
from typing import Any

import attrs

from edgewright.core.errors import SettingError


def check_number(
    name: str, value: object, low: float = 0.0, high: float = math.inf, *, above: bool = False, whole: bool = False
) -> None:
    """Refuse anything but a number with low ≤ value < high, or low < value if `above`."""
    if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
        number = float(value)  # type: ignore[arg-type]
        if (low < number if above else low <= number) and number < high:
            return
    bounds = f"{'above' if above else 'at least'} {low:g}" + (f" and below {high:g}" if high < math.inf else "")
    raise SettingError(f"{name} must be a {'whole' if whole else 'finite'} number {bounds}, not {value!r}.")


def setting(
    default: float | None = None,
    *,
    low: float = 0.0,
    high: float = math.inf,
    above: bool = False,
    whole: bool = False,
    units: bool = False,
) -> Any:
    """A checked attrs field. With the default None, the setting may be left out and is then chosen from the data."""

    def check(part: object, field: "attrs.Attribute[Any]", value: object) -> None:
        if value is not None or default is not None:
            check_number(f"{type(part).__name__}'s {field.name}", value, low, high, above=above, whole=whole)

    return attrs.field(default=default, validator=check, metadata={"units": units})


def gives_units(part: Any) -> bool:
    """Whether the part holds a given number whose meaning depends on the data's units."""
    return attrs.has(type(part)) and any(
        getattr(part, field.name)
        for field in attrs.fields(type(part))
        if field.metadata.get("units") or field.name == "strength"
    )
