"""Numbers and categories that shift the columns, and are not nodes."""

from collections.abc import Hashable, Iterable
from typing import Any

import attrs

from edgewright.extend import DesignedMean, Findings, Floats, Forecast, Mean, Preview, Samples, SettingError
from edgewright.means.intercept import Intercept
from edgewright.means.regression.forecasting import forecast
from edgewright.means.regression.preparing import prepare


def _names(given: Any) -> tuple[Hashable, ...] | None:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return None if given is None else tuple(dict.fromkeys(given)) if several else (given,)


@attrs.frozen
class Covariates(DesignedMean):
    """Each column's own regression on some of the rows' labels: a slope for a number, and a mean for each category."""

    #: By default, the columns of text, categories or identifiers whose values repeat.
    names: tuple[Hashable, ...] | None = attrs.field(default=None, converter=_names)
    #: Another mean, whose regressors are fitted beside them.
    also: Mean = attrs.field(default=Intercept())

    @also.validator
    def _check(self, _: object, also: Mean) -> None:
        if isinstance(also, DesignedMean) or type(also).fit is not Mean.fit or not self._is_complete(also):
            raise SettingError(
                f"Covariates and series go only with a mean that is a list of regressors, all of whose settings are "
                f"given. {also!r} is not."
            )

    @staticmethod
    def _is_complete(mean: Mean) -> bool:
        return not attrs.has(type(mean)) or None not in attrs.astuple(mean, recurse=False)  # type: ignore[arg-type]

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return (*(self.names or ()), *self.also.columns)

    def prepare(self, preview: Preview) -> Samples:
        return prepare(preview, self.names, self.also, series=False)

    def forecast(self, findings: Findings, samples: Samples, surprises: Floats | None) -> Forecast:
        return forecast(findings.state, samples, surprises, self.also, self.names or ())

    def without_rows(self) -> Mean | None:
        return self if self.columns or self.also != Intercept() else None
