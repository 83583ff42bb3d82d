"""Methods that learn several related precision matrices at once."""

from edgewright.extend import Recipe
from edgewright.models import Precision
from edgewright.penalties import L1, Fused, Group, JointLog
from edgewright.weightings import Uniform


def group_glasso(lambda1: float | None = None, lambda2: float | None = None) -> Recipe:
    """Graphs that tend to share their edges: the group graphical lasso."""
    return Recipe(Precision(), Uniform(), L1(lambda1) + Group(lambda2))


def fused_glasso(lambda1: float | None = None, lambda2: float | None = None) -> Recipe:
    """Graphs that change little from each group to the next: the fused graphical lasso."""
    return Recipe(Precision(), Uniform(), L1(lambda1) + Fused(lambda2))


def jointly_sparse(lambda1: float = 0.0, lambda2: float | None = None, epsilon: float | None = None) -> Recipe:
    """Graphs that share their edges but not their values: a reconstruction of the method of Tao and others."""
    return Recipe(Precision(), Uniform(), L1(lambda1) + JointLog(lambda2, epsilon))
