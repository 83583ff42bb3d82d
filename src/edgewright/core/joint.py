"""Several groups' problems, tied together by a penalty on each edge's values across the groups."""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import attrs
import numpy as np

from edgewright.core.cost import Cost
from edgewright.core.guards import array_from
from edgewright.core.penalty import ConcaveJointPenalty, JointPenalty, ProximalPenalty, slopes_of, value_of
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.numerics.arrays import Floats, Indices, pair_count


@attrs.frozen(eq=False)
class Coupling:
    """A joint penalty laid out over a model's parameters, with a weight for each."""

    penalty: JointPenalty
    weights: Floats


@attrs.frozen(eq=False, slots=False)
class JointProblem:
    """Minimise the sum of the groups' objectives, plus the coupling if there is one."""

    problems: Sequence[Problem]
    coupling: Coupling | None

    @property
    def needs_prox(self) -> bool:
        return self.coupling is not None and isinstance(self.coupling.penalty, ProximalPenalty)

    @cached_property
    def scale(self) -> Floats:
        """The unit of the residual, pooled over the groups."""
        return self.pooled.scale

    @cached_property
    def pooled(self) -> Problem:
        first, *others = self.problems
        return (
            attrs.evolve(first, scatter=np.mean([each.scatter for each in self.problems], axis=0)) if others else first
        )

    def objective(self, points: Sequence[Point]) -> float:
        index = self.support(points)
        return self.loss_value(points) + self.penalty_value(
            index, np.array([point.parameters[index] for point in points])
        )

    def loss_value(self, points: Sequence[Point]) -> float:
        return sum(each.loss.value(point) for each, point in zip(self.problems, points, strict=True))

    def penalty_value(self, index: Indices, values: Floats) -> float:
        """The groups' own costs plus the coupling, for K × m values of some of the parameters."""
        own = sum(each.cost.value(index, row) for each, row in zip(self.problems, values, strict=True))
        return own + (
            float(self.coupling.weights[index] @ value_of(self.coupling.penalty, values)) if self.coupling else 0
        )

    def support(self, points: Sequence[Point]) -> Indices:
        used = np.zeros(len(points[0].parameters), bool)
        for point in points:
            used[point.support] = True
        return np.flatnonzero(used)

    def alone(self, group: int, points: Sequence[Point | None]) -> Problem:
        """One group's problem, with a concave coupling majorised at the points."""
        problem = self.problems[group]
        if self.coupling is None or not isinstance(self.coupling.penalty, ConcaveJointPenalty):
            return problem
        known = [point or problem.start() for point in points]
        index, slopes = self.support(known), partial(slopes_of, self.coupling.penalty)
        extra = self.coupling.weights * slopes(np.zeros((len(known), 1)))[0]
        sizes = np.abs([point.parameters[index] for point in known])
        extra[index] = self.coupling.weights[index] * slopes(sizes)[group]
        cost = problem.cost.majorised(known[group])
        return attrs.evolve(problem, cost=Cost(cost.entry + extra, cost.ridge))

    def residuals(self, points: Sequence[Point]) -> list[float]:
        if not self.needs_prox:
            return [self.alone(group, points).residual(point) for group, point in enumerate(points)]
        if not all(map(Problem.admits, self.problems, points)):
            return [math.inf] * len(points)
        return [float(worst) for worst in self.violations(points)[1].max(axis=1, initial=0.0)]

    def violations(self, points: Sequence[Point]) -> tuple[Indices, Floats]:
        """The parameters that a proximal gradient step could move, and how far it does, free of units."""
        first, pairs = self.problems[0], list(zip(self.problems, points, strict=True))
        # The coupling is least at zero, so it never moves an edge that no group would add by itself.
        movable = np.zeros(len(self.scale), bool)
        for each, point in pairs:
            movable |= each.violations(point) > 0
            movable[point.support] = True
        index = np.flatnonzero(movable)
        scale, values = self.scale[index], np.array([point.parameters[index] for point in points])
        steps = np.where(index < pair_count(first.n_nodes), first.model.edge_multiplicity, 1) / scale**2
        gradients = np.array([each.loss.gradient(point, index) for each, point in pairs])
        gradients += first.cost.ridge[index] * values
        slopes = np.array([first.cost.slopes(index, row) for row in values])
        return index, np.abs(self.prox(index, values - steps * gradients, steps, slopes) - values) / (steps * scale)

    def prox(self, index: Indices, values: Floats, steps: Floats, slopes: Floats) -> Floats:
        """The prox of the coupling, the l1 slopes and the feasible set together, on some of the parameters."""
        high = steps * slopes
        low = np.where(self.problems[0].nonnegative[index], -np.inf, -high)

        def shrink(moved: Floats) -> Floats:
            return np.asarray(moved - np.clip(moved, low, high))

        if self.coupling is None or not isinstance(penalty := self.coupling.penalty, ProximalPenalty):
            return shrink(values)
        moved = penalty.prox(values, steps * self.coupling.weights[index], shrink)
        return array_from(penalty, "prox", moved, values.shape)
