"""The cell-wise γ estimator (Katayama, Fujisawa and Drton, 2018)."""

import attrs
import numpy as np

from edgewright.core.arrays import Flags, Floats
from edgewright.core.data import Moments, Samples
from edgewright.core.errors import SettingError
from edgewright.core.evidence import Evidence
from edgewright.core.settings import setting
from edgewright.core.threads import side_by_side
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
        values, vectors = np.linalg.eigh(self._correlation_matrix(scores, seen, samples.profile.coarse))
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

    def _correlation_matrix(self, scores: Floats, seen: Flags, coarse: Flags) -> Floats:
        scores, seen, p = scores.T.copy(), seen.T.copy(), len(coarse)
        # Pairs are taken in batches that stay in the cache.
        size = max(2**16 // scores.shape[1], 4)
        batches = [(i, slice(j, j + size)) for i in range(p - 1) for j in range(i + 1, p, size)]

        def fit(batch: tuple[int, slice]) -> Floats:
            i, js = batch
            gammas = self._gammas(coarse[i] | coarse[js])
            return _correlations(scores[i] ** 2 + scores[js] ** 2, scores[i] * scores[js], seen[i] & seen[js], gammas)

        correlation = np.eye(p)
        for (i, js), rho in zip(batches, side_by_side(fit, batches), strict=True):
            correlation[i, js] = correlation[js, i] = rho
        return correlation


def _correlations(squares: Floats, products: Floats, both: Flags, gammas: Floats) -> Floats:
    """Majorise and minimise: weigh the rows at the current ρ, then solve a cubic for the next."""
    known, rho = np.asarray(both.any(axis=1)), np.zeros(len(both))
    terms = np.stack([squares, products, np.where(both | ~known[:, None], 0.0, -1e300)], axis=1)
    for _ in range(_MAX_STEPS):
        factors = gammas / (1 - rho**2)
        logs = (np.stack([-factors / 2, factors * rho, np.ones(len(rho))], axis=1)[:, None] @ terms)[:, 0]
        logs -= logs.max(axis=1, keepdims=True)
        weights = np.exp(logs, out=logs)
        means = (terms[:, :2] @ weights[:, :, None])[:, :, 0].T * ((1 + gammas) / weights.sum(axis=1))
        last, rho = rho, np.asarray(_cubic_root(means[0], means[1]), float)
        if np.abs(rho - last).max() < 100 * _TOL:
            break
    return np.asarray(rho * known)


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
