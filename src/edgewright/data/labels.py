"""Telling the columns of numbers that label the rows from those that are nodes. A name alone never decides."""

import re
from collections.abc import Hashable, Sequence

import attrs
import numpy as np

from edgewright.data.words import YEARS
from edgewright.numerics.arrays import Floats

#: A frame with this in its `attrs` has no labels among its columns of numbers.
ALL_NODES = "all_nodes"
_UNITS = "row|sample|case|subj(ect)?|participant|patient|respondent|user|person"
_NAMES = {
    "index": r"|unnamed \d+|row ?names?",
    "identifier": rf".+ id|({_UNITS}) ?(id|no|nr|number)|[uep]id|seqn|sample|subj(ect)?|participant|patient",
    # These are also Idaho, nitric oxide, an outcome and a price.
    "short": r"id|no|case|index|row",
    "stamp": r"(date|date ?time|time ?stamp|elapsed( time)?)( (ms|s|sec|min|h|utc))?",
    # These are also durations.
    "time": r"(time|year|month|week|day|hour)( (ms|s|sec|min|h|utc))?",
    "text": r"name|country|gene|probe",
}
_ANY_NAME = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NAMES.items()))
_DATE_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
#: The share of its steps that a counter or a clock takes evenly. Rows that were dropped leave holes.
_EVEN = 0.8
#: Fewer rows than this rise, or differ, by chance.
_FEWEST_ROWS = 10
#: Seconds since 1970 reached this in 2001.
_EPOCH = 1e9


@attrs.frozen
class Verdict:
    place: int
    is_label: bool
    doubtful: bool

    def doubt(self, name: Hashable, remedy: str) -> str:
        taken, other = ("labels", "a node") if self.is_label else ("a node", "labels")
        return f"The column {name!r} is taken for {taken}, and could be {other}. If so, {remedy}."


def numeric_labels(values: Floats, names: Sequence[Hashable]) -> list[Verdict]:
    """The columns that number or date the rows, and those that may."""
    if len(values) < 3:
        return []
    head, kinds = values[:_FEWEST_ROWS], [label_name(name) for name in names]
    with np.errstate(invalid="ignore"):
        whole = ~(head % 1 > 0).any(axis=0) & np.isfinite(head).any(axis=0)
        rising = whole & (np.diff(head, axis=0) > 0).all(axis=0)
    # Running totals all rise, and short names in one style, such as states, are all alike.
    totals, codes = rising.sum() > max(1, len(names) / 2), [str(name) for name in names if len(str(name)) == 2]
    verdicts = []
    for k in np.flatnonzero(rising | (whole & (head[0] >= 1e7)) | np.array(kinds, bool)).tolist():
        alike = sum(code.isalpha() and code.isupper() == str(names[k]).isupper() for code in codes)
        among_peers = str(names[k]) in codes and alike > max(2, len(names) / 2) and whole.sum() > 2
        first = not np.isfinite(head[:, :k]).any()
        is_label, doubtful = _judged(values[np.isfinite(values[:, k]), k], kinds[k], first, totals, among_peers)
        verdicts += [Verdict(k, bool(is_label), bool(doubtful))] * bool(is_label or doubtful)
    return verdicts


def label_name(name: Hashable) -> str | None:
    """The kind of label that a name suggests. "Time (s)" reads as "time", and "PatientID" as "patient id"."""
    spaced = re.sub(r"[(\[].*[)\]]|(?<=[a-z])(?=[A-Z])|[\W_]", " ", name) if isinstance(name, str) else "?"
    words = " ".join(spaced.casefold().split()) or ("" if name in ("", "#") else "?")
    return match.lastgroup if (match := _ANY_NAME.fullmatch(words)) else None


def _judged(column: Floats, kind: str | None, first: bool, totals: bool, among_peers: bool) -> tuple[object, object]:
    """Whether a column holds labels, and whether that is in doubt."""
    if len(column) < 3 or not (steps := np.diff(column)).any():
        return False, False
    whole, enough = not (column % 1).any(), len(column) >= _FEWEST_ROWS
    rising, ordered = whole and (steps > 0).all(), (steps >= 0).all() or (steps <= 0).all()
    counts = rising and (steps == 1).mean() >= _EVEN and (first or enough)
    if counts or (kind == "index" and first) or (whole and _are_dates(column)):
        return True, False
    if kind in ("stamp", "time"):
        dated = column.min() >= _EPOCH or (whole and YEARS[0] <= column.min() <= column.max() <= YEARS[1])
        is_label = dated or (_ticks(column) and (first or enough)) or (kind == "stamp" and (ordered or whole))
        return is_label, not is_label and ordered and enough
    sizes = np.unique(column, return_counts=True)[1]
    distinct = len(sizes) == len(column)
    if kind in ("identifier", "short", "index") and len(sizes) > 2:
        # Each row has its own, or each subject's rows stand together, or each subject has as many.
        identifies = distinct or (enough and (np.count_nonzero(steps) == len(sizes) - 1 or np.ptp(sizes) == 0))
        if not whole:
            return kind == "identifier" and distinct, kind == "short" and first and distinct and not among_peers
        if kind == "identifier" or rising or (distinct and np.ptp(column) * _EVEN < len(column)):
            return True, not identifies
        return identifies and not among_peers, identifies if among_peers else not identifies and first
    if kind == "identifier":
        return False, set(column) != {0, 1}
    # A file that is sorted by an amount looks the same.
    return (is_label := rising and first and enough and not totals), is_label


def _ticks(column: Floats) -> bool:
    """Whether a column moves as a clock does: in even steps, and after an even number of rows."""
    changes = np.flatnonzero(np.diff(column))
    strides = np.diff(column)[changes], np.diff(changes)
    usual = [np.median(each) for each in strides if len(each)]
    even = [np.mean(np.abs(each - stride) <= abs(stride) / 4) for each, stride in zip(strides, usual, strict=False)]
    # A working week has a longer step after every fourth.
    return bool(min(even) >= 0.75 * _EVEN)


def _are_dates(column: Floats) -> bool:
    """Such as 20240131."""
    import pandas as pd

    if not 1e7 <= column.min() <= column.max() < 1e14 or not (form := _DATE_FORMATS.get(len(f"{column[0]:.0f}"))):
        return False
    sample = pd.Series(column[:: len(column) // 1000 + 1].astype(np.int64).astype(str))
    return bool(pd.to_datetime(sample, format=form, errors="coerce").dt.year.between(*YEARS).all())
