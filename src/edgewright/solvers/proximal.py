"""Proximal Newton for penalties that couple the groups."""

import logging
import math
from collections.abc import Sequence

import attrs
import numpy as np

from edgewright.extend import (
    Floats,
    Indices,
    JointProblem,
    Model,
    Penalty,
    Point,
    Problem,
    StencilModel,
    kernels,
    line_search,
    working_set,
)
from edgewright.solvers.newton import Newton, precision_for

logger = logging.getLogger("edgewright")

_MAX_INNER = 1000
#: Each node brings this many violators into a step, and one more for each so many edges that it has.
_VIOLATORS, _EDGES_PER_VIOLATOR = 5, 4
#: As for Newton, but FISTA's steps understate what is left.
_FORCING, _INNER_SHARE = 0.15, 0.3
#: An edge at zero stays there for this step unless its gradient is this share of its slope.
_NEARLY_ACTIVE = 0.8
#: FISTA's bound on the curvature is raised past what a step needed, and otherwise decays (Scheinberg and others, 2014).
_RAISE, _DECAY = 1.3, 0.97


@attrs.frozen
class Proximal(Newton):
    """Newton steps for all groups at once, each found by accelerated proximal gradient steps on the quadratic model.

    The work is on the current edges and each node's worst violators, with Hessian products that cost O(p) for each
    edge. The penalty enters through its prox alone, so a plugin's works too. One group by itself goes to `Newton`.
    """

    takes_prox = True

    def speed(self, model: Model, penalty: Penalty) -> int:
        return 1

    def solve_jointly(self, joint: JointProblem, starts: Sequence[Point | None], tol: float) -> list[Point]:
        points = [problem.start(start) for problem, start in zip(joint.problems, starts, strict=True)]
        p, stiffness = joint.problems[0].n_nodes, 1.0
        for count in range(self.max_steps):
            violations, (index, moves) = np.zeros(len(joint.scale)), joint.violations(points)
            violations[index] = moves.max(axis=0)
            residual, support = float(violations.max()), joint.support(points)
            logger.debug("Proximal Newton step %d: residual %.1e", count, residual)
            if residual <= tol:
                break
            index = working_set(violations, support, p, _VIOLATORS + len(support) // (_EDGES_PER_VIOLATOR * p), tol / 2)
            inner = max(_INNER_SHARE * tol, residual * min(_FORCING, math.sqrt(residual)))
            target, stiffness = _JointModel(joint, points, index).minimise(inner, stiffness)
            if (better := line_search(joint, points, index, target, joint.pooled.model.has_own_loss)) is None:
                break
            points = better
        return points


class _Curvature:
    """One group's Hessian on the `live` places of the working set."""

    def __init__(self, problem: Problem, point: Point, index: Indices, live: Indices) -> None:
        assert isinstance(problem.model, StencilModel)
        ends = kernels.pairs.ends_of(index[live], point.n_nodes)
        self.live, self.ends, self.stencil = live, ends, (problem.model.ends, problem.model.across)
        node_units = problem.model.units(point.inverse.diagonal())
        self.units = node_units[ends[0]] * node_units[ends[1]]
        diagonal = kernels.newton.hessian(point.inverse, node_units, ends, ends, *self.stencil)
        self.diagonal = np.zeros(len(index))
        self.diagonal[live] = diagonal * self.units**2
        self.inverse = np.empty(point.inverse.shape, precision_for(diagonal))
        kernels.pairs.rescale(point.inverse, 1 / node_units, self.inverse)

    def times(self, step: Floats) -> Floats:
        work = np.empty((2, *self.inverse.shape), self.inverse.dtype)
        scaled, out = step[self.live] * self.units, np.zeros(len(step))
        out[self.live] = (
            kernels.newton.hessian_product(self.inverse, *self.ends, *self.stencil, scaled, work) * self.units
        )
        return out


class _JointModel:
    """The groups' quadratic models on a working set, plus the penalty with its concave part majorised."""

    def __init__(self, joint: JointProblem, points: list[Point], index: Indices) -> None:
        self.joint, self.points, self.index = joint, points, index
        pairs, cost = list(zip(joint.problems, points, strict=True)), joint.problems[0].cost
        self.values, self.ridge = np.array([point.parameters[index] for point in points]), cost.ridge[index]
        self.gradient = np.array([problem.loss.gradient(point, index) for problem, point in pairs])
        self.gradient += self.ridge * self.values
        self.slopes = np.array([cost.slopes(index, values) for values in self.values])
        # With many groups, most lack most of the working set's edges, and have no pull towards them either.
        live = (self.values != 0) | (np.abs(self.gradient) >= _NEARLY_ACTIVE * self.slopes)
        live |= joint.coupling is not None and joint.coupling.penalty.needs_even_shrinkage
        self.bounds = np.where(live, self.slopes, np.inf)
        self.curvatures = [
            _Curvature(problem, point, index, np.flatnonzero(own))
            for (problem, point), own in zip(pairs, live, strict=True)
        ]

    def minimise(self, tol: float, stiffness: float) -> tuple[Floats, float]:
        """FISTA with backtracking and restarts. `stiffness` bounds the scaled Hessian, and is learned along the way."""
        diagonal = np.max([each.diagonal for each in self.curvatures], axis=0) + self.ridge
        diagonal[diagonal == 0] = 1.0
        scale, momentum = self.joint.scale[self.index], 1.0
        values, pull = ahead, pull_ahead = self.values, self.gradient
        for _ in range(_MAX_INNER):
            steps = 1 / (stiffness * diagonal)
            new = self.joint.prox(self.index, ahead - steps * pull_ahead, steps, self.bounds)
            move = new - ahead
            bend = (
                np.array([each.times(row) for each, row in zip(self.curvatures, move, strict=True)]) + self.ridge * move
            )
            if (needed := np.vdot(move, bend) / max(np.vdot(move, move * diagonal), np.finfo(float).tiny)) > stiffness:
                stiffness = _RAISE * float(needed)
                continue
            if np.abs(move / steps / scale).max() <= tol:
                return new, stiffness
            momentum = 1.0 if np.vdot(move * diagonal, new - values) < 0 else momentum
            following = (1 + math.sqrt(1 + 4 * momentum**2)) / 2
            share, new_pull = (momentum - 1) / following, pull_ahead + bend
            ahead, pull_ahead = new + share * (new - values), new_pull + share * (new_pull - pull)
            values, pull, momentum, stiffness = new, new_pull, following, _DECAY * stiffness
        return values, stiffness
