"""Which row comes before which."""

import itertools
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright.extend import IDENTIFIERS, Flags, Floats, Indices, Origin, label_name, times_in
from edgewright.means.regression.coding import INDEX, Labels, categories, levels_of, named

#: A break is long from this many usual steps on, which a weekend with a holiday stays under.
_LONG_BREAK = 4.5
#: A clock follows the table's order if this share of its steps go forwards. It may start again for each trial.
_MOSTLY = 0.7
#: The most clocks, and categories, that are tried.
_MOST_TRIED = 4
#: Chance gives two levels runs of 2 rows, and of this many only if one fills six sevenths of the table.
_ROWS_PER_RUN = 4
_DAY = 86_400


@attrs.frozen(eq=False)
class Order:
    """The rows in the order of time, one stretch after another. No lag reaches from one stretch into the next."""

    rows: Indices
    #: For each of those, the number of earlier rows in its stretch, and its time in usual steps from the start.
    age: Indices
    times: Floats

    @classmethod
    def independent(cls, n_rows: int) -> "Order":
        return cls(np.arange(n_rows), np.zeros(n_rows, int), np.zeros(n_rows))

    def changes(self, values: NDArray[Any]) -> NDArray[Any]:
        """From each row to the next in its stretch."""
        return np.diff(values, axis=0)[self.age[1:] > 0]

    def earlier(self, values: Floats, lag: int) -> Floats:
        """What stood so many rows before, or 0."""
        shifted = np.zeros_like(values)
        np.copyto(shifted[lag:], values[:-lag], where=self.age[lag:, None] >= lag)
        return shifted


@attrs.frozen
class Timeline:
    #: The label that holds the time, or two that hold the date and the time of day. With none, the rows' positions.
    clock: Sequence[str] = ()
    #: The labels that tell one series from another.
    subjects: Sequence[str] = ()
    #: Whether that tells the time, and is not just a frame's numbering of its rows.
    is_dated: bool = False
    #: Whether the clock orders the rows, and not the table.
    sorts: bool = False
    #: Whether the two agree in the fitted rows.
    agrees: bool = False
    day_first: bool = False
    #: The clock's first reading and its usual step.
    start: float = 0.0
    step: float = 1.0
    #: Whether the fitted table had no index of its own.
    counted: bool = True

    def for_other_rows(self) -> "Timeline":
        """They may come in any order. An index that merely counted the fitted rows tells where later ones stand."""
        return (
            attrs.evolve(self, sorts=self.sorts or self.agrees)
            if self.clock
            else attrs.evolve(self, clock=[INDEX] * self.counted)
        )

    def order(self, origin: Origin) -> Order:
        times, subjects = self._readings(origin.labels), _combined(origin.labels, self.subjects, len(origin.positions))
        dated = times is not None and self.is_dated
        times = origin.positions.astype(float) if times is None else (times - self.start) / self.step
        rows = np.lexsort((origin.positions, *[times] * self.sorts, subjects))
        times, subjects, steps = times[rows], subjects[rows], np.diff(times[rows])
        follows = (np.diff(subjects) == 0) & ((steps >= 0) & (steps < _LONG_BREAK) if dated else True)
        # A frame's index shows where rows were taken out.
        if not dated and np.count_nonzero(steps == 1) > _MOSTLY * len(steps):
            follows &= steps == 1
        # An empty row is a break too, unless the subjects take turns.
        if not self.sorts and np.count_nonzero(np.diff(subjects[np.argsort(rows)])) <= subjects.max():
            follows &= np.diff(origin.positions[rows]) == 1
        if not dated and any(label_name(name) in IDENTIFIERS for name in self.subjects):
            times = _ages(np.diff(subjects) == 0).astype(float)
        elif not dated and (steps < 0).any():  # Frames were stacked, and their index starts again.
            times = origin.positions[rows].astype(float)
        return Order(rows, _ages(follows), times)

    def _readings(self, labels: Labels) -> Floats | None:
        parts = [each for name in self.clock if (each := _reading(labels, name, self.day_first)) is not None]
        if (
            not parts
            or len(parts) < len(self.clock)
            or not (known := np.isfinite(times := np.sum(parts, axis=0))).any()
        ):
            return None
        # A row with no time is taken to lie between its neighbours.
        return np.asarray(np.interp(np.arange(len(times)), np.flatnonzero(known), times[known]))


