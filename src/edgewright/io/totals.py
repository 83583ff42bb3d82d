"""Rows that sum up the others. A label says which statistic to try, and only the arithmetic can drop a row."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from edgewright.errors import listing
from edgewright.io.source import Doubt
from edgewright.numerics.arrays import Flags, Floats

_TOTAL, _MEAN = r"(grand |sub-?)?totals?( .*)?|.* total|sum|summe|gesamt|all", r"(.* )?(mean|average|avg)\b.*|overall"
_STATISTICS: dict[str, Callable[..., Any]] = {
    _TOTAL: np.nansum,
    _MEAN: np.nanmean,
    "median": np.nanmedian,
    r"sd|st(an)?d(ard)?\.? ?(dev(iation)?)?|stdev": partial(np.nanstd, ddof=1),
    "sem?": lambda rows, axis: np.nanstd(rows, axis, ddof=1) / np.sqrt(np.isfinite(rows).sum(axis)),
    "var(iance)?": partial(np.nanvar, ddof=1),
    "min(imum)?": np.nanmin,
    "max(imum)?": np.nanmax,
    "n ?=?|count": lambda rows, axis: np.isfinite(rows).sum(axis),
}
#: Statistics are looked for in this many last rows, on this many columns.
_LAST_ROWS, _COLUMNS = 12, 5
#: How near a statistic must be, in its column's standard deviations. One with a label may have been rounded.
_LABELLED, _UNLABELLED = 0.1, 0.002
#: Fewer rows than this add up by chance.
_FEWEST_ROWS = 5


def summary_rows(table: pd.DataFrame, labels: pd.DataFrame, remarks: list[str]) -> Flags:
    flags = np.zeros(len(table), bool)
    if len(table) < 4 or not table.shape[1]:
        return flags
    values = table.iloc[:, :: -(-table.shape[1] // _COLUMNS)].to_numpy()
    totals, named = _labelled_rows(labels.select_dtypes(["object", "string"]))
    # Empty columns have no statistics.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        plain = ~totals
        plain[list(named)] = False
        spread = np.nanstd(values[np.flatnonzero(plain)[1:-1][:1000]], axis=0)
        flags[totals] = _subtotals(values, totals, plain, spread) if totals.any() else False
        if not flags[0] and not totals[0]:
            flags[0] = _is_exact(
                values[0], values[1:] if plain.all() else values[1:][plain[1:]], spread, sums_only=True
            )
        last = _last_statistics(values, flags, named, spread)
    flags[last] = True
    word = table.index.name
    if flags.any():
        rows = listing(table.index[flags].tolist())
        remarks.append(f"Left out as totals or the like, since they add up: {word} {rows} (--footer 0 keeps them).")
    odd = [k for k, kind in named.items() if kind in (_TOTAL, _MEAN) and not flags[k] and not plain[k:].any()]
    if odd := odd + [k for k in range(min(last, default=len(flags)), len(flags)) if not flags[k]]:
        remarks.append(
            Doubt(
                f"The {word} {table.index[min(odd)]} may sum up the others, but its numbers do not bear that out, so "
                f"it is kept. --footer {len(flags) - min([*odd, *last])} leaves out the last rows."
            )
        )
    return flags


def _labelled_rows(labels: pd.DataFrame) -> tuple[Flags, dict[int, str]]:
    """The rows that are called totals, and the last rows that alone bear the name of a statistic."""
    totals, named = np.zeros(len(labels), bool), {}
    for _, column in labels.items():
        words = column.astype("string").reset_index(drop=True)
        # Dates start with a digit, and comparing is much faster than matching.
        words = words[(words >= "A").fillna(False)].str.strip(" :.").str.lower()
        totals[words.index[words.str.fullmatch(f"(?:{_TOTAL})")]] = True
        for row, word in words.loc[len(labels) - _LAST_ROWS :].items():
            if (kind := next((k for k in _STATISTICS if re.fullmatch(k, word)), None)) and (words == word).sum() == 1:
                named[int(row)] = kind  # type: ignore[call-overload]
    return totals, named


def _subtotals(values: Floats, totals: Flags, plain: Flags, spread: Floats) -> Flags:
    """Those that are the sum of the stretch above or below, or of all. If most are not, their label is a category."""
    ends = np.r_[np.flatnonzero(totals), -1]
    sums = np.nancumsum(values * plain[:, None], axis=0)[ends]
    stretches, several = np.diff(sums, axis=0, prepend=0), np.diff(plain.cumsum()[ends], prepend=0) > 1
    above, below, of_all = (
        _agrees(values[totals], each, _LABELLED * spread) for each in (stretches[:-1], stretches[1:], sums[-1])
    )
    # A row that equals its one neighbour proves nothing.
    proven = above & several[:-1] | below & several[1:] | of_all
    return np.asarray((above | below | of_all) & (proven.mean() >= 0.5))


def _last_statistics(values: Floats, dropped: Flags, named: dict[int, str], spread: Floats) -> list[int]:
    """From the first row that is a statistic of all those above it, the rows that are."""
    kept = np.flatnonzero(~dropped)
    rows = values[kept] if dropped.any() else values
    first = max(len(rows) - _LAST_ROWS, 3)
    # The sums are found once, since each try would otherwise cost a pass over the table.
    sums = np.nansum(rows[: first - 1], axis=0) + np.nancumsum(rows[first - 1 :], axis=0)
    counts = np.isfinite(rows[: first - 1]).sum(axis=0) + np.isfinite(rows[first - 1 :]).cumsum(axis=0)
    for end, total, count in zip(range(first, len(rows)), sums, counts, strict=False):
        if kind := named.get(kept[end]):
            own = np.array(
                [total, total / count] if kind in (_TOTAL, _MEAN) else [_STATISTICS[kind](rows[:end], axis=0)]
            )
            starts = bool(_agrees(rows[end], own, _LABELLED * spread).any())
        else:
            near = _agrees(rows[end], np.array([total, total / count]), _UNLABELLED * spread).any()
            starts = bool(near) and _is_exact(rows[end], rows[:end], spread)
        if starts:
            statistics = np.array([each(rows[:end], axis=0) for each in _STATISTICS.values()])
            matches = np.array([_agrees(row, statistics, _LABELLED * spread) for row in rows[end:]])
            # Max is also a name, so such a row counts only beside another.
            if not re.match("m(in|ax)", kind or "") or matches.any(axis=1).sum() > 1:
                return list(kept[end:][matches.any(axis=1)])
    return []


def _is_exact(row: Floats, others: Floats, spread: Floats, sums_only: bool = False) -> bool:
    """Whether a row with no label is the sum or the mean, and no value that its columns take anyway."""
    candidates = [each(others, axis=0) for each in (np.nansum, np.nanmean)[: 2 - sums_only]]
    exact = len(others) >= _FEWEST_ROWS and _agrees(row, np.array(candidates), _UNLABELLED * spread).any()
    return bool(exact and np.isfinite(row[spread > 0]).sum() > 1 and not (others == row).any(axis=0).all())


def _agrees(rows: Floats, statistics: Floats, slack: Floats) -> Flags:
    """In most of the columns that vary, since a rate among amounts does not add up. Zeros say nothing."""
    judged = np.isfinite(rows) & (slack > 0) & ((rows != 0) | (statistics != 0))
    near = judged & (np.abs(rows - statistics) <= slack)
    return np.asarray(2 * near.sum(axis=-1) > judged.sum(axis=-1))
