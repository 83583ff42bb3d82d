"""Telling the columns of numbers that label the rows from those that are nodes. A name alone never decides."""

import re
from collections.abc import Hashable, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright.data.words import YEARS
from edgewright.numerics.arrays import Floats

#: A frame with this in its `attrs` has no labels among its columns of numbers.
ALL_NODES = "all_nodes"
_UNITS = "row|sample|case|subj(ect)?|participant|patient|respondent|user|person|study|pat"
_SECONDS = "( (us|ms|s|secs?|seconds|min|minutes|h|hours|days|utc))?"
_NAMES = {
    "index": r"|unnamed \d+|row ?names?",
    "identifier": rf".+ id|id .+|({_UNITS}) ?(id|no|nr|number)|([uep]|hh)id|seqn|mrn"
    "|sample|subj(ect)?|participant|patient|respondent",
    # These are also Idaho, nitric oxide, an outcome, a price and other amounts.
    "short": r"id|no|case|index|row|mouse|animal"
    "|person|user|couple|dyad|family|household|student|site|clinic|school|batch",
    "stamp": rf"(date|date ?time|time ?stamp){_SECONDS}",
    # These are also durations.
    "elapsed": rf"elapsed( time)?{_SECONDS}",
    "time": rf"(time|month|week|day|hour){_SECONDS}",
    "year": "year",
    "counter": r"(beep|trial|wave|visit|session|occasion|round|time ?point|day|week) ?(no|nr|number)?",
    "text": r"name|country|gene|probe",
}
#: The kinds of name under which whole numbers may stand for subjects, and for times.
IDENTIFIERS = "identifier", "short"
TIMES = "stamp", "elapsed", "time", "year", "counter"
_ANY_NAME = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NAMES.items()))
_DATE_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
#: The share of its steps that a counter or a clock takes evenly. Rows that were dropped leave holes.
_EVEN = 0.8
#: Fewer rows than this rise, or differ, by chance.
_FEWEST_ROWS = 10
#: The standard errors of a fair coin by which a counter's rises outnumber its falls.
_SURE = 3
#: Seconds since 1970 reached this in 2001.
_EPOCH = 1e9
#: A clock's steps differ by at most a quarter, in at least three of a working week's five. Months differ by a tenth.
_JITTER, _WORKING_DAYS, _MONTHS = 0.25, 0.6, 0.1
_LEAST_DATE, _SAMPLED_DATES, _NEIGHBOURS, _CODE_DECIMALS = 1e7, 1000, 5, (6, 9)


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
    if len(values) < 3 or not names:
        return []
    head, kinds = values[:_FEWEST_ROWS], [label_name(name) for name in names]
    with np.errstate(invalid="ignore"):
        whole = np.asarray(~(head % 1 > 0).any(axis=0) & np.isfinite(head).any(axis=0))
        rising = whole & (np.diff(head, axis=0) > 0).all(axis=0)
    # Running totals all rise, and short names in one style, such as states, are all alike.
    totals, codes = rising.sum() > max(1, len(names) / 2), [str(name) for name in names if len(str(name)) == 2]
    first, verdicts = int(np.isfinite(head).any(axis=0).argmax()), []
    suspects = rising | (whole & (head[0] >= _LEAST_DATE)) | np.array(kinds, bool) | (np.arange(len(names)) == first)
    for k in np.flatnonzero(suspects).tolist():
        alike = sum(code.isalpha() and code.isupper() == str(names[k]).isupper() for code in codes)
        peers = totals or (str(names[k]) in codes and alike > max(2, len(names) / 2) and whole.sum() > 2)
        column = values[np.isfinite(values[:, k]), k]
        is_label, doubtful = (
            _judged(column, kinds[k], k == first, peers)
            if whole[k] or kinds[k]
            else (_ticks(column, exactly=True), False)
        )
        # Counts that happen to be all different have neighbours of their kind.
        doubtful = doubtful or (not is_label and k == first and names_rows(values[:, k:]))
        verdicts += [Verdict(k, bool(is_label), bool(doubtful))] * bool(is_label or doubtful)
    return verdicts


def names_rows(values: Floats) -> bool:
    """Whether the first column holds a different whole number in each row, unlike the next few."""
    columns = values[:, :_NEIGHBOURS].T
    distinct = (not (each[:_FEWEST_ROWS] % 1).any() and len(np.unique(each)) == len(each) for each in columns)
    with np.errstate(invalid="ignore"):
        return len(values) >= _FEWEST_ROWS and next(distinct) and not (columns[0] % 1).any() and not any(distinct)


