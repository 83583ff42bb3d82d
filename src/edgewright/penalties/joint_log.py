"""The jointly sparse penalty, reconstructed from the description by Tao, Huang, Wang, Xi and Li (2016)."""

import math

import attrs
import numpy as np

from edgewright.extend import Chosen, ConcaveJointPenalty, Context, Floats, setting


@attrs.frozen
class JointLog(ConcaveJointPenalty):
    """λ log(1 + ‖θ‖₁/ε) on each edge. An edge that one group has is cheap for the others, at any sign or value."""

    strength: Chosen = setting()
    epsilon: Chosen = setting(above=True, units=True)

    def joint_value(self, values: Floats) -> Floats:
        return np.asarray(self.strength * np.log1p(np.abs(values).sum(axis=0) / self.epsilon))

    def joint_slopes(self, sizes: Floats) -> Floats:
        return np.asarray(self.strength / (self.epsilon + sizes.sum(axis=0, keepdims=True)))

    def resolve(self, context: Context) -> "JointLog":
        """ε is half of an edge's standard error."""
        if self.epsilon is not None:
            return self
        return attrs.evolve(self, epsilon=context.typical_diagonal / math.sqrt(context.n_samples) / 2)
