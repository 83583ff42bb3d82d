"""What was adjusted for, in one line."""

from edgewright.extend import listing
from edgewright.means.regression.coding import Covariate
from edgewright.means.regression.study import Study
from edgewright.means.regression.timeline import INDEX, Timeline

#: The most covariates, and periods, that are named.
_SHOWN = 8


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
