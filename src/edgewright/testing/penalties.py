"""The laws of a Penalty."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from edgewright.api import fit
from edgewright.core.model import Model
from edgewright.core.penalty import ConcaveJointPenalty, JointPenalty, Penalty, ProximalPenalty
from edgewright.core.recipe import Recipe
from edgewright.models import Laplacian, Precision
from edgewright.numerics.arrays import Floats
from edgewright.settings import gives_units
from edgewright.testing.law import law, require, require_close, require_converged
from edgewright.testing.tables import MODELS, Table, context_of, tables
from edgewright.weightings import Uniform

_STRENGTHS = st.sampled_from([1.0, 0.3, 0.05])
# Evenly spread over the decades, since a penalty's knees can lie in any of them.
_SIZES = st.integers(-250, 150).map(lambda k: float(f"{10 ** (k / 100):.3g}"))
_ENTRIES = st.integers(-30, 30).map(lambda k: k / 10)
_GROUPS = st.lists(_ENTRIES, min_size=2, max_size=4)
_CONTEXT = context_of(Table(5, 100).values, Precision(), Uniform())


def _filled(penalty: Penalty, strength: float) -> Any:
    return penalty.with_strength(strength).resolve(_CONTEXT)


def _separable(penalty: Penalty) -> bool:
    return not isinstance(penalty, JointPenalty)


def _require_derivative(what: str, slope: float, below: float, at: float, above: float, step: float) -> None:
    """At a kink, any value between the two sides' will do."""
    low, high = sorted([(at - below) / step, (above - at) / step])
    slack = 1e-5 * abs(high) + 1e-14 * (1 + abs(at)) / step
    require(low - slack <= slope <= high + slack, f"{what} is {slope:.6g}, and the value rises by {high:.6g}.")


@law("penalty", applies=_separable, strength=_STRENGTHS, sizes=st.lists(_SIZES, max_size=4))
def elementwise(penalty: Penalty, strength: float, sizes: list[float]) -> None:
    """value and slope give one finite number for each size and leave the sizes alone, and value(0) is 0."""
    penalty, given = _filled(penalty, strength), np.array([0.0, *sizes])
    for method in penalty.value, penalty.slope:
        together = method(argument := given.copy())
        require(np.array_equal(argument, given), f"{method.__name__} overwrites its argument.")
        require(np.isfinite(together).all(), f"{method.__name__}({given}) is {together}.")
        require_close(method.__name__, together, [np.ravel(method(np.array([size])))[0] for size in given])
    require_close("value(0)", penalty.value(given)[0], 0.0)
    require(0 <= penalty.ridge < np.inf, f"The ridge is {penalty.ridge}.")


@law("penalty", examples=200, applies=_separable, strength=_STRENGTHS, size=_SIZES)
def slope(penalty: Penalty, strength: float, size: float) -> None:
    """slope is the derivative of value."""
    penalty, step = _filled(penalty, strength), 1e-6 * size
    below, at, above = penalty.value(size + step * np.array([-1.0, 0.0, 1.0]))
    _require_derivative(f"slope({size})", penalty.slope(np.array([size]))[0], below, at, above, step)
    at_zero = penalty.slope(np.zeros(1))
    require_close("slope(0)", at_zero, penalty.slope(np.array([1e-12])), 1e-4)


@law("penalty", examples=100, applies=_separable, strength=_STRENGTHS, size=_SIZES)
def concave(penalty: Penalty, strength: float, size: float) -> None:
    """The value never falls and the slope never rises. If `linear` is set, the slope is constant."""
    penalty, sizes = _filled(penalty, strength), size * np.linspace(0, 2, 41)
    slopes, rises = penalty.slope(sizes), np.diff(penalty.value(sizes)) / np.diff(sizes)
    slack = 1e-9 * np.abs(slopes).max()
    require(slopes.min() >= -slack, f"The slope falls to {slopes.min():.6g}.")
    require((np.diff(slopes) <= slack).all(), f"The slope rises after the size {sizes[np.diff(slopes).argmax()]:.4g}.")
    jumps = (rises > slopes[:-1] + slack) | (rises < slopes[1:] - slack)
    require(not jumps.any(), f"The value jumps after the size {sizes[jumps.argmax()]:.4g}.")
    require(not penalty.convex or np.ptp(slopes) <= slack, "The slope changes, and linear is True.")


