"""What a series depends on: its own past, the clock, and the other columns' past. Each is found in turn."""

import math

import attrs
import numpy as np

from edgewright.extend import Flags, Floats, kernels
from edgewright.means.regression.cycles import with_another, with_seasons
from edgewright.means.regression.filters import chosen_filters, filtered, first_filters, longest_lag
from edgewright.means.regression.links import MOST_LAGS, Links, find_links
from edgewright.means.regression.past import Dynamics
from edgewright.means.regression.scores import BOUND, FAR, SAMPLED_ROWS, Pool, row_cutoff, row_sizes, spreads_of, thinly
from edgewright.means.regression.shared import Projection, Shared
from edgewright.means.regression.static import static_fit
from edgewright.means.regression.terms import Terms
from edgewright.means.regression.timeline import Order

#: The lags and the clock's terms can stand in for each other, so they are chosen in turn at most this often.
_ROUNDS = 3
#: Two lags whiten even a series whose changes persist.
_FIRST_LAGS = 2
#: With up to this many rows for each subject, a lag would use up more than it gains, and its slope would be far off
#: (Nickell, 1981). The standard errors alone then allow for the dependence.
_SHORT_PANEL = 4
#: A cell is of no use once its unknown past adds this share to its variance given the rest of its row.
_MOST_DOUBT = 0.5
#: Innovations under this share of a column's spread are rounding error, which is no measure of a spike.
_ROUNDING = 1e-9
#: A column keeps its doubtful cells if it would otherwise be left with under this share of them.
_LEAST_LEFT = 0.5
#: Links are searched for on at most this many rows. One that they do not show moves no correlation by 1/√n.
_LINK_ROWS = 5 * SAMPLED_ROWS
#: A slope that gaps dilute is scaled back by at most 1 over this.
_LEAST_HELD = 0.1
#: Fewer rounded values than this all stay the same by chance.
_FEWEST_FROZEN = 4


