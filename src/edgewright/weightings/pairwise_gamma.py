"""The cell-wise γ estimator (Katayama, Fujisawa and Drton, 2018)."""

import attrs
import numpy as np

from edgewright.core.arrays import Flags, Floats
from edgewright.core.data import Moments, Samples
from edgewright.core.errors import SettingError
from edgewright.core.evidence import Evidence
from edgewright.core.settings import setting
from edgewright.core.weighting import Trust, Weighting

_TOL, _MAX_STEPS = 1e-7, 200
#: A cell this many standard deviations out has next to no weight at the usual γ, and is reported.
_FAR = 4.0


@attrs.frozen
class PairwiseGamma(Weighting):
    """Each variance and each correlation by its own γ-divergence fit, so that a bad cell spoils only its own pairs.

    ρ minimises −(1/γ) log Σ exp(−γq/2) + log(1 − ρ²)/(2(1 + γ)), with q = (a² + b² − 2ρab)/(1 − ρ²), over the rows
    that hold both cells. Negative eigenvalues of the resulting matrix are clipped to zero.
    """

    gamma: float = setting(0.3, above=True)

    robust = False

    def weigh(self, evidence: Evidence) -> Trust:
        return Trust(np.ones(evidence.samples.n_samples))

    def iterates(self, samples: Samples) -> bool:
        return False

    def without_rows(self) -> Weighting:
        raise SettingError("PairwiseGamma estimates the covariance from the rows. Pass the samples to fit().")

    def opening(self, samples: Samples) -> Moments:
        seen = np.ones(samples.values.shape, bool) if samples.gaps is None else ~samples.gaps
        location, spread = self._columns(samples, seen)
        scores = np.clip((samples.values - location) / spread, -1e3, 1e3)
        values, vectors = np.linalg.eigh(self._correlations(scores, seen, samples.profile.coarse))
        roots = spread[:, None] * vectors * np.sqrt(np.maximum(values, 0.0))
        cells = (np.abs(scores) > _FAR) & seen & ~samples.profile.coarse
        return attrs.evolve(samples.plain_moments, location=location, scatter=roots @ roots.T, cells=cells)

    def _gammas(self, coarse: Flags) -> Floats:
        """The γ fit would collapse onto a coarse column's commonest value, so such columns get the plain one."""
        return np.where(coarse, 0.0, self.gamma)

    def _columns(self, samples: Samples, seen: Flags) -> tuple[Floats, Floats]:
        location, spread, gammas = samples.profile.centre, samples.profile.spread, self._gammas(samples.profile.coarse)
        for _ in range(_MAX_STEPS):
            weights = seen * np.exp(-gammas / 2 * ((samples.values - location) / spread) ** 2)
            centre = np.average(samples.values, axis=0, weights=weights)
            width = np.sqrt((1 + gammas) * np.average((samples.values - centre) ** 2, axis=0, weights=weights))
            # A spike of tied values can still draw the fit onto itself.
            width = np.maximum(width, 0.2 * samples.profile.spread)
            change, location, spread = (np.abs(centre - location) + np.abs(width - spread)) / width, centre, width
            if change.max() < _TOL:
                break
        return location, spread

    def _correlations(self, scores: Floats, seen: Flags, coarse: Flags) -> Floats:
        """Majorise and minimise: weigh the rows at the current ρ, then solve a cubic for the next."""
        scores, seen, correlation = scores.T.copy(), seen.T.copy(), np.eye(len(coarse))
        for i in range(len(coarse) - 1):
            squares, products = scores[i] ** 2 + scores[i + 1 :] ** 2, scores[i] * scores[i + 1 :]
            both, gammas = seen[i] & seen[i + 1 :], self._gammas(coarse[i] | coarse[i + 1 :])
            rho: Floats = np.zeros(len(both))
            absent = np.where(both, 0.0, -np.inf)
            known = both.any(axis=1)
            absent[~known] = 0.0
            for _ in range(_MAX_STEPS):
                logs = (-gammas / (2 * (1 - rho**2)))[:, None] * (squares - 2 * rho[:, None] * products) + absent
                weights = np.exp(logs - logs.max(axis=1, keepdims=True))
                weights *= ((1 + gammas) / weights.sum(axis=1))[:, None]
                rho, last = _cubic_root(np.vecdot(weights, squares), np.vecdot(weights, products)), rho
                if np.abs(rho - last).max() < 100 * _TOL:
                    break
            correlation[i, i + 1 :] = correlation[i + 1 :, i] = rho * known
        return correlation


def _cubic_root(squares: Floats, products: Floats) -> Floats:
    """The ρ that minimises (A − 2ρB)/(1 − ρ²) + log(1 − ρ²). It has B's sign, and solves ρ³ − Bρ² + (A − 1)ρ = B."""
    size, rho = np.abs(products), np.ones(len(products))
    # The cubic is convex from its largest root up to 1, so Newton's method comes down to it without overshooting.
    for _ in range(50):
        step = (((rho - size) * rho + squares - 1) * rho - size) / ((3 * rho - 2 * size) * rho + squares - 1)
        rho -= step
        if np.abs(step).max() < _TOL:
            break
    return np.asarray(np.sign(products) * np.minimum(rho, 1 - 1e-9))
