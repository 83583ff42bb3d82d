"""The line search that second-order solvers share, for one group or several."""

from collections.abc import Sequence

import numpy as np

from edgewright.core.joint import JointProblem
from edgewright.core.point import Point
from edgewright.numerics.arrays import Floats, Indices

#: Armijo's rule: a step must gain this share of what its slope promises. It is halved down to the shortest.
_SUFFICIENT, _SHORTEST, _LONGEST = 0.05, 1e-9, 1000
#: The objective's relative rounding error: some tens of machine epsilons.
_ROUNDING = 1e-14


def line_search(
    joint: JointProblem, points: Sequence[Point], index: Indices, targets: Floats, extend: bool = False
) -> list[Point] | None:
    """Backtrack from the step to the K × m `targets` on a working set, or go beyond it. None if nothing descends."""
    current = np.array([point.parameters[index] for point in points])
    gradients = [each.loss.gradient(point, index) for each, point in zip(joint.problems, points, strict=True)]
    # The working set holds the whole support, so the penalty on it is all of the penalty.
    before, after = joint.penalty_value(index, current), joint.penalty_value(index, targets)
    objective, expected = joint.loss_value(points) + before, np.vdot(gradients, targets - current) + after - before
    noise = _ROUNDING * (np.abs(current).sum(axis=0) @ joint.scale[index] + abs(objective))
    if not expected <= noise or np.array_equal(targets, current):
        return None

    def moved(length: float) -> tuple[list[Point], float]:
        values, parameters = length * targets + (1 - length) * current, np.zeros((len(points), len(joint.scale)))
        parameters[:, index] = values = values if length <= 1 else np.where(values * targets > 0, values, 0.0)
        trials = [each.point(row) for each, row in zip(joint.problems, parameters, strict=True)]
        return trials, joint.loss_value(trials) + (after if length == 1 else joint.penalty_value(index, values))

    length = 1.0
    while (best := moved(length))[1] > objective + _SUFFICIENT * length * expected + noise:
        del best
        if (length := length / 2) < _SHORTEST:
            return None
    while extend and 1 <= length < _LONGEST and (further := moved(length := 2 * length))[1] < best[1] - noise:
        best = further
    return best[0]