def label_name(name: Hashable) -> str | None:
    """The kind of label that a name suggests. "Time (s)" reads as "time", and "PatientID" as "patient id"."""
    text = name if isinstance(name, str) else "?"
    bare = re.sub(r"[(\[].*[)\]]", " ", text)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=ID$)|[\W_]", " ", bare)
    match = _ANY_NAME.fullmatch(" ".join(spaced.casefold().split()) or ("" if name in ("", "#") else "?"))
    # Only a time has a unit.
    return match.lastgroup if match and (bare == text or match.lastgroup in TIMES) else None


def _judged(column: Floats, kind: str | None, first: bool, among_peers: bool) -> tuple[object, object]:
    """Whether a column holds labels, and whether that is in doubt."""
    if len(column) < 3 or not (steps := np.diff(column)).any():
        return False, False
    whole, enough = not (column % 1).any(), len(column) >= _FEWEST_ROWS
    rising, ordered = whole and (steps > 0).all(), (steps >= 0).all() or (steps <= 0).all()
    counts = rising and (steps == 1).mean() >= _EVEN and (first or enough)
    if (
        counts
        or (first and (kind == "index" or _ticks(column, exactly=True)))
        or (whole and dates_in(column[:: len(column) // _SAMPLED_DATES + 1]) is not None)
    ):
        return True, False
    if kind in TIMES:
        if whole and _starts_again(steps):
            return True, False
        dated = column.min() >= _EPOCH or (whole and kind in ("year", "stamp"))
        is_label = dated or (_ticks(column) and (first or enough)) or (ordered and kind in ("stamp", "elapsed"))
        return is_label, not is_label and ordered and enough
    sizes = np.unique(column, return_counts=True)[1]
    distinct = len(sizes) == len(column)
    shuffled_counter = whole and distinct and np.ptp(column) * _EVEN < len(column)
    if kind not in ("identifier", "short", "index"):
        # A file that is sorted by an amount looks the same as rising identifiers.
        is_label = first and enough and (shuffled_counter or (rising and not among_peers))
        return is_label, is_label and not shuffled_counter
    if len(sizes) <= 2:
        return False, kind == "identifier" and set(column) != {0, 1}
    if not whole:
        is_label = kind == "identifier" and first and distinct
        return is_label, distinct and not among_peers and (kind == "identifier" or first) and not (
            is_label and _are_codes(column)
        )
    # Each row has its own, or each subject's rows stand together, or each subject has as many.
    identifies = distinct or (enough and (np.count_nonzero(steps) == len(sizes) - 1 or np.ptp(sizes) == 0))
    if kind == "identifier" or shuffled_counter:
        return True, not identifies
    return identifies and not among_peers, identifies if among_peers else identifies != (first or rising)


def _starts_again(steps: Floats) -> bool:
    """Whether a column counts up and falls back, again and again, as a diary's beeps do. An amount falls as often."""
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(falls and rises - falls > _SURE * np.sqrt(rises + falls) and np.median(steps[steps > 0]) == 1)


def _ticks(column: Floats, exactly: bool = False) -> bool:
    """Whether a column moves as a clock does: in even steps, each after as many rows. `exactly`, after each row."""
    if exactly:
        steps = np.diff(column[: 100 * _FEWEST_ROWS])
        return len(column) >= _FEWEST_ROWS and steps[0] > 0 and np.allclose(steps, steps[0], _JITTER / 100, 0)
    changes = np.flatnonzero(np.diff(column))
    steps, runs = np.diff(column)[changes], np.diff(changes)
    even = np.mean(np.abs(steps - np.median(steps)) <= _JITTER * abs(np.median(steps))) >= _WORKING_DAYS
    return bool(even and (not len(runs) or np.mean(np.abs(runs / np.median(runs) - 1) <= _MONTHS) >= _EVEN))


def _are_codes(column: Floats) -> bool:
    """Such as 1333.1130896: more decimals than an instrument gives, and fewer than a computation does."""
    return bool((column.round(_CODE_DECIMALS[0]) != column).any() and (column.round(_CODE_DECIMALS[1]) == column).all())


def dates_in(column: Floats) -> NDArray[np.datetime64] | None:
    """If the numbers are dates such as 20240131."""
    known = np.isfinite(column)
    if not known.any() or column[known].min() < _LEAST_DATE:
        return None
    if not (form := _DATE_FORMATS.get(len(f"{column[known].max():.0f}"))):
        return None
    import pandas as pd

    texts = pd.Series(np.where(known, column, 0).astype(np.int64).astype(str))
    dates = pd.to_datetime(texts, format=form, errors="coerce")
    return dates.to_numpy() if dates[known].dt.year.between(*YEARS).all() else None
