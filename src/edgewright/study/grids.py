"""Lists of values in a study, and their combinations."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from edgewright.errors import SettingError, listing

MAX_FITS = 1_000_000


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]


def check_count(fits: int) -> None:
    if fits > MAX_FITS:
        raise SettingError(f"That makes {fits:,} fits, and the limit is {MAX_FITS:,}.")


def combinations(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the values."""
    values = [[x.item() if isinstance(x, np.generic) else x for x in as_list(each)] for each in settings.values()]
    if empty := [key for key, each in zip(settings, values, strict=True) if not each]:
        raise SettingError(f"{listing(empty)} has no values.")
    check_count(math.prod(map(len, values)))
    return [dict(zip(settings, point, strict=True)) for point in itertools.product(*values)]
