"""Scores of an estimated matrix against the true one."""

import numpy as np

from edgewright.core.arrays import Floats


def f_score(estimate: Floats, truth: Floats) -> float:
    """2tp / (2tp + fp + fn), on exact non-zeros off the diagonal."""
    found, real = np.triu(estimate != 0, 1), np.triu(truth != 0, 1)
    total = found.sum() + real.sum()
    return float(2 * (found & real).sum() / total) if total else 1.0


def relative_error(estimate: Floats, truth: Floats) -> float:
    """The squared Frobenius error over the truth's squared norm."""
    return float(((estimate - truth) ** 2).sum() / (truth**2).sum())
