"""One group's side of the loop: from an estimate to the moments reweighted at it."""

from collections.abc import Mapping
from typing import Any, cast

import attrs
import numpy as np

from edgewright.core.evidence import Evidence
from edgewright.core.guards import array_from, fault
from edgewright.core.loss import Loss, Results
from edgewright.core.opening import adjusted, checked_moments, offsets, opening_moments, refitted, spreads_of
from edgewright.core.plan import Plan
from edgewright.core.point import Point
from edgewright.core.weighting import Trust, checked_cells, checked_trust
from edgewright.data.collapse import collapse_error, has_collapsed
from edgewright.data.samples import Data, Samples
from edgewright.numerics.acceleration import Accelerator, FlagSettling
from edgewright.numerics.arrays import Floats, pair_count
from edgewright.numerics.moments import Moments
from edgewright.settings import describe

#: The mean has settled once it moves by this many times `tol`, in spreads. Its error enters the scatter squared.
_MEAN_SLACK = 10


@attrs.frozen(eq=False)
class Graph:
    """One group's estimate, the moments reweighted at it, and its residual on those, or NaN if none is claimed."""

    point: Point
    moments: Moments
    residual: float
    #: The effective sample size of each pair, or one for all.
    information: Floats | float
    #: The share of that for complete rows which the observed cells hold, and the weighting's last answer.
    observed: Floats | float = 1.0
    trust: Trust | None = None
    #: What the model's loss adds.
    results: Results = attrs.Factory(dict)
    #: What a selector adds: a value for each of `point.edges`. `error`, `low` and `high` are in the weights' units.
    columns: Mapping[str, Floats] = attrs.Factory(dict)
    #: A fuller estimate that weighs, fills and scores the rows in the point's place, and what the user should know.
    predictive: Point | None = None
    remark: str | None = None

    def with_columns(self, **columns: Any) -> "Graph":
        """A copy with more columns for `Fit.edges`."""
        return attrs.evolve(self, columns={**self.columns, **columns})


def evidence_at(samples: Samples, plan: Plan, moments: Moments, point: Point) -> Evidence:
    """The rows under a point, and under the mean and the flagged cells of some moments."""
    rows = adjusted(samples, plan.mean, plan.weighting.robust)[0]
    if moments.coefficients is not None:
        rows = rows.nearly((samples.values - offsets(plan.mean, samples, moments.coefficients)) / spreads_of(samples))
    return Evidence(rows, moments.location, point, moments.cells, plan.model.loss(moments.scatter).precision(point))