class Study:
    """All arrays are in the order of time. The values are the shared regressors' `static` part plus the `levels`.

    A cell is `doubtful` if its past is too unsure, and `known` if it is seen and neither that nor suspect. The `scores`
    are the known cells' standardised innovations, and 0 elsewhere.
    """

    def __init__(
        self,
        values: Floats,
        terms: Terms,
        covariates: Shared,
        order: Order,
        discrete: Flags,
        robust: bool,
        alike: bool,
    ) -> None:
        self.values, self.terms, self.order, self.covariates = values, terms, order, covariates
        self.discrete, self.robust, self.alike, self.links = discrete, robust, alike, Links.none()
        first = static_fit(values, covariates, discrete)
        self.shared, self.static, self.levels = covariates, first.coefficients, first.residuals
        self.longest = longest_lag(order) * (len(values) > _SHORT_PANEL * covariates.n_levels)
        self._least = _ROUNDING * first.spreads
        self.filters, self.seen = first_filters(self.levels, order, discrete) * bool(self.longest), ~np.isnan(values)
        # A row that only repeats the last, as a frozen logger's does, says nothing of how the series moves.
        changed = np.diff(values[:, ~discrete], axis=0, prepend=np.inf)
        self.moving = (np.abs(changed) > 0).any(axis=1) | (np.count_nonzero(changed == 0, axis=1) < _FEWEST_FROZEN)
        innovations = self.levels - filtered(self.levels, self.filters, order)
        self._follow(
            innovations[thinly(np.flatnonzero(order.age * self.moving))], np.zeros(values.shape), first.spreads
        )

        # Few lags come first, since many would pass a season or a step off as a long memory.
        self._extend(with_seasons(terms, self.scores, order, self.pool), _FIRST_LAGS)
        self._extend(self._with_the_clock(first=True))
        for _ in range(_ROUNDS):
            if (terms := self._with_the_clock()) is self.terms:
                break
            self._extend(terms)
        if self.longest and not alike:
            self._link()

    def _follow(self, innovations: Floats, base: Floats, wide: Floats) -> None:
        """Pass along the rows, with the cut-offs that some innovations suggest, and see which cells are of use."""
        self.spreads = np.maximum(spreads_of(innovations, self.discrete), self._least)
        tested = ~self.discrete & self.robust
        sizes = row_sizes(innovations[:, tested] / self.spreads[tested])
        self.dynamics = Dynamics(
            self.filters, self.links.ends, self.links.slopes, np.array([self.spreads, wide]) ** 2,
            np.where(tested, FAR, np.inf), row_cutoff(sizes, int(tested.sum())),
        )  # fmt: skip
        self.followed = followed = self.dynamics.follow(self.levels, base, self.order)
        self.scores, sound = (self.levels - followed.means) / self.spreads, self.seen & ~followed.suspect
        clear = thinly(sound) & (thinly(followed.doubt) < _MOST_DOUBT)
        self.tolerance = _tolerance(np.where(clear, thinly(self.scores), 0.0), thinly(followed.doubt), len(sound))
        self.doubtful = followed.doubt > self.tolerance
        scarce = np.count_nonzero(sound & ~self.doubtful, axis=0) < _LEAST_LEFT * np.count_nonzero(self.seen, axis=0)
        self.tolerance[scarce], self.doubtful[:, scarce] = np.inf, self.order.age[:, None] == 0
        self.known = sound & ~self.doubtful & self.moving[:, None]
        self.scores[~self.known] = 0.0
        self.pool = Pool.of(self.scores)
        # Rows of a turbulent time count for less, which leaves all about the same variance.
        sizes = np.vecdot(self.scores, self.scores) / np.maximum(counts := np.count_nonzero(self.known, axis=1), 1)
        usual = np.median(sizes[counts > 0] if counts.any() else 1) * (1 + BOUND * math.sqrt(2 / self.pool.effective))
        self.weights = (counts > 0) / np.maximum(sizes / (usual or 1.0), 1.0) ** self.robust

    def _extend(self, terms: Terms, lags: int | None = None) -> None:
        """Refit with these regressors, and choose the filters again."""
        cleaned = self.followed.past + self.shared.times(self.static)
        self.terms, self.shared = terms, terms.in_time(self.covariates, self.order)
        projection = Projection(self.shared, self.weights)
        # A covariate's earlier values belong with the lags, and so they are no part of the static mean.
        now = attrs.evolve(terms, carried=0).in_time(self.covariates, self.order)
        static = (Projection(now, self.weights) if terms.carried else projection).coefficients(cleaned)
        if self.order.changes(now.codes).any():
            # Levels that are scattered over a series show far better in its innovations (Cochrane and Orcutt, 1949).
            levels = Projection(attrs.evolve(now, dense=now.dense[:, :0]), self.weights)
            for _ in range(_ROUNDS):
                past = cleaned - now.times(static)
                change = levels.coefficients(past - filtered(past, self.filters, self.order))
                static[: now.n_levels] += change - change[now.codes].mean(axis=0)
        self.static = np.insert(static, [self.covariates.size] * (self.shared.size - now.size), 0.0, axis=0)
        self.levels, past = self.values - (fitted := now.times(static)), cleaned - fitted
        self.filters = self._chosen(past, projection, min(self.longest, lags or self.longest))
        self._refit(past, projection)

    def _chosen(self, past: Floats, projection: Projection, most: int) -> Floats:
        responses, weights = past, self.weights[:, None] * self.known
        if self.terms.carried:
            own = filtered(past, self.filters, self.order)
            responses = projection.leftover(past - own) + own
        filters = chosen_filters(
            past, responses, self.spreads, weights, self.order, most, self.pool.effective, self.alike
        )
        if len(past) <= SAMPLED_ROWS or not most:
            return filters
        # They came from a sample of the rows, and near a random walk any error in their sum shows as a trend.
        own = projection.leftover(filtered(past, filters, self.order))
        sums = [np.einsum("tj,tj,tj->j", weights, own, each) for each in (past, own)]
        products, squares = np.sum(sums, axis=1, keepdims=True) if self.alike else sums
        return np.asarray(filters * products / np.maximum(squares, np.finfo(float).tiny))

    def _refit(self, past: Floats, projection: Projection) -> None:
        innovations = self.levels - filtered(past, self.filters, self.order)
        if len(links := self.links.ends):
            innovations -= kernels.series.summed(
                self.link_regressors(past), links[:, 1].copy(), self.links.slopes, len(past.T)
            )
        base = self.shared.times(projection.coefficients(np.where(self.known, innovations, 0.0)))
        wide = np.sqrt(np.einsum("t,tj,tj->j", self.weights, past, past) / self.weights.sum())
        rows = thinly(np.flatnonzero(self.weights))
        self._follow(np.where(self.doubtful[rows], np.nan, innovations[rows] - base[rows]), base, wide)

    def _with_the_clock(self, first: bool = False) -> Terms:
        terms, levels = self.terms, self.followed.past
        levels = levels / np.maximum(np.sqrt(self.dynamics.variances[1]), self.spreads)
        while True:
            projection = Projection(terms.in_time(self.covariates, self.order), self.weights)
            more = with_another(
                terms, self.scores, projection.leftover(levels), self.order, projection, self.pool, first
            )
            if more is terms:
                return terms
            terms = more

    def _link(self) -> None:
        past, lags = self.followed.past, min(MOST_LAGS, self.longest)
        weights, stride = self.weights * (self.order.age >= lags), slice(None, None, len(past) // _LINK_ROWS + 1)
        if np.count_nonzero(weights) <= self.shared.size:
            return
        projection = Projection(self.shared, weights)
        scaled, roots = past / self.spreads, np.sqrt(weights[stride, None])
        # A filter within the tested lags would only repeat them.
        longer = self.filters * self.filters[lags:].any(axis=0)
        blocks = (
            self.order.earlier(scaled, k + 1) if k < lags else filtered(scaled, longer, self.order)
            for k in range(lags + 1)
        )
        regressors = np.hstack([roots * projection.leftover(each)[stride] for each in blocks])
        share = 1 - self.shared.n_levels / np.count_nonzero(weights)
        dof = share * np.count_nonzero(self.known[stride] & (roots > 0), axis=0) - projection.rank
        # A cell of no use has a score of 0, which dilutes a slope and leaves its test as it is.
        held = np.maximum(weights @ self.known / weights.sum(), _LEAST_HELD)
        reversions = len(past) / self.shared.n_levels * (1 - self.filters.sum(axis=0))
        links, changes = find_links(
            regressors, roots * projection.leftover(self.scores)[stride] / held, dof / held, reversions
        )
        if len(links.slopes):
            sources, targets, _ = links.ends.T
            self.links = attrs.evolve(links, slopes=links.slopes * self.spreads[targets] / self.spreads[sources])
            self.filters = np.pad(self.filters + longer * changes[-1], ((0, max(lags - len(longer), 0)), (0, 0)))
            self.filters[:lags] += changes[:-1]
            self._refit(past, projection)

    def link_regressors(self, past: Floats) -> Floats:
        sources, _, lags = self.links.ends.T
        regressors = np.empty((len(past), len(lags)))
        for lag in np.unique(lags):
            regressors[:, lags == lag] = self.order.earlier(past[:, sources[lags == lag]], lag)
        return regressors


def _tolerance(scores: Floats, doubt: Floats, n_rows: int) -> Floats:
    """The doubt that each column's cells may have.

    It acts as noise in one column, which pulls every partial correlation towards those of a denser graph. So on average
    it must also stay under their standard error, 1/√n. A column's best neighbour shows how little of it is its own.
    """
    sample = scores.astype(np.float32)
    sample /= np.maximum(np.linalg.norm(sample, axis=0), np.finfo(np.float32).tiny)
    squares = (sample.T @ sample) ** 2
    np.fill_diagonal(squares, 0.0)
    own, error = np.maximum(1 - squares.max(axis=1), np.finfo(np.float32).eps), n_rows**-0.5
    mean = np.where(doubt <= _MOST_DOUBT * own, doubt, 0.0).mean(axis=0)
    return np.asarray(own * np.where(mean > error * own, min(error, _MOST_DOUBT), _MOST_DOUBT), float)