@law("penalty", 100, lambda penalty: isinstance(penalty, ConcaveJointPenalty), strength=_STRENGTHS, values=_GROUPS)
def joint_slopes(penalty: Penalty, strength: float, values: list[float]) -> None:
    """joint_slopes is the gradient of joint_value, which is concave in the sizes."""
    joint, sizes, step = _filled(penalty, strength), np.abs(values)[:, None] + 0.01, 1e-7
    slopes, at = np.broadcast_to(joint.joint_slopes(sizes), sizes.shape)[:, 0], joint.joint_value(sizes)[0]
    for group, move in enumerate(step * np.eye(len(values))[:, :, None]):
        below, above = joint.joint_value(sizes - move)[0], joint.joint_value(sizes + move)[0]
        _require_derivative(f"Group {group}'s slope", slopes[group], below, at, above, step)
    others = np.random.default_rng(0).uniform(0, 3, (len(values), 50))
    require((joint.joint_value(others) <= at + slopes @ (others - sizes) + 1e-9).all(), "It rises above its tangent.")


@law(
    "penalty",
    100,
    lambda penalty: isinstance(penalty, ProximalPenalty),
    strength=_STRENGTHS,
    values=_GROUPS,
    step=st.sampled_from([1.0, 0.4]),
    l1=st.sampled_from([0.0, 0.3]),
)
def prox(penalty: Penalty, strength: float, values: list[float], step: float, l1: float) -> None:
    """prox minimises ‖z − values‖²/2 + step·joint_value(z), plus the l1 penalty whose prox is `shrink`."""
    joint, given = _filled(penalty, strength), np.array(values)[:, None]

    def objective(z: Floats) -> Floats:
        return np.asarray(((z - given) ** 2 / 2 + l1 * np.abs(z)).sum(axis=0) + step * joint.joint_value(z))

    found = joint.prox(given.copy(), np.array([step]), lambda z: z - np.clip(z, -l1, l1))
    # Moving any set of the groups together gets past the kinks at ties.
    directions = np.array(np.meshgrid(*[[-1.0, 0.0, 1.0]] * len(values))).reshape(len(values), -1)
    rivals = found + np.hstack([length * np.hstack([directions, given, -given]) for length in (1e-4, 1e-2, 0.3)])
    best = rivals[:, objective(rivals).argmin()]
    require(objective(rivals).min() >= objective(found)[0] - 1e-10, f"prox gives {found[:, 0]}, and {best} is better.")


@law("penalty", examples=8, table=tables(), model=st.sampled_from(MODELS), strength=st.sampled_from([0.1, 0.02]))
def fits(penalty: Penalty, table: Table, model: Model, strength: float) -> None:
    """A fit with any model converges."""
    require_converged(fit(table.groups, Recipe(model, penalty=penalty.with_strength(strength))), "The fit")


def _all_left_out(penalty: Penalty) -> bool:
    return penalty.needs_strength and not any(map(gives_units, penalty.terms))


@law("penalty", examples=4, applies=_all_left_out, table=tables())
def units(penalty: Penalty, table: Table) -> None:
    """With its settings left out, the graph does not depend on the data's unit. `resolve` can scale a knee to it."""
    recipe = Recipe(Laplacian(), penalty=penalty)
    plain, scaled = (fit({k: rows * factor for k, rows in table.groups.items()}, recipe)[0] for factor in (1, 64))
    require_close("With the data times 64, the rescaled matrix", scaled.matrix * 64**2, plain.matrix, 1e-2)
