"""The weights of the γ-divergence."""

import math
from typing import Self

import attrs

from edgewright.extend import Chosen, Context, Evidence, Floats, Trust, Weighting, setting

#: The share of clean Gaussian rows that a γ left out keeps in effect.
_EFFECTIVE_SHARE = 0.9
#: A robust spread from 100 Gaussian rows has a standard error of 12%, so chance gives this much.
_CHANCE_SPREAD = 1.25
#: With fewer rows than this, outliers cannot be told apart.
FEWEST_ROWS = 20


@attrs.frozen
class Mahalanobis(Weighting):
    """z = softmax(−γd/2), with the scatter and the penalty multiplied by 1 + γ (Hirose, Fujisawa and Sese, 2017)."""

    gamma: Chosen = setting()

    def weigh(self, evidence: Evidence) -> Trust:
        return Trust.from_logs(self.log_weights(evidence), 1 + self.gamma)

    def log_weights(self, evidence: Evidence) -> Floats:
        # The second term, the same for all complete rows, keeps rows with gaps from being favoured.
        return -float(self.gamma) / 2 * evidence.distances + math.log1p(self.gamma) / 2 * evidence.dof

    @property
    def penalty_factor(self) -> float:
        return 1 + float(self.gamma)

    def resolve(self, context: Context) -> Self:
        """Solve ((1 + 2γ)/(1 + γ)²)^(r/2) = share for γ, but stay below the γ at which few rows would collapse."""
        if self.gamma is not None:
            return self
        rank = context.rank
        ratio = math.sqrt(1 - _EFFECTIVE_SHARE ** (2 / rank))
        # A row's own weight lowers its distance by up to min(r, r²/n), which in turn raises its weight.
        stable = max(1 / rank, context.n_samples / rank**2) / 2
        # The share holds for Gaussian rows. Heavier tails spread the weights more, so γ falls in proportion.
        gamma = ratio / (1 - ratio) / max(context.tail_spread / _CHANCE_SPREAD, 1.0)
        return attrs.evolve(self, gamma=min(gamma, stable) * min(1.0, context.n_samples / FEWEST_ROWS))
