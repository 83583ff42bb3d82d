"""Whether the rows depend on earlier ones, and in which order."""

import attrs
import numpy as np

from edgewright.extend import Flags, Floats, Indices, Samples
from edgewright.means.regression.scores import BOUND, Pool, spreads_of
from edgewright.means.regression.shared import Shared
from edgewright.means.regression.sorting import Keys, sort_keys
from edgewright.means.regression.timeline import Order, Timeline, timelines

#: The lags that are tested reach a week of days. The means of this many spans of time show slower changes.
_LAGS, _PARTS = 7, 8
#: A long table is tested on runs of rows that are spread over it.
_RUN, _MOST_RUNS = 256, 32
#: Fewer rows show nothing.
FEWEST_ROWS = 10
#: A likelier order stands unless its dependence is under this share of another's.
_NEARLY = 0.8
#: A sorted table's columns follow its key only nearly as `keys` has it. So it is tested as if it had at most this many
#: rows, which show a dependence from a correlation of about 0.03 in all columns.
_SORTED_ROWS = 500
#: Whitening takes this ridge on top of p/n. It is tried from this mean sum of squared correlations on.
_RIDGE, _CORRELATED = 0.01, 2.0
#: Scores with a smaller spread are rounding error, in single precision.
_NOTHING = 1e-4


@attrs.frozen(eq=False)
class Residuals:
    """What the covariates leave of a table's rows."""

    values: Floats
    gaps: Flags | None
    centre: Floats | float
    spreads: Floats
    trusted: Flags
    shared: Shared | None
    ignores_level: bool

    def scores(self, rows: Indices, keys: Keys | None) -> tuple[Floats, Floats | None]:
        """Bounded, with unit variance, and 0 for a missing value or a row that is not trusted.

        Taking out the mean of m cells leaves them a correlation of −1/(m − 1). The second answer is each cell's pull.
        """
        scores = ((self.values[rows] - self.centre) / self.spreads).astype(np.float32)
        seen = self.trusted[rows, None] & (True if self.gaps is None else ~self.gaps[rows])
        if self.ignores_level:
            scores *= self.spreads / self.spreads.mean()
            scores -= np.median(scores, axis=1, keepdims=True)
            scores /= spreads_of(np.where(seen, scores, np.nan), np.zeros(scores.shape[1], bool)).clip(min=_NOTHING)
        scores = scores.clip(-BOUND, BOUND, out=scores) * seen
        if keys is not None:
            known = np.column_stack([np.ones(len(rows)), keys.regressors[rows]]) * self.trusted[rows, None]
            scores = (scores - known @ np.linalg.lstsq(known, scores)[0]).astype(np.float32) * seen
            scores[:, keys.columns] = 0.0
        if self.shared is None or self.shared.n_levels == 1:
            scores -= seen * (scores.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)).astype(np.float32)
            return _unit(scores), None
        shared = self.shared.take(rows)
        counts = np.maximum(shared.members() @ seen.astype(float), 1)
        scores -= seen * (shared.members() @ scores / counts)[shared.codes]
        return _unit(scores), 1 / np.maximum(counts - 1, 1)[shared.codes]


def timeline_of(samples: Samples, residuals: Residuals, adjusted: list[str], known: bool) -> Timeline | None:
    """The order in which the rows depend on each other most. None if they do not, unless that is `known`."""
    options = [(each, _sampled(each.order(samples.origin))) for each in timelines(samples.origin, adjusted)]
    keys, found = None, [_dependence(residuals, order, None) for _, order in options]
    if any(excess > 1 for excess, _ in found) and (keys := sort_keys(samples)) is not None:
        found = [_dependence(residuals, order, keys) for _, order in options]
    if not known and all(excess <= 1 for excess, _ in found):
        return None
    strengths = [strength * (excess > 1) for excess, strength in found]
    return next(each for (each, _), own in zip(options, strengths, strict=True) if own >= _NEARLY * max(strengths))


def _sampled(order: Order) -> Order:
    if (n := len(order.rows)) <= _RUN * _MOST_RUNS:
        return order
    places = np.linspace(0, n - _RUN, _MOST_RUNS).astype(int)[:, None] + np.arange(_RUN)
    age = np.minimum(order.age[places], np.arange(_RUN))
    return Order(order.rows[places].ravel(), age.ravel(), order.times[places].ravel())


