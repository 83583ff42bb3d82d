"""What was adjusted for, in one line, and what the user may know better."""

import numpy as np

from edgewright.extend import Samples, listing
from edgewright.means.regression.coding import INDEX, Covariate
from edgewright.means.regression.study import Study
from edgewright.means.regression.timeline import Timeline

#: The most covariates, and periods, that are named.
_SHOWN = 8
#: A column looks like subjects' numbers from this many runs on, of this many rows each.
_FEWEST_RUNS, _ROWS_PER_RUN = 5, 3


def in_words(covariates: list[Covariate], study: Study | None, timeline: Timeline | None, unused_rows: int) -> str:
    parts = [f"{k.name!r}" + ("" if k.levels is None else f" ({_count(len(k.levels), 'level')})") for k in covariates]
    parts[_SHOWN:] = [_count(len(parts) - _SHOWN, "more covariate")] * (len(parts) > _SHOWN)
    if study and timeline:
        terms = study.terms
        lengths = [terms.pattern] if terms.pattern else sorted(terms.periods[:_SHOWN], reverse=True)
        periods = ", ".join(dict.fromkeys(f"{period:.3g}" for period in lengths))
        parts += ["a trend"] * bool(terms.degree) + [f"cycles of {periods} steps"] * bool(periods)
        parts += [f"{_count(len(terms.steps), 'shift')} in level"] * bool(terms.steps) + [_past(study, timeline)]
    *others, last = parts or ["the mean's regressors"]
    joined = f"{', '.join(others)} and {last}" if others else last
    return joined + f", which uses up {_count(unused_rows, 'row')}" * bool(unused_rows)


def doubts(given: Samples, study: Study, has_covariates: bool) -> list[str]:
    found = []
    if study.terms.steps and not has_covariates and given.screening.halves is not None:
        found.append(
            "The rows fall into two distant clusters, one after the other, and the shift in level is adjusted for. "
            "If their graphs may differ too, fit them as groups."
        )
    runs = np.count_nonzero(np.diff(given.values, axis=0), axis=0) + 1
    for column in np.flatnonzero((runs >= _FEWEST_RUNS) & (runs * _ROWS_PER_RUN <= given.n_samples)):
        if len(distinct := np.unique(given.values[:, column])) == runs[column] and not (distinct % 1).any():
            found.append(
                f"The column {given.nodes[column]!r} is a node, and its values stand in runs as subjects' numbers do. "
                "If they are such, call it 'subject', or make it a category."
            )
    return found


def _past(study: Study, timeline: Timeline) -> str:
    lags = max(len(study.filters), int(study.links.ends[:, 2].max(initial=1)))
    words = "the row before" if lags == 1 else f"up to {lags} earlier rows"
    words = words if study.longest else "dependence on earlier rows"
    if timeline.sorts or timeline.is_dated:
        words += " by " + " and ".join("the index" if name == INDEX else repr(name) for name in timeline.clock)
    if timeline.subjects:
        return f"{words} within each {listing(timeline.subjects)}"
    stretches = int((study.order.age == 0).sum())
    return words + f" in {stretches} stretches" * (stretches > 1)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
