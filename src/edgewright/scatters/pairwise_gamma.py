"""The cell-wise γ estimator (Katayama, Fujisawa and Drton, 2018)."""

import attrs
import numpy as np

from edgewright.extend import (
    Evidence,
    Flags,
    Floats,
    Moments,
    Samples,
    Scatter,
    Trust,
    effective_sample_size,
    setting,
    side_by_side,
)

_TOL, _CORRELATION_TOL, _MAX_STEPS = 1e-7, 1e-5, 200
#: Scores and the logarithm of no weight, bounded so that their products stay finite.
_LARGEST_SCORE, _NO_WEIGHT = 1e3, -1e300
#: The least standard deviation, as a share of the one that the quartiles give.
_LEAST_WIDTH = 0.2
_CACHED_CELLS = 2**16
#: A cell this many standard deviations out has next to no weight at the usual γ, and is reported.
_FAR = 4.0


@attrs.frozen
class PairwiseGamma(Scatter):
    """Each variance and each correlation by its own γ-divergence fit, so that a bad cell spoils only its own pairs.

    ρ minimises −(1/γ) log Σ exp(−γq/2) + log(1 − ρ²)/(2(1 + γ)), with q = (a² + b² − 2ρab)/(1 − ρ²), over the rows
    that hold both cells. Negative eigenvalues of the resulting matrix are clipped to zero.
    """

    gamma: float = setting(0.3, above=True)

    fills_cells = False

    def moments(self, evidence: Evidence, trust: Trust) -> Moments:
        samples, discrete = evidence.samples, evidence.samples.profile.discrete
        weights = trust.weights[:, None] * (
            np.ones(samples.values.shape) if evidence.missing is None else ~evidence.missing
        )
        location, spread = self._columns(samples, weights)
        scores = np.clip((samples.values - location) / spread, -_LARGEST_SCORE, _LARGEST_SCORE)
        values, vectors = np.linalg.eigh(self._correlation_matrix(scores, weights, discrete))
        roots = spread[:, None] * vectors * np.sqrt(np.maximum(values, 0.0))
        # The γ fit is consistent by itself, so the weighting's factor only undoes what its weights take away.
        return Moments(
            location, trust.factor * (roots @ roots.T), cells=(np.abs(scores) > _FAR) & (weights > 0) & ~discrete
        )

    def information(self, evidence: Evidence, trust: Trust) -> Floats | float:
        """A γ fit to two Gaussian columns has the efficiency (1 + 2γ)³/(1 + γ)⁶ for a correlation near 0."""
        efficiency = (1 + 2 * self.gamma) ** 3 / (1 + self.gamma) ** 6
        return efficiency * effective_sample_size(trust.weights) * evidence.pair_shares(trust.weights)

    def _gammas(self, discrete: Flags) -> Floats:
        """The γ fit would collapse onto a discrete column's commonest value, so such columns get the plain one."""
        return np.where(discrete, 0.0, self.gamma)

    def _columns(self, samples: Samples, seen: Floats) -> tuple[Floats, Floats]:
        location, spread, gammas = (
            samples.profile.centre,
            samples.profile.spread,
            self._gammas(samples.profile.discrete),
        )
        for _ in range(_MAX_STEPS):
            weights = seen * np.exp(-gammas / 2 * ((samples.values - location) / spread) ** 2)
            centre = np.average(samples.values, axis=0, weights=weights)
            width = np.sqrt((1 + gammas) * np.average((samples.values - centre) ** 2, axis=0, weights=weights))
            # A spike of tied values can still draw the fit onto itself.
            width = np.maximum(width, _LEAST_WIDTH * samples.profile.spread)
            change, location, spread = (np.abs(centre - location) + np.abs(width - spread)) / width, centre, width
            if change.max() < _TOL:
                break
        return location, spread

    def _correlation_matrix(self, scores: Floats, seen: Floats, discrete: Flags) -> Floats:
        logs = np.log(seen, out=np.full(seen.shape, _NO_WEIGHT), where=seen > 0)
        scores, logs, p = scores.T.copy(), logs.T.copy(), len(discrete)
        # Pairs are taken in batches that stay in the cache.
        size = max(_CACHED_CELLS // scores.shape[1], 4)
        batches = [(i, slice(j, j + size)) for i in range(p - 1) for j in range(i + 1, p, size)]

        def fit(batch: tuple[int, slice]) -> Floats:
            i, js = batch
            gammas = self._gammas(discrete[i] | discrete[js])
            return _correlations(
                scores[i] ** 2 + scores[js] ** 2, scores[i] * scores[js], np.minimum(logs[i], logs[js]), gammas
            )

        correlation = np.eye(p)
        for (i, js), rho in zip(batches, side_by_side(fit, batches), strict=True):
            correlation[i, js] = correlation[js, i] = rho
        return correlation


def _correlations(squares: Floats, products: Floats, log_weights: Floats, gammas: Floats) -> Floats:
    """Majorise and minimise: weigh the rows at the current ρ, then solve a cubic for the next."""
    known, rho = np.asarray(log_weights.max(axis=1) > _NO_WEIGHT), np.zeros(len(log_weights))
    terms = np.stack([squares, products, log_weights * known[:, None]], axis=1)
    for _ in range(_MAX_STEPS):
        factors = gammas / (1 - rho**2)
        logs = (np.stack([-factors / 2, factors * rho, np.ones(len(rho))], axis=1)[:, None] @ terms)[:, 0]
        logs -= logs.max(axis=1, keepdims=True)
        weights = np.exp(logs, out=logs)
        means = (terms[:, :2] @ weights[:, :, None])[:, :, 0].T * ((1 + gammas) / weights.sum(axis=1))
        last, rho = rho, np.asarray(_cubic_root(means[0], means[1]), float)
        if np.abs(rho - last).max() < _CORRELATION_TOL:
            break
    return np.asarray(rho * known)


def _cubic_root(squares: Floats, products: Floats) -> Floats:
    """The ρ that minimises (A − 2ρB)/(1 − ρ²) + log(1 − ρ²). It has B's sign, and solves ρ³ − Bρ² + (A − 1)ρ = B."""
    size, rho = np.abs(products), np.ones(len(products))
    # The cubic is convex from its largest root up to 1, so Newton's method comes down to it without overshooting.
    for _ in range(_MAX_STEPS):
        step = (((rho - size) * rho + squares - 1) * rho - size) / ((3 * rho - 2 * size) * rho + squares - 1)
        rho -= step
        if np.abs(step).max() < _TOL:
            break
    return np.asarray(np.sign(products) * np.minimum(rho, 1 - _TOL / 100))