def _dependence(residuals: Residuals, order: Order, keys: Keys | None) -> tuple[float, float]:
    """The largest of some tests as a multiple of its bound by chance, and the sum of the squared scores at lag 1."""
    trusted = residuals.trusted[order.rows]
    if np.count_nonzero(trusted & (order.age > 0)) < FEWEST_ROWS:
        return 0.0, 0.0
    scores, pulls = residuals.scores(order.rows, keys)
    codes = None if residuals.shared is None else residuals.shared.codes[order.rows]
    excess, strength = _tests(scores, pool := Pool.of(scores), order, trusted, codes, pulls)
    if keys is not None:
        return excess * min(_SORTED_ROWS / len(scores), 1), strength
    if excess <= 1 and pool.squares > _CORRELATED * pool.size:
        # A common factor can hide how slowly the differences between the columns move, and the edges rest on those.
        (n, p), gram = scores.shape, scores.T @ scores
        scores = _unit(scores @ np.linalg.inv(gram / n + (_RIDGE + p / n) * np.eye(p, dtype=np.float32)))
        excess, strength = _tests(scores, Pool.of(scores), order, trusted, codes, pulls)
    return excess, strength


def _tests(
    scores: Floats, pool: Pool, order: Order, trusted: Flags, codes: Indices | None, pulls: Floats | None
) -> tuple[float, float]:
    """A product's variance is its own or that of independent rows, whichever is larger, as rare values need."""
    squares, (n, p), share = scores**2, scores.shape, trusted.mean()
    lagged = np.zeros((min(_LAGS, int(order.age.max())), p))
    for lag in range(1, len(lagged) + 1):
        paired = (order.age[lag:] >= lag) & trusted[lag:] & trusted[:-lag]
        later, late_squares = scores[lag:], squares[lag:]
        if order.age[-1] < n - 1:
            later, late_squares = later * paired[:, None], late_squares * paired[:, None]
        products = np.einsum("tj,tj->j", later, scores[:-lag])
        if codes is not None and pulls is not None:
            both = (paired & (codes[lag:] == codes[:-lag]))[:, None] & (scores[lag:] * scores[:-lag] != 0)
            pull = (both * pulls[lag:] / 2).astype(np.float32)
            products += (pull * (squares[lag:] + squares[:-lag])).sum(axis=0)
        variances = np.maximum(np.einsum("tj,tj->j", late_squares, squares[:-lag]), max(paired.sum(), 1) / share**2)
        lagged[lag - 1] = products / np.sqrt(variances)
        if lag == 1:
            across = scores[:-1].T @ later
            if codes is not None and pulls is not None:
                across += (pull * scores[1:]).T @ scores[1:] + scores[:-1].T @ (pull * scores[:-1])
            np.fill_diagonal(across, 0.0)
            source, target = divmod(int(np.abs(across).argmax()), p)
            variance = max(squares[:-1, source] @ late_squares[:, target], max(paired.sum(), 1) / share**2)
            crossing = float(across[source, target] ** 2 / variance) / pool.most(p)

    bounds = np.sort(order.times)[np.arange(1, _PARTS) * n // _PARTS]
    parts = (np.searchsorted(bounds, order.times, "right") == np.arange(_PARTS)[:, None]).astype(np.float32)
    slow = (parts @ scores) ** 2 / np.maximum(parts @ squares, np.maximum(parts @ trusted, 1)[:, None] / share)
    excesses = (
        pool.excess(lagged**2, tries=len(lagged)).max(),
        pool.excess(slow.sum(axis=0), copies=_PARTS - 1),
        max(lagged[0].sum(), 0) ** 2 / pool.most_total,
        crossing,
    )
    return float(max(excesses)), float(lagged[0] @ lagged[0])


def _unit(scores: Floats) -> Floats:
    """A column that nothing is left of stays 0."""
    sizes = np.sqrt(np.einsum("tj,tj->j", scores, scores) / len(scores))
    return np.asarray(scores / np.where(sizes > _NOTHING, sizes, np.inf).astype(np.float32))
