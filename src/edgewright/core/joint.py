"""Several groups' problems, tied together by a penalty on each edge's values across the groups."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import ClassVar

import attrs
import numpy as np

from edgewright import kernels
from edgewright.core.arrays import Floats, Indices, pair_count
from edgewright.core.cost import Cost
from edgewright.core.guards import array_from
from edgewright.core.penalty import Penalty
from edgewright.core.point import Point
from edgewright.core.problem import Problem


class JointPenalty(Penalty, ABC):
    """A cost on each column of a K × m array, which holds one edge's parameters in the K groups."""

    #: Whether it has a prox that is exact only where `shrink` treats all groups alike, as a concave penalty would not.
    needs_even_shrinkage: ClassVar[bool] = False

    @abstractmethod
    def joint_value(self, values: Floats) -> Floats: ...


class ConcaveJointPenalty(JointPenalty):
    """One that is concave in the sizes. It is majorised by l1 weights, so any solver takes it, a group at a time."""

    @abstractmethod
    def joint_slopes(self, sizes: Floats) -> Floats:
        """The derivative in each size, as an array that broadcasts to K × m."""


class ProximalPenalty(JointPenalty):
    """A convex one, whose kinks at zeros and ties no l1 weights can match. It needs a solver that uses its prox."""

    linear = True

    @abstractmethod
    def prox(self, values: Floats, steps: Floats, shrink: Callable[[Floats], Floats]) -> Floats:
        """The prox of `steps` times this penalty plus the separable one whose prox is `shrink`."""


def joint_terms(penalty: Penalty) -> list[JointPenalty]:
    return [term for term in penalty.terms if isinstance(term, JointPenalty)]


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
        first = self.problems[0]
        return attrs.evolve(first, scatter=np.mean([each.scatter for each in self.problems], axis=0)).scale

    def objective(self, points: Sequence[Point]) -> float:
        index = self.support(points)
        separate = sum(each.objective(point) for each, point in zip(self.problems, points, strict=True))
        return separate + self.coupling_value(index, np.array([point.parameters[index] for point in points]))

    def coupling_value(self, index: Indices, values: Floats) -> float:
        if self.coupling is None:
            return 0.0
        return float(self.coupling.weights[index] @ value_of(self.coupling.penalty, values))

    def support(self, points: Sequence[Point]) -> Indices:
        used = np.zeros(len(points[0].parameters), bool)
        for point in points:
            used[point.support] = True
        return np.flatnonzero(used)

    def alone(self, group: int, points: Sequence[Point | None]) -> Problem:
        """One group's problem, with a concave coupling majorised at the points."""
        problem = self.problems[group]
        if self.coupling is None:
            return problem
        assert isinstance(self.coupling.penalty, ConcaveJointPenalty)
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
        if not all(point.feasible for point in points):
            return [math.inf] * len(points)
        return [float(worst) for worst in self.violations(points)[1].max(axis=1, initial=0.0)]

    def violations(self, points: Sequence[Point]) -> tuple[Indices, Floats]:
        """The parameters that a proximal gradient step could move, and how far it does, free of units."""
        first, pairs = self.problems[0], list(zip(self.problems, points, strict=True))
        # The coupling is least at zero, so it never moves an edge that no group would add by itself.
        movable = np.zeros(len(self.scale), bool)
        for each, point in pairs:
            given = each.linear, point.fitted, first.cost.entry, first.nonnegative, self.scale
            movable |= kernels.pairs.violations_at_zero(*given) > 0
            movable[point.support] = True
        index = np.flatnonzero(movable)
        scale, values = self.scale[index], np.array([point.parameters[index] for point in points])
        steps = np.where(index < pair_count(first.n_nodes), first.model.edge_multiplicity, 1) / scale**2
        gradients = np.array([each.linear[index] - point.fitted[index] for each, point in pairs])
        gradients += first.cost.ridge[index] * values
        slopes = np.array([first.cost.slopes(index, row) for row in values])
        return index, np.abs(self.prox(index, values - steps * gradients, steps, slopes) - values) / (steps * scale)

    def prox(self, index: Indices, values: Floats, steps: Floats, slopes: Floats) -> Floats:
        """The prox of the coupling, the l1 slopes and the feasible set together, on some of the parameters."""
        assert self.coupling is not None and isinstance(self.coupling.penalty, ProximalPenalty)  # noqa: PT018
        high = steps * slopes
        low = np.where(self.problems[0].nonnegative[index], -np.inf, -high)
        penalty = self.coupling.penalty
        moved = penalty.prox(values, steps * self.coupling.weights[index], lambda x: x - np.clip(x, low, high))
        return array_from(penalty, "prox", moved, values.shape)


def value_of(penalty: JointPenalty, values: Floats) -> Floats:
    return array_from(penalty, "joint_value", penalty.joint_value(values), values.shape[1:])


def slopes_of(penalty: ConcaveJointPenalty, sizes: Floats) -> Floats:
    """The penalty's slopes, checked, and in the shape of the sizes."""
    slopes = penalty.joint_slopes(sizes)
    common = np.shape(slopes) in (sizes.shape[1:], (1, sizes.shape[1]))
    return array_from(penalty, "joint_slopes", np.broadcast_to(slopes, sizes.shape) if common else slopes, sizes.shape)