class Reweighting:
    """`used` are the moments to solve on, and `proposed` those that the solution then leads to."""

    def __init__(self, data: Data, plan: Plan, start: Graph | None) -> None:
        self.data, self.plan, self.iterates = data, plan, iterates(data, plan)
        self.used = self.proposed = start.moments if start and self.iterates else self._opening()
        self._state: tuple[Evidence, Trust] | None = None
        self._accelerator, self._flagging, self._drift = Accelerator(), FlagSettling(), 0.0

    def reweigh(self, point: Point) -> None:
        if not self.iterates or not isinstance(samples := self.data, Samples):
            return
        self._state, plan = None, self.plan
        evidence = evidence_at(samples, plan, attrs.evolve(self.used, cells=self.proposed.cells), point)
        if self._flagging.rounds_left:
            self._flagging.record(cells := checked_cells(plan.weighting, evidence), evidence.cells)
            evidence = attrs.evolve(evidence, cells=cells)
        self._state = evidence, checked_trust(plan.weighting, evidence)
        trust, spreads = self._state[1].given(samples.origin), spreads_of(samples)
        coefficients, shift = self.used.coefficients, np.zeros(1)
        if coefficients is not None:
            completed = spreads * evidence.completed() + (before := samples.values - spreads * evidence.samples.values)
            after = offsets(
                plan.mean,
                samples,
                coefficients := refitted(plan.mean, samples, completed, trust.weights, evidence.missing),
            )
            rows, shift = evidence.samples.nearly((samples.values - after) / spreads), after - before
            evidence = attrs.evolve(evidence, samples=rows, filled=(completed - after) / spreads)
        moments = checked_moments(plan.scatter, "moments", plan.scatter.moments(evidence, trust), samples)
        self.proposed = attrs.evolve(
            moments, weights=trust.weights / trust.weights.sum(), factor=trust.factor, coefficients=coefficients,
            cells=moments.cells if evidence.cells is None else evidence.cells,
        )  # fmt: skip
        self._drift = float(
            np.max(np.abs(moments.location - self.used.location + shift) / evidence.samples.profile.spread)
        )
        self._refuse_collapse(finished=False)

    @property
    def fills_cells(self) -> bool:
        return self._state is not None and self._state[0].missing is not None

    def has_settled(self, tol: float) -> bool:
        """Whether the flags and the mean have. Their errors barely show in the residual."""
        return not self.iterates or (not self._flagging.rounds_left and self._drift <= _MEAN_SLACK * tol)

    def advance(self) -> None:
        steady = self.iterates and not self._flagging.rounds_left
        self.used = self._accelerator.next(self.used, self.proposed, self.fills_cells) if steady else self.proposed

    def finish(self, loss: Loss, point: Point, residual: float) -> Graph:
        moments, information, observed = self.proposed, self.data.n_samples, cast(Any, 1.0)
        if self._state:
            self._refuse_collapse(finished=True)
            # The mean that is reported is the one at which the rows were last weighed.
            moments = attrs.evolve(moments, location=self.used.location, coefficients=self.used.coefficients)
        if isinstance(samples := self.data, Samples):
            evidence, trust = self._state or (Evidence(samples, moments.location), Trust(np.ones(samples.n_samples)))
            trust = trust.given(samples.origin)
            observed = evidence.information_shares(trust.shares) if self.plan.scatter.fills_cells else 1.0
            information = self._information(evidence, trust, moments) * observed / samples.origin.copies
            if design := samples.origin.design:
                at_point = evidence if self._state else evidence_at(samples, self.plan, moments, point)
                information = information * design.information(at_point, trust.weights)
        return Graph(
            point, moments, residual, information, observed, self._state and self._state[1], loss.results(point)
        )

    def _opening(self) -> Moments:
        rows, coefficients = adjusted(self.data, self.plan.mean, self.plan.weighting.robust)
        moments = opening_moments(rows, self.plan.weighting, self.plan.scatter)
        return moments if coefficients is None else attrs.evolve(moments, coefficients=coefficients)

    def _information(self, evidence: Evidence, trust: Trust, moments: Moments) -> Any:
        part, found = self.plan.scatter, self.plan.scatter.information(evidence, trust)
        given = np.asarray(found) if isinstance(found, int | float) else found
        if array_from(part, "information", given, (pair_count(len(moments.location)),) * np.ndim(found)).min() < 0:
            raise fault(part, "information", "returned negative values")
        if moments.coefficients is None or evidence.samples.origin.design:
            return found
        # Each coefficient takes the worth of one row.
        return found * max(1 - len(moments.coefficients) / len(trust.weights), 0)

    def _refuse_collapse(self, finished: bool) -> None:
        if self._state and self.plan.weighting.robust and (weights := self.proposed.weights) is not None:
            evidence, variances = self._state[0], self.proposed.scatter.diagonal()
            distances = evidence.distances / np.maximum(evidence.dof, 1)
            if has_collapsed(evidence.samples, weights, distances, variances, finished):
                raise collapse_error(describe(self.plan.weighting), weights)


def iterates(data: Data, plan: Plan) -> bool:
    """Whether the moments depend on the estimate. If not, the opening is final and one solve is enough."""
    if not isinstance(data, Samples):
        return False
    regresses_gaps = data.gaps is not None and adjusted(data, plan.mean, plan.weighting.robust)[1] is not None
    return plan.weighting.iterates(data) or plan.scatter.iterates(data) or regresses_gaps
