"""Numeric settings of parts: their ranges, and whether they carry the data's units."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import attrs

from edgewright.errors import SettingError

#: A setting that may be left out. It is None until `resolve` or a selector fills it in, and a float when it is used.
Chosen = Any


def check_number(
    name: str,
    value: object,
    low: float = 0.0,
    high: float = math.inf,
    *,
    above: bool = False,
    whole: bool = False,
    up_to: bool = False,
) -> None:
    """Refuse anything but a number with low ≤ value < high, or low < value if `above`, or value ≤ high if `up_to`."""
    if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
        number = float(value)
        if (low < number if above else low <= number) and (number <= high if up_to else number < high):
            return
    bounds = f"{'above' if above else 'at least'} {low:g}" + (
        f" and {'at most' if up_to else 'below'} {high:g}" if high < math.inf else ""
    )
    raise SettingError(f"{name} must be a {'whole' if whole else 'finite'} number {bounds}, not {value!r}.")


def setting(
    default: float | None = None,
    *,
    low: float = 0.0,
    high: float = math.inf,
    above: bool = False,
    up_to: bool = False,
    whole: bool = False,
    units: bool = False,
    optional: bool = False,
    tunable: bool | float | Callable[[Any], float] = False,
) -> Any:
    """A checked attrs field, with low ≤ value < high, or low < value if `above`.

    Args:
        default: With None the setting may be left out, and the part's `resolve` must then choose it.
        low: The least value.
        high: The bound above.
        above: Whether the least value is excluded.
        up_to: Whether the bound above is included.
        whole: Whether it must be a whole number.
        units: Whether its meaning depends on the data's units.
        optional: Whether it may stay None.
        tunable: Whether a selector searches for it, on a logarithmic scale, where it stays None. A number, or a
            function of the Context, says where to start. A penalty's `strength` is always tunable.

    Returns:
        A field for an attrs class.
    """

    def check(part: object, field: "attrs.Attribute[Any]", value: object) -> None:
        if value is not None or default is not None:
            check_number(
                f"{type(part).__name__}'s {field.name}", value, low, high, above=above, whole=whole, up_to=up_to
            )

    if tunable and whole:
        raise TypeError("A tunable setting is searched for among all positive numbers, so it cannot be whole.")
    guess = min(2 * low or 1.0, (low + high) / 2) if tunable is True else tunable
    return attrs.field(
        default=default, validator=check, metadata={"units": units, "needed": not optional, "guess": guess}
    )


def is_tunable(field: "attrs.Attribute[Any]") -> bool:
    return bool(field.metadata.get("guess")) or field.name == "strength"


def fields_of(part: Any) -> tuple["attrs.Attribute[Any]", ...]:
    """A part's settings. One that is not an attrs class shows none."""
    return tuple(getattr(part, "__attrs_attrs__", ()))


def gives_units(part: object) -> bool:
    """Whether the part holds a given number whose meaning depends on the data's units."""
    fields = (field for field in fields_of(part) if field.metadata.get("units") or field.name == "strength")
    inner = (getattr(part, field.name) for field in fields_of(part))
    return any(getattr(part, field.name) for field in fields) or any(map(gives_units, inner))


def describe(part: object) -> str:
    """A part's name and the settings that it has, rounded for reading."""
    values = {field.name: getattr(part, field.name) for field in fields_of(part) if field.repr}
    shown = [
        f"{k}={v:.4g}"
        if isinstance(v, Real) and not isinstance(v, Integral)
        else f"{k}={describe(v) if fields_of(v) else repr(v)}"
        for k, v in values.items()
        if v is not None
    ]
    return type(part).__name__ + (f"({', '.join(shown)})" if shown else "")
