"""From a fitted regression to what is expected of any table's rows."""

from collections.abc import Hashable, Mapping
from typing import Any

import attrs
import numpy as np

from edgewright.extend import Findings, Floats, Forecast, InputError, Mean, Samples, listing
from edgewright.means.regression.coding import named
from edgewright.means.regression.level import without_level
from edgewright.means.regression.links import Links
from edgewright.means.regression.past import Dynamics
from edgewright.means.regression.terms import Terms
from edgewright.means.regression.timeline import Timeline


@attrs.frozen(eq=False)
class Past:
    """What is known of a series before the loop."""

    timeline: Timeline
    static: Floats
    dynamics: Dynamics
    tolerance: Floats
    links: Links
    #: For a model that ignores a row's level: the columns' centres and spreads, by which that is found.
    field: Floats | None


@attrs.frozen(eq=False)
class Conclusion:
    """What the findings need besides the loop's coefficients."""

    words: str
    terms: Terms
    past: Past | None = None

    def findings(self, shared: Floats, own: Floats, location: Floats, mean: Floats, fdr: float | None) -> Findings:
        """From the loop's coefficients for the shared regressors, and its slopes on the own ones."""
        state: dict[str, Any] = {"terms": attrs.asdict(self.terms), "coefficients": shared, "location": location}
        if (past := self.past) is None:
            return Findings(self.words, mean, None, state)
        (sources, targets, _), p = past.links.ends.T, len(location)
        is_filter = np.diff(np.sort(np.r_[np.arange(p), targets]), prepend=-1) > 0
        dynamics = attrs.evolve(past.dynamics, filters=past.dynamics.filters * own[is_filter], slopes=own[~is_filter])
        state |= {"timeline": attrs.asdict(past.timeline), "dynamics": attrs.asdict(dynamics)}
        state |= {"static": past.static, "tolerance": past.tolerance, "field": past.field}
        spreads = np.sqrt(dynamics.variances[0])
        weights = dynamics.slopes * spreads[sources] / spreads[targets]
        lagged = np.column_stack([past.links.ends, weights, past.links.probability])[past.links.reported(fdr)]
        return Findings(self.words, mean, lagged[np.argsort(-np.abs(lagged[:, 3]), kind="stable")], state)


def forecast(
    state: Mapping[str, Any], samples: Samples, surprises: Floats | None, also: Mean, needed: tuple[Hashable, ...]
) -> Forecast:
    if absent := [name for name in needed if named(samples.origin.labels, name) is None]:
        raise InputError(
            f"These are not the fitted rows, so the table needs columns for the covariates {listing(absent)}."
        )
    terms, location, shape = Terms.from_plain(**state["terms"]), state["location"], samples.values.shape
    shared = terms.of_labels(samples, also)
    if "timeline" not in state:
        return Forecast(
            shared.times(state["coefficients"]) + location, np.zeros(shape, bool), np.ones(len(shared.codes))
        )
    order, values, level = (
        Timeline(**state["timeline"]).for_other_rows().order(samples.origin),
        samples.with_gaps(),
        0.0,
    )
    if state["field"] is not None:
        values, level = without_level(values, state["field"]), location.mean()
        surprises = None if surprises is None else surprises - surprises.mean(axis=1, keepdims=True)
    shared, back = terms.in_time(shared.take(order.rows), order), np.argsort(order.rows)
    static, base = shared.times(state["static"]), shared.times(state["coefficients"]) + location - level
    followed = Dynamics(**state["dynamics"]).follow(
        values[order.rows] - static, base - static, order, None if surprises is None else surprises[order.rows]
    )
    # Where most of a row is in doubt, as at the start, the whole row spreads wider instead.
    unsure = followed.doubt > state["tolerance"]
    whole = unsure.mean(axis=1) > 1 / 2
    spreads = np.sqrt(1 + whole * followed.doubt.mean(axis=1))
    return Forecast((followed.means + static + level)[back], (unsure & ~whole[:, None])[back], spreads[back])
