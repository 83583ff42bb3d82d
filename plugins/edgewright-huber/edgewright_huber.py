"""Huber's weights and the SCAD penalty."""

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtr, chdtri

import edgewright as ew
from edgewright import models, penalties, weightings

Floats = NDArray[np.floating]


@attrs.frozen
class Huber(weightings.Weighting):
    """w = min(1, c/d), where a Gaussian row's distance d is below c with the probability `level` (Huber, 1981)."""

    level: float = ew.setting(0.9, above=True, high=1.0)

    def weigh(self, evidence: weightings.Evidence) -> weightings.Trust:
        dof = np.maximum(evidence.dof, 1)
        cutoffs = chdtri(np.arange(1, dof.max() + 1), 1 - self.level)[dof.astype(int) - 1]
        weights = cutoffs / np.maximum(evidence.distances, cutoffs)
        # Gaussian rows keep this share of their variance under such weights, and the factor restores it.
        kept = chdtr(dof.mean() + 2, cutoffs.mean()) + (1 - self.level) * cutoffs.mean() / dof.mean()
        return weightings.Trust(weights, float(weights.mean() / kept))


@attrs.frozen
class SCAD(penalties.Penalty):
    """The slope λ up to the knee, falling to 0 at `a` times the knee (Fan and Li, 2001)."""

    strength: ew.Chosen = ew.setting()
    a: float = ew.setting(3.7, low=1.0, above=True)
    knee: ew.Chosen = ew.setting(above=True, units=True)

    def value(self, sizes: Floats) -> Floats:
        capped = np.minimum(sizes, self.a * self.knee)
        bend = np.maximum(capped - self.knee, 0) ** 2 / (2 * (self.a - 1) * self.knee)
        return np.asarray(self.strength * (capped - bend))

    def slope(self, sizes: Floats) -> Floats:
        return np.asarray(self.strength * np.clip((self.a - sizes / self.knee) / (self.a - 1), 0, 1))

    def resolve(self, context: ew.Context) -> "SCAD":
        """The knee is λ, as in the paper. Where λ is searched for, it is about the size of an edge's noise."""
        return attrs.evolve(self, knee=self.knee or self.strength or 0.5 * context.noise * context.typical_diagonal)


def huber_scad(lambda1: float | None = None, a: float = 3.7, level: float = 0.9) -> ew.Recipe:
    """A precision matrix with Huber's weights and the SCAD penalty."""
    return ew.Recipe(models.Precision(), Huber(level), SCAD(lambda1, a))


@ew.hookimpl
def edgewright_register(registry: ew.Registry) -> None:
    registry.add_weighting("huber", Huber)
    registry.add_penalty("scad", SCAD)
    registry.add_method("huber-scad", huber_scad)
