"""The regressors that all columns share, for the fitted rows or any others."""

import math
from typing import Any

import attrs
import numpy as np

from edgewright.extend import Floats, Mean, Samples
from edgewright.means.regression.coding import Covariate
from edgewright.means.regression.shared import Shared
from edgewright.means.regression.timeline import Order


@attrs.frozen(eq=False)
class Terms:
    #: The category whose levels take no columns, and the other covariates.
    absorbed: Covariate | None = None
    covariates: list[Covariate] = attrs.Factory(list)
    #: How many earlier values of those are regressors too.
    carried: int = 0
    #: The trend's degree, and the time that the fitted rows span.
    degree: int = 0
    span: float = 1.0
    #: The period of each sine wave, and the time of each step in level.
    periods: tuple[float, ...] = ()
    steps: tuple[float, ...] = ()
    #: A period in which each step has a level of its own, or 0.
    pattern: int = 0

    @classmethod
    def from_plain(cls, absorbed: Any, covariates: Any, **others: Any) -> "Terms":
        return cls(absorbed and Covariate(**absorbed), [Covariate(**each) for each in covariates], **others)

    def of_labels(self, samples: Samples, also: Mean) -> Shared:
        """The covariates alone, in the table's order. A missing number counts as the mean."""
        labels, n = samples.origin.labels, samples.n_samples
        dense = np.hstack([*(each.columns(labels, n) for each in self.covariates), also.regressors(samples)])
        if self.absorbed is None:
            return Shared(np.zeros(n, int), 1, np.nan_to_num(dense))
        return Shared(self.absorbed.codes(labels, n), len(self.absorbed.centre), np.nan_to_num(dense))

    def in_time(self, covariates: Shared, order: Order) -> Shared:
        """All the regressors, from those of `of_labels` in the order of time."""
        columns = [
            covariates.dense,
            *(order.earlier(covariates.dense, lag) for lag in range(1, self.carried + 1)),
            self.trend(order.times, self.degree),
            *(waves(order.times, period) for period in self.periods),
            order.times[:, None] >= np.array(self.steps),
            phases(order.times, self.pattern),
        ]
        return attrs.evolve(covariates, dense=np.hstack(columns))

    def trend(self, times: Floats, degree: int) -> Floats:
        """Legendre polynomials. Beyond the fitted times a line goes on, and a curve, which would soar, stays level."""
        places = 2 * times / self.span - 1
        return np.polynomial.legendre.legvander(places.clip(-1, 1) if degree > 1 else places, degree)[:, 1:]


def waves(times: Floats, period: float) -> Floats:
    angles = 2 * math.pi / period * times
    return np.column_stack([np.cos(angles), np.sin(angles)])


def phases(times: Floats, period: int) -> Floats:
    return np.asarray(1.0 * (np.rint(times)[:, None] % max(period, 1) == np.arange(1, period)))
