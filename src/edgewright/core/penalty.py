"""The Penalty role: what does an edge cost?"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from edgewright.core.guards import array_from
from edgewright.numerics.arrays import Floats

if TYPE_CHECKING:
    from edgewright.core.context import Context


class Penalty:
    """A cost φ(t) + (ridge/2)·t² on each edge's size t = |x|, where φ is concave and rising, with φ(0) = 0.

    `value` and `slope` work elementwise, in plain numpy. Solvers see only the slopes, as weights of an l1 penalty,
    so any penalty runs at full speed. A setting called `strength` that is None is searched for by a selector.
    """

    #: Whether φ is a straight line. If so the problem is convex, and one solve is enough.
    linear: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if (cls.value is Penalty.value) != (cls.slope is Penalty.slope):
            raise TypeError(f"{cls.__name__} must define both value and slope, or neither.")

    def value(self, sizes: Floats) -> Floats:
        """φ(t)."""
        return np.zeros_like(sizes)

    def slope(self, sizes: Floats) -> Floats:
        """φ′(t), which must be finite at 0."""
        return np.zeros_like(sizes)

    @property
    def ridge(self) -> float:
        return 0.0

    def resolve(self, context: "Context") -> "Penalty":
        """A copy with the settings that were left out, other than `strength`, chosen from the data."""
        return self

    @property
    def terms(self) -> tuple["Penalty", ...]:
        return (self,)

    def map(self, change: Callable[["Penalty"], "Penalty"]) -> "Penalty":
        """Apply a change to each term."""
        return change(self)

    @property
    def convex(self) -> bool:
        return all(term.linear for term in self.terms)

    @property
    def needs_strength(self) -> bool:
        return any(_lacks_strength(term) for term in self.terms)

    def with_strength(self, strength: float) -> "Penalty":
        """Fill in the strength where it was left out."""
        return self.map(lambda term: attrs.evolve(term, strength=strength) if _lacks_strength(term) else term)  # type: ignore[misc]

    def __add__(self, other: "Penalty") -> "Penalty":
        return Sum(self.terms + other.terms) if isinstance(other, Penalty) else NotImplemented


def _lacks_strength(term: Penalty) -> bool:
    return getattr(term, "strength", 0.0) is None


@attrs.frozen(repr=False)
class Sum(Penalty):
    """What `+` makes. The empty sum is no penalty at all."""

    parts: tuple[Penalty, ...] = ()

    def value(self, sizes: Floats) -> Floats:
        return sum((part.value(sizes) for part in self.parts), np.zeros_like(sizes))

    def slope(self, sizes: Floats) -> Floats:
        return sum((part.slope(sizes) for part in self.parts), np.zeros_like(sizes))

    @property
    def ridge(self) -> float:
        return sum(part.ridge for part in self.parts)

    def resolve(self, context: "Context") -> Penalty:
        return self.map(lambda term: term.resolve(context))

    @property
    def terms(self) -> tuple[Penalty, ...]:
        return self.parts

    def map(self, change: Callable[[Penalty], Penalty]) -> Penalty:
        return Sum(tuple(change(part) for part in self.parts))

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.parts)) or "None"


class JointPenalty(Penalty, ABC):
    """A cost on each column of a K × m array, which holds one edge's parameters in the K groups."""

    #: Whether it has a prox that is exact only where `shrink` treats all groups alike, as a concave penalty would not.
    needs_even_shrinkage: ClassVar[bool] = False

    @abstractmethod
    def joint_value(self, values: Floats) -> Floats: ...


class ConcaveJointPenalty(JointPenalty):
    """One that is concave in the sizes. It is majorised by l1 weights, so any solver takes it, a group at a time."""

    #: It starts from separate l1 fits with this share of its slope at zero, since an edge that starts at zero in every
    #: group would seldom get in. For JointLog, that is the slope of an edge that is 2.5 standard errors in one group.
    pilot_share: ClassVar[float] = 1 / 6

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


def value_of(penalty: JointPenalty, values: Floats) -> Floats:
    return array_from(penalty, "joint_value", penalty.joint_value(values), values.shape[1:])


def slopes_of(penalty: ConcaveJointPenalty, sizes: Floats) -> Floats:
    """The penalty's slopes, checked, and in the shape of the sizes."""
    slopes = penalty.joint_slopes(sizes)
    common = np.shape(slopes) in (sizes.shape[1:], (1, sizes.shape[1]))
    return array_from(penalty, "joint_slopes", np.broadcast_to(slopes, sizes.shape) if common else slopes, sizes.shape)
