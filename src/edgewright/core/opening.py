"""The mean and the moments that a fit starts from. Both are remembered, since a search starts many times."""

from typing import TypeVar, cast

import attrs
import numpy as np

from edgewright.core.guards import array_from, fault, object_from
from edgewright.core.mean import Mean
from edgewright.core.scatter import Scatter
from edgewright.core.weighting import Weighting
from edgewright.data.samples import Data, Samples
from edgewright.numerics.arrays import Flags, Floats
from edgewright.numerics.moments import Moments

Kind = TypeVar("Kind", bound=Data)
#: Which rows are central is clear only once the mean is taken out, so the two are found in turn.
_ROBUST_ROUNDS = 3


def adjusted(data: Kind, mean: Mean, robust: bool) -> tuple[Kind, Floats | None]:
    """The rows less a first fit of their mean, and its coefficients if it has any."""
    if not isinstance(data, Samples):
        return data, None
    if (key := repr((mean, robust))) not in data.memo:
        data.memo[key] = _first_fit(data, mean, robust)
    return data.memo[key] or (data, None)


def _first_fit(samples: Samples, mean: Mean, robust: bool) -> tuple[Samples, Floats] | None:
    def leaving(coefficients: Floats) -> tuple[Samples, Floats]:
        residuals = (samples.values - offsets(mean, samples, coefficients)) / spreads_of(samples)
        return samples.leaving(residuals), coefficients

    if (design := samples.origin.design) and (robust or samples.gaps is not None):
        return leaving(design.opening / design.units)
    if not len(
        coefficients := refitted(mean, samples, samples.values, samples.origin.weighted(np.ones(samples.n_samples)))
    ):
        return None
    rows = samples
    for _ in range(_ROBUST_ROUNDS * robust):
        weights = samples.origin.weighted(rows.screening.central_rows.astype(float))
        rows, coefficients = leaving(refitted(mean, samples, samples.values, weights))
    return (rows, coefficients) if robust else leaving(coefficients)


def spreads_of(samples: Samples) -> Floats | float:
    """What the rows less their offsets are divided by."""
    return cast(Floats, samples.origin.design.spreads[:, None]) if samples.origin.design else 1.0


def refitted(mean: Mean, samples: Samples, completed: Floats, weights: Floats, missing: Flags | None = None) -> Floats:
    design = samples.origin.design
    if type(mean).fit is Mean.fit and not design:
        regressors = mean.regressors(samples)
        array_from(
            mean,
            "regressors",
            regressors,
            (samples.n_samples, np.shape(regressors)[-1] if np.ndim(regressors) == 2 else 1),
        )
    found = design.fit(completed, weights, missing) if design else mean.fit(samples, completed, weights)
    return array_from(mean, "fit", found, (*np.shape(found)[:1], len(samples.nodes)))


def offsets(mean: Mean, samples: Samples, coefficients: Floats) -> Floats:
    return array_from(mean, "offsets", mean.offsets(samples, coefficients), samples.values.shape)


def opening_moments(data: Data, weighting: Weighting, scatter: Scatter | None) -> Moments:
    if not isinstance(data, Samples):
        return data.plain_moments
    if (key := repr((weighting, scatter))) not in data.memo:
        found = weighting.opening(data) if scatter is None else scatter.opening(data, weighting)
        moments = checked_moments(
            weighting if scatter is None or weighting.iterates(data) else scatter, "opening", found, data
        )
        equal = moments.weights is None
        data.memo[key] = (
            attrs.evolve(moments, weights=np.full(data.n_samples, 1 / data.n_samples)) if equal else moments
        )
    return cast(Moments, data.memo[key])


def checked_moments(part: object, method: str, found: Moments, samples: Samples) -> Moments:
    p = len(samples.nodes)
    array_from(part, method, object_from(part, method, found, Moments).location, (p,))
    if array_from(part, method, found.scatter, (p, p)).diagonal().min() < 0:
        raise fault(part, method, "returned a negative variance")
    return found
