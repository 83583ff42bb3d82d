"""What a user says of the rows besides their nodes: covariates and survey weights."""

from collections.abc import Hashable, Mapping
from typing import Any

import attrs
import numpy as np

from edgewright.data.numbers import is_polars, without_polars
from edgewright.data.words import column_numbers, name_row
from edgewright.errors import InputError, SettingError
from edgewright.numerics.arrays import Flags, Floats


@attrs.frozen(eq=False)
class Beside:
    #: The covariates' names, and a frame of those that are not among the table's columns.
    names: tuple[Hashable, ...] = ()
    frame: Any = None
    #: A column's name, or a weight for each row.
    weights: Any = None

    @classmethod
    def taken_from(cls, settings: dict[str, Any], data: Any) -> "Beside":
        """Covariates that are given as data leave their names in the settings. A mapping of tables takes mappings."""
        weights, given = settings.pop("sample_weight", None), settings.get("covariates", "")
        if not _are_data(given, data):
            return cls(weights=weights)
        by_group = isinstance(data, Mapping) and isinstance(given, Mapping)
        frames = {label: _framed(each) for label, each in given.items()} if by_group else {None: _framed(given)}
        settings["covariates"] = tuple(dict.fromkeys(name for each in frames.values() for name in each.columns))
        return cls(frame=frames if by_group else frames[None], weights=weights)

    def of_group(self, label: Hashable) -> "Beside":
        """For one of a mapping of tables."""
        own = {}
        for field, setting in ("frame", "covariates"), ("weights", "sample_weight"):
            if not _is_name(given := getattr(self, field)):
                if not isinstance(given, Mapping) or label not in given:
                    raise SettingError(f"{setting} must name columns, or be a mapping that has the group {label!r}.")
                own[field] = given[label]
        return attrs.evolve(self, **own)

    def lined_up(self, table: Any) -> "Beside":
        """With the rows in the table's order."""
        return attrs.evolve(
            self,
            frame=None if self.frame is None else lined_up(self.frame, table, "rows of covariates"),
            weights=self.weights if _is_name(self.weights) else lined_up(self.weights, table, "sample weights"),
        )

    def take(self, rows: Flags) -> "Beside":
        return attrs.evolve(
            self,
            frame=None if self.frame is None else self.frame.iloc[rows],
            weights=self.weights if _is_name(self.weights) else np.asarray(self.weights)[rows],
        )

    @property
    def weights_name(self) -> Hashable | None:
        return self.weights if _is_name(self.weights) else None


def lined_up(given: Any, table: Any, what: str) -> Any:
    """Something with an entry for each row of a table. pandas objects with the same labels are matched by those."""
    if len(given) != len(table):
        raise InputError(f"There are {len(given)} {what} for {len(table)} rows. Give one for each row.")
    if hasattr(given, "loc") and hasattr(table, "loc") and not given.index.equals(table.index):
        return given.loc[table.index] if given.index.is_unique and given.index.isin(table.index).all() else given
    return given


def checked_weights(given: Any, table: Any) -> Floats:
    import pandas as pd

    if np.ndim(given) != 1:
        raise InputError("sample_weight must be one column, not a table.")
    column = pd.Series(np.asarray(given), name="sample_weight")
    weights = column.to_numpy(float) if column.dtype.kind in "biuf" else column_numbers(column)
    if weights is None:
        raise InputError("sample_weight must hold numbers, not text or dates.")
    if (bad := ~((weights >= 0) & np.isfinite(weights))).any():
        row = bad.argmax()
        fault = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(
            "The sample weight at {} {} is {}. A weight must be a finite number, and not negative.".format(
                *name_row(table, row), fault
            )
        )
    if np.count_nonzero(weights) < 2:
        raise InputError("Fewer than 2 rows have a sample weight above 0.")
    return np.asarray(weights / weights.max())


def _is_name(given: Any) -> bool:
    return isinstance(given, str) or not hasattr(given, "__len__")


def _are_data(given: Any, table: Any) -> bool:
    """A plain list is one of names, unless it holds rows or fractions, or has an entry for each row."""
    if _is_name(given):
        return False
    if isinstance(given, Mapping) or hasattr(given, "iloc") or hasattr(given, "to_arrow") or np.ndim(given) > 1:
        return True
    return any(isinstance(each, float) for each in given) or (
        not isinstance(table, Mapping) and len(given) == len(table) > 0
    )


def _framed(given: Any) -> Any:
    import pandas as pd

    if hasattr(given, "to_frame") and hasattr(given, "to_arrow"):
        given = given.to_frame()
    frame = pd.DataFrame(without_polars(given) if is_polars(given) else given)
    # Numbers would be taken for the columns of an array.
    names = [name if isinstance(name, str) and name else f"covariate {k + 1}" for k, name in enumerate(frame.columns)]
    return frame.set_axis(names, axis=1)