def timelines(origin: Origin, adjusted: Collection[str]) -> Iterator[Timeline]:
    """The ways in which the rows may follow each other, the likeliest first. `adjusted` names the covariates."""
    labels, n = origin.labels, len(origin.positions)
    if not labels:
        yield Timeline()
        return
    clocks, ordered = list(itertools.islice(clocks_in(labels), _MOST_TRIED)), False
    repeat = any(clock.is_dated and len(np.unique(times)) < _MOSTLY * n for clock, times in clocks)
    options = _subjects(labels, [str(name) for name in labels] if repeat else adjusted)
    for clock, times in clocks:
        if ordered and not clock.is_dated:
            break
        # Where the times repeat, the subjects are what makes them differ.
        distinct = [each for each in options if np.mean(_steps(times, _combined(labels, each, n), True) > 0) > _MOSTLY]
        # Rows of known subjects may also share a date, as a diary's do.
        known = [each for each in options[:1] if each and each not in distinct]
        for subjects in known + distinct if distinct else options:
            steps = _steps(times, codes := _combined(labels, subjects, n), False)
            forwards = float((steps > 0).sum()) / max(int((steps != 0).sum()), 1)
            line = attrs.evolve(clock, subjects=subjects)
            if clock.is_dated:
                line = attrs.evolve(line, start=float(times.min()), step=_usual(steps), agrees=forwards == 1)
            # A time that steps back, and yet never repeats, is out of place and does not start again.
            if forwards == 1 or (forwards > _MOSTLY and not (clock.is_dated and subjects in distinct)):
                yield line
            # An index that runs backwards was usually left behind when the table was turned the right way round.
            if forwards < 1 and steps.any() and (forwards or clock.is_dated):
                yield attrs.evolve(line, sorts=True, step=_usual(_steps(times, codes, True)) if clock.is_dated else 1.0)
            ordered |= forwards > _MOSTLY or (clock.is_dated and forwards < 1 - _MOSTLY and bool(steps.any()))
    if not ordered:
        yield from (Timeline(subjects=subjects, counted=INDEX not in labels) for subjects in options)


def _subjects(labels: Labels, usable: Collection[str]) -> list[list[str]]:
    """A category whose rows stand together tells series apart, as does an identifier in runs. Any `usable` one may."""
    found, sure = {str(name): codes for name, codes in categories(labels).items()}, []
    for name, codes in found.items():
        runs = np.count_nonzero(np.diff(codes)) + 1
        if runs == codes.max() + 1 or (label_name(name) in IDENTIFIERS and runs * _ROWS_PER_RUN <= len(codes)):
            sure.append(name)
    others = [name for name in found if name not in sure and name.casefold() in map(str.casefold, usable)]
    others = sorted(others, key=lambda name: (-found[name].max(), name))[:_MOST_TRIED]
    return [sure, *([*sure, name] for name in others), *[[*sure, *others]] * (len(others) > 1)]


def clocks_in(labels: Labels) -> Iterator[tuple[Timeline, Floats]]:
    """A date with a time of day, then single labels, and last a frame's index."""
    found = []
    for name in sorted(labels, key=lambda name: name == INDEX):
        # 01/02 and 02/02 are a day apart, or a month. The reading that keeps the rows closest together is the one.
        ambiguous = isinstance(first := labels[name][0], str) and not first[:4].isdecimal()
        dated = name != INDEX or labels[name].dtype.kind not in "iu"
        clocks = (
            Timeline([str(name)], is_dated=dated, day_first=day_first) for day_first in (False, True)[: 1 + ambiguous]
        )
        if read := [
            (each, times) for each in clocks if (times := each._readings(labels)) is not None and np.ptp(times)
        ]:
            found.append(min(read, key=lambda each: np.abs(np.diff(each[1])).sum()))
    for (date, days), (hour, seconds) in itertools.permutations(found, 2):
        if not (days % _DAY).any() and seconds.min() >= 0 and seconds.max() <= _DAY and hour.is_dated:
            yield attrs.evolve(date, clock=[*date.clock, *hour.clock]), days + seconds
    yield from found


def _reading(labels: Labels, name: Hashable, day_first: bool) -> Floats | None:
    if (values := named(labels, name)) is None:
        return None
    return values.astype(float) if name == INDEX and values.dtype.kind in "iuf" else times_in(name, values, day_first)


def _steps(times: Floats, subjects: Indices, sort: bool) -> Floats:
    """From each row to its subject's next, in the table or else in time."""
    rows = np.lexsort((*[times] * sort, subjects))
    steps = np.diff(times[rows])[np.diff(subjects[rows]) == 0]
    return np.asarray(steps if len(steps) else np.zeros(1))


def _usual(steps: Floats) -> float:
    """Months differ in length, so the steps near the median are averaged."""
    if not (steps := steps[steps > 0]).size:
        return 1.0
    return float(steps[np.abs(steps / np.quantile(steps, 1 / 2, method="lower") - 1) < 1 / 2].mean())


def _combined(labels: Labels, names: Sequence[str], n_rows: int) -> Indices:
    codes = np.zeros(n_rows, int)
    for own in (levels_of(values)[0] for name in names if (values := named(labels, name)) is not None):
        codes = np.unique(codes * (own.max() + 1) + own, return_inverse=True)[1]
    return codes


def _ages(follows: Flags) -> Indices:
    places = np.arange(len(follows) + 1)
    return np.asarray(places - np.maximum.accumulate(np.where(np.r_[False, follows], 0, places)))
