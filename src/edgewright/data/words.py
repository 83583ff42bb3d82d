"""Cells that are written as text: which are numbers, which are gaps, and how a message names their place."""

import re
from collections.abc import Collection, Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from edgewright.errors import InputError
from edgewright.numerics.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

#: A number, perhaps with grouped digits, a currency or a percent sign. Such are refused, never taken for text.
NUMBER = re.compile(
    r"[-+−(]?[$€£]? ?((\d{1,3}([.,'’ \xa0\u202f]\d{3})+|\d+)([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)? ?[%)$€£]?"
)
#: In lower case.
GAP_MARKERS = frozenset(
    (
        "",
        "-",
        "--",
        "–",
        "—",
        ".",
        "..",
        "?",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "nan",
        "null",
        "none",
        "missing",
        "<na>",
        "-nan",
    )
)
_WITH_UNIT = re.compile(rf"[<>]? ?({NUMBER.pattern})(?<![.)]) [^\d\s]+|[<>] ?({NUMBER.pattern})")
_MONTH = r"\d\d?\.\d{4}|\d{4}\.\d\d?"
_DATE = re.compile(r"\d{1,4}([-/.:])\d\d?\1\d")
#: The first and the last year that a table is likely to hold.
YEARS = 1800, 2100
#: The most characters of a cell that a message shows.
_QUOTED = 60


def column_numbers(
    column: "pd.Series[Any]", gaps: Collection[str] = (), commas: bool = False, grouped: bool = False
) -> Floats | None:
    """The numbers in a column that is not of a numeric type, or None if it holds dates or names.

    `commas` says that they have decimal commas, and `grouped` that the other mark may group their digits.
    """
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
    if commas or grouped:
        decimal, other = ",." if commas else ".,"
        in_threes = text.str.fullmatch(rf"[-+]?\d{{1,3}}([{other}]\d{{3}})+([{decimal}]\d*)?").fillna(False) & grouped
        plain = text.mask(in_threes, text.str.replace(other, "")).str.replace(other, "?").str.replace(decimal, ".")
        # pandas may already have made numbers of some stretches of a long column.
        text = text.mask(column.map(lambda cell: isinstance(cell, str)).astype(bool), plain)
    values: Floats = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    stray, count = words[words.notna().to_numpy() & np.isnan(values)], np.count_nonzero(~np.isnan(values))
    if not len(stray):
        return values
    spoiled = all(NUMBER.fullmatch(word) or _WITH_UNIT.fullmatch(word) for word in stray)
    # Months such as 01.2024 among decimal commas, and a counter with a row of totals, are labels.
    if (not count and stray.str.fullmatch(_MONTH).all()) or _ends_in_total(words, stray):
        return None
    # One word that recurs among numbers marks gaps, however common it is.
    if len(stray) > count and not spoiled and (count == 0 or stray.nunique() > 1):
        return None
    word, place = stray.iloc[0], name_cell(stray, 0, column.name)
    remedy = (
        "Save the numbers without units, and without grouping unless you name the mark with --decimal"
        if spoiled
        else "Correct it, or name it as a gap marker with --gap"
    )
    raise InputError(
        f"{word[:_QUOTED]!r} at {place} is not a plain number. {remedy}, or leave the column out with --drop."
    )


def _ends_in_total(words: "pd.Series[Any]", stray: "pd.Series[Any]") -> bool:
    rest = words.iloc[: -len(stray)]
    is_last = stray.index.equals(words.index[-len(stray) :]) and rest.is_unique and rest.str.isdecimal().all()
    return bool(is_last and re.fullmatch("(?i)totals?|sum|mean|average", stray.iloc[0]))


def folded(name: Hashable) -> str:
    return str(name).strip().casefold()


def place_of(name: Hashable, names: Sequence[Hashable]) -> int | None:
    """Where a name stands among others: as it is written, or else in another letter case."""
    return (
        names.index(name)
        if name in names
        else next((k for k, n in enumerate(names) if folded(n) == folded(name)), None)
    )


def name_row(given: Any, row: int | np.intp) -> tuple[str, Any]:
    """What a table calls its rows, such as "line" if it came from a file, and this one's label."""
    if not hasattr(given, "loc"):
        return "row", int(row)
    label = given.index.get_level_values(0)[[row]].tolist()[0]
    return "line" if given.index.names[0] == "line" else "row", label


def name_cell(given: Any, row: int, column: Hashable) -> str:
    return "{} {}, column {!r}".format(*name_row(given, row), column)
