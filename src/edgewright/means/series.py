"""Rows that depend on earlier ones. docs/series.md has the method."""

from typing import Any

import attrs
import numpy as np

from edgewright.extend import Mean, Preview, Samples, SettingError
from edgewright.means.covariates import Covariates
from edgewright.means.intercept import Intercept
from edgewright.means.regression.preparing import prepare


@attrs.frozen
class Series(Covariates):
    """x_t = B·d_t + Σ_k A_k·x_{t−k} + e_t, where d_t holds the covariates and any trend, seasons and steps.

    The graph is that of the innovations e_t, and the sparse A_k give the lagged edges.
    """

    #: Whether the rows are known to be a series. Otherwise they are tested first.
    known: bool = False

    def prepare(self, preview: Preview) -> Samples:
        return prepare(preview, self.names, self.also, series=self.known or None)

    def without_rows(self) -> Mean | None:
        return self if self.known else super().without_rows()


def adjusting(mean: Mean | None, covariates: Any, series: Any) -> Mean:
    """A method's mean, with the settings `covariates` and `series`. None leaves either as the method has it."""
    if not isinstance(series, bool | np.bool_ | None):
        raise SettingError(f"series must be True or False, or be left out to find out, not {series!r}.")
    own = mean if isinstance(mean, Covariates) else Covariates((), mean or Intercept())
    own = own if covariates is None else attrs.evolve(own, names=covariates)
    if series is not None:
        own = Series(own.names, own.also, known=True) if series else Covariates(own.names, own.also)
    return own.also if own == Covariates((), own.also) else own
