"""Telling the columns that label the rows from those that hold numbers."""

import re
from collections.abc import Collection, Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewright.core.arrays import Floats
from edgewright.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

#: A number, perhaps with grouped digits, a currency or a percent sign. Such are refused, never taken for text.
NUMBER = re.compile(
    r"[-+−(]?[$€£]? ?((\d{1,3}([.,'’ \xa0\u202f]\d{3})+|\d+)([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)? ?[%)$€£]?"
)
#: In lower case. pandas knows more.
GAP_MARKERS = frozenset(
    ("", "-", "--", "–", "—", ".", "..", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "missing")
)
_WITH_UNIT = re.compile(rf"[<>]? ?({NUMBER.pattern})(?<![.)]) [^\d\s]+|[<>] ?({NUMBER.pattern})")
_DATE = re.compile(r"\d{1,4}([-/.:])\d\d?\1\d")
_INDEX_NAME = re.compile(
    r"|unnamed \d+|(.* |u|user|subject|patient|sample)?id|index"
    r"|(row|sample|case|subject|participant|patient)( no| number)?|no"
)
_TIME_NAME = re.compile(
    r"(date|time|date ?time|timestamp|elapsed( time)?|year|month|week|day|hour)( (ms|s|sec|min|h|utc))?"
)
_DATE_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


#: A frame with this in its `attrs` has no labels among its columns of numbers.
ALL_NODES = "all_nodes"


def column_numbers(column: "pd.Series[Any]", gaps: Collection[str] = (), commas: bool = False) -> Floats | None:
    """The numbers in a column that is not of a numeric type, or None if it holds dates or names."""
    import pandas as pd

    if column.dtype.kind in "mM":
        return None
    if column.dtype.kind == "c":
        raise InputError(f"The column {column.name!r} holds complex values, not real numbers.")
    sample = [str(cell) for cell in column.iloc[:: len(column) // 200 + 1]]
    if (
        len(column) > 200
        and len(set(sample)) > 20
        and not any(NUMBER.match(cell.strip()) and not _DATE.match(cell) for cell in sample)
    ):
        return None
    words = column.astype("string").str.strip()
    folded = words.str.lower()
    words = words.mask(folded.isin(GAP_MARKERS | {gap.lower() for gap in gaps}))
    text = words.mask(folded.isin(["true"]), "1").mask(folded.isin(["false"]), "0").str.replace("−", "-")
    if commas:
        # pandas may already have made numbers of some stretches of a long column.
        text = text.mask(
            column.map(lambda cell: isinstance(cell, str)), text.str.replace(".", "?").str.replace(",", ".")
        )
    values: Floats = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    stray, count = words[words.notna().to_numpy() & np.isnan(values)], np.count_nonzero(~np.isnan(values))
    if not len(stray):
        return values
    spoiled = all(NUMBER.fullmatch(word) or _WITH_UNIT.fullmatch(word) for word in stray)
    # One word that recurs among numbers marks gaps, however common it is.
    if len(stray) > count and not spoiled and (count == 0 or stray.nunique() > 1):
        return None
    word, place = stray.iloc[0], name_cell(stray, 0, column.name)
    remedy = (
        "Save the numbers without units, and without grouping unless you name the mark with --decimal"
        if spoiled
        else "Correct it, or name it as a gap marker"
    )
    raise InputError(f"{word!r} at {place} is not a plain number. {remedy}.")


def numeric_labels(values: Floats, names: Sequence[Hashable]) -> list[int]:
    """The places of the columns that number the rows, or that hold dates such as 20240131."""
    if len(values) < 3:
        return []
    folded = [_words_of(name) for name in names]
    named = np.array(
        [bool(_INDEX_NAME.fullmatch(name) or _TIME_NAME.fullmatch(name)) for name in folded],
        bool,
    )
    head = values[:3]
    with np.errstate(invalid="ignore"):
        suspects = named | (np.diff(head, axis=0) == 1).all(axis=0) | ((head >= 19000101) & (head % 1 == 0)).all(axis=0)
    return [int(k) for k in np.flatnonzero(suspects) if _labels_rows(values[:, k], folded[k], first=k == 0)]


def _words_of(name: Hashable) -> str:
    """In lower case, and without a unit in brackets: "Time (s)" is "time", and "PatientID" is "patient id"."""
    spaced = re.sub(r"[(\[].*[)\]]|(?<=[a-z])(?=[A-Z])|[\W_]", " ", str(name)) if isinstance(name, str) else "?"
    return " ".join(spaced.casefold().split()) or ("" if name in ("", "#") else "?")


def _labels_rows(column: Floats, name: str, first: bool) -> bool:
    import pandas as pd

    column = column[np.isfinite(column)]
    if len(column) < 3:
        return False
    steps, whole = np.diff(column), not (column % 1).any()
    ordered = steps.any() and ((steps >= 0).all() or (steps <= 0).all()) and (whole or first or len(column) >= 10)
    if _TIME_NAME.fullmatch(name) and (ordered or (whole and name in ("date", "year"))):
        return True
    if not whole:
        return False
    # Rows that were dropped leave holes in the numbering.
    if (steps > 0).all() and (steps == 1).mean() >= 0.8 and (first or len(column) >= 10):
        return True
    # The rows of one subject share its number, and NO is also a gas.
    repeats = len(column) >= 10 and name not in ("", "no", "index")
    if _INDEX_NAME.fullmatch(name) and (repeats or len(np.unique(column)) == len(column)):
        return True
    if not 19000101 <= column.min() <= column.max() < 1e14 or not (form := _DATE_FORMATS.get(len(f"{column[0]:.0f}"))):
        return False
    dates = pd.to_datetime(
        pd.Series(column[:: len(column) // 1000 + 1].astype(np.int64).astype(str)), format=form, errors="coerce"
    )
    return bool(dates.dt.year.between(1900, 2100).all())


def name_row(given: Any, row: int | np.intp) -> tuple[str, Any]:
    """What a table calls its rows, such as "line" if it came from a file, and this one's label."""
    if not hasattr(given, "loc"):
        return "row", int(row)
    label = given.index.get_level_values(0)[[row]].tolist()[0]
    return "line" if given.index.names[0] == "line" else "row", label


def name_cell(given: Any, row: int, column: Hashable) -> str:
    return "{} {}, column {!r}".format(*name_row(given, row), column)
