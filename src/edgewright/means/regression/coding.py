"""From the rows' labels to covariates in numbers."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright.extend import IDENTIFIERS, Floats, Indices, InputError, label_name, listing, place_of, times_in

Labels = Mapping[Hashable, NDArray[Any]]
#: What `Origin.labels` calls a frame's index that has no name.
INDEX = "row"
#: Beside the category with the most levels, the others take a column for each level. These are the most such columns,
#: and the most cells in them, which take 1.6 GB.
_MOST_COLUMNS, _MOST_CELLS = 2000, 2e8
#: The rows that must be left over, for a covariance to have any.
_SPARE_ROWS = 3
#: This many times √n values show whether a column's repeat.
_SAMPLED_ROOTS = 10


@attrs.frozen(eq=False)
class Covariate:
    name: str
    #: A category's values as text, in which a missing one is "". A number has none.
    levels: NDArray[np.str_] | None
    #: The mean of each of its columns, which stands in for a value that is unknown.
    centre: Floats

    @classmethod
    def of(cls, name: Hashable, labels: NDArray[Any]) -> "Covariate":
        if labels.dtype.kind in "biuf" and label_name(name) not in IDENTIFIERS:
            return cls(str(name), None, np.nanmean(labels, dtype=float, keepdims=True))
        codes, levels = levels_of(labels)
        if not repeats(codes, levels) and (times := times_in(name, labels)) is not None:
            return cls(str(name), None, np.nanmean(times, keepdims=True))
        return cls(str(name), levels, np.bincount(codes) / len(codes))

    def codes(self, labels: Labels, n_rows: int) -> Indices:
        """Each row's level, or −1 for one that was not fitted."""
        if (own := named(labels, self.name)) is None or self.levels is None:
            return np.full(n_rows, -1)
        (codes, levels), place = levels_of(own), {level: k for k, level in enumerate(self.levels.tolist())}
        return np.array([place.get(level, -1) for level in levels.tolist()])[codes]

    def columns(self, labels: Labels, n_rows: int) -> Floats:
        """About their means, with NaN for a missing number."""
        if self.levels is not None:
            codes = self.codes(labels, n_rows)[:, None]
            return np.asarray(((codes == np.arange(len(self.levels))) - self.centre) * (codes >= 0))
        if (own := named(labels, self.name)) is None:
            return np.full((n_rows, 1), np.nan)
        if own.dtype.kind not in "biuf":
            import pandas as pd

            times = times_in(self.name, own)
            own = pd.to_numeric(pd.Series(own), errors="coerce").to_numpy(float) if times is None else times
        return np.asarray(own[:, None] - self.centre)


def named(labels: Labels, name: Hashable) -> NDArray[Any] | None:
    return None if (place := place_of(name, keys := tuple(labels))) is None else labels[keys[place]]


def levels_of(labels: NDArray[Any]) -> tuple[Indices, NDArray[np.str_]]:
    """Each row's level, and the levels as text, so that 7, 7.0 and " 7" are one."""
    import pandas as pd

    codes, distinct = pd.factorize(labels)
    texts = [f"{each:.0f}" if isinstance(each, float) and each % 1 == 0 else str(each).strip() for each in distinct]
    merged, levels = pd.factorize(np.array(texts + [""] * bool((codes < 0).any()), object))
    return merged[codes], levels.astype(str)


def repeats(codes: Indices, levels: NDArray[np.str_]) -> bool:
    """Whether most of the values that are not missing occur again."""
    counts = np.bincount(codes)[levels != ""]
    return len(levels) > 1 and 2 * int(counts[counts > 1].sum()) > counts.sum()


def categories(labels: Labels) -> dict[Hashable, Indices]:
    """The levels of the texts, categories and identifiers that repeat. Dates are none."""
    import pandas as pd

    found = {}
    for name, values in labels.items():
        numbered = values.dtype.kind in "biuf" and label_name(name) in IDENTIFIERS and name != INDEX
        suits = values.dtype.kind in "OUS" or numbered
        if suits and not pd.Index(_sample(values)).is_unique and repeats(*(coded := levels_of(values))):
            found[name] = coded[0]
    return {k: codes for k, codes in found.items() if labels[k].dtype.kind != "O" or times_in(k, labels[k]) is None}


def _sample(values: NDArray[Any]) -> NDArray[Any]:
    """If half of n values are in pairs, a random sample of m holds m²/(4n) of those, here 25."""
    size = min(len(values), _SAMPLED_ROOTS * math.isqrt(len(values)))
    return values[np.random.default_rng(0).choice(len(values), size, replace=False)]


def chosen(labels: Labels, names: tuple[Hashable, ...] | None, n_rows: int, notes: list[str]) -> list[Covariate]:
    """Those that are named, or else all the categories that the rows can bear, by falling number of levels."""
    covariates = []
    for name in (categories(labels) if labels else ()) if names is None else names:
        values = labels[name]
        if values.dtype.kind == "f" and not np.isfinite(values).any():
            raise InputError(f"The covariate {name!r} is empty.")
        if values.dtype.kind == "f" and np.isinf(values).any():
            raise InputError(f"The covariate {name!r} has an infinite value.")
        covariates.append(each := Covariate.of(name, values))
        if each.levels is not None and n_rows - len(each.levels) < _SPARE_ROWS and names is not None:
            raise InputError(
                f"The covariate {name!r} has {len(each.levels)} levels for {n_rows} rows, so it would explain "
                "everything. Leave it out."
            )
    covariates.sort(key=lambda each: -len(each.centre))
    while covariates and (fault := _too_many(covariates, labels, n_rows, spare=_SPARE_ROWS if names else n_rows // 3)):
        if names is not None:
            raise InputError(f"The covariates {listing(names)} {fault}. Leave some out.")
        last = covariates.pop(min(1, len(covariates) - 1))
        notes.append(f"Nothing was adjusted for {last.name!r}, since the categories would {fault}.")
    return covariates


def beside_the_first(covariates: list[Covariate], labels: Labels, n_rows: int) -> list[Covariate]:
    """Less any category that the first one determines, as a subject does its site."""
    first = covariates[0].codes(labels, n_rows)

    def nested(codes: Indices) -> bool:
        own = np.empty(len(covariates[0].centre), int)
        own[first] = codes
        return bool((own[first] == codes).all())

    return [each for each in covariates[1:] if each.levels is None or not nested(each.codes(labels, n_rows))]


def _too_many(covariates: list[Covariate], labels: Labels, n_rows: int, spare: int) -> str | None:
    others = covariates if covariates[0].levels is None else beside_the_first(covariates, labels, n_rows)
    columns = sum(max(len(each.centre) - 1, 1) for each in others)
    if (total := columns + len(covariates[0].centre)) > n_rows - max(spare, _SPARE_ROWS):
        return f"take {total} coefficients for each node, and there are only {n_rows} rows"
    most = min(_MOST_COLUMNS, int(_MOST_CELLS / n_rows))
    return f"take {columns} columns beside the first one's levels, and the limit is {most}" if columns > most else None
