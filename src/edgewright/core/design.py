"""For a mean that must study a table before the loop: to code its categories, say, or to find its lags."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from edgewright.core.evidence import Evidence
from edgewright.core.mean import Mean
from edgewright.core.model import Model
from edgewright.core.transform import Scale
from edgewright.data.samples import Samples
from edgewright.numerics.arrays import Flags, Floats, Indices
from edgewright.numerics.moments import Moments


@attrs.frozen(eq=False)
class Preview:
    """One group's rows, before any mean is taken out."""

    given: Samples
    #: The transform's scale for them, and the rows on it.
    scale: Scale
    scaled: Samples
    model: Model
    #: Whether the weighting is.
    robust: bool
    #: What the user should be warned of.
    notes: list[str]


@attrs.frozen(eq=False)
class Findings:
    """What a fit keeps of its mean. It is in the data's units, on any curves."""

    #: What was adjusted for, to follow those words in the summary.
    words: str
    #: The mean of the rows.
    location: Floats
    #: A row for each lagged edge: the places of its source and its target, its lag, its weight and its probability.
    #: None unless the rows are a series.
    lagged: Floats | None
    #: What `forecast` needs: numbers, strings and arrays, in lists and dictionaries.
    state: Mapping[str, Any]


@attrs.frozen(eq=False)
class Forecast:
    """What is expected of the rows of any table."""

    means: Floats
    #: The cells whose mean is too unsure for them to say anything about the rest of their row.
    unsure: Flags
    #: How many times wider than the fitted covariance each row spreads about its mean.
    spreads: Floats


# With slots, a subclass that has none would lose its own fields on the way to a worker.
@attrs.frozen(eq=False, kw_only=True, slots=False)
class Design(ABC):
    """The regressors of one group. They stay with the rows, in `samples.origin`, when those are resampled."""

    #: Those of the transform's curves that it was made on.
    curves: dict[int, tuple[Floats, Floats]]
    #: What the columns have since been divided by.
    units: Floats
    #: Robust coefficients to start from, in the data's units.
    opening: Floats
    #: Each row less its offsets is divided by this, so that all spread alike however much their own mean took.
    spreads: Floats
    #: The rows that are outliers, though their residuals no longer show it.
    rejected: Flags
    #: The columns whose residuals are discrete, though their values are not.
    discrete: Flags

    @abstractmethod
    def fit(self, completed: Floats, weights: Floats, missing: Flags | None = None) -> Floats:
        """The coefficients, with a column for each node. The `missing` cells hold their conditional means."""

    @abstractmethod
    def offsets(self, coefficients: Floats) -> Floats: ...

    @abstractmethod
    def information(self, evidence: Evidence, weights: Floats) -> Floats | float:
        """The share of each pair's information that the coefficients, and any dependence among the rows, leave."""

    @abstractmethod
    def findings(self, moments: Moments, fdr: float | None) -> Findings | None: ...

    def take(self, rows: Indices, columns: Indices) -> Self:
        """For some rows and columns. A subclass adds its own arrays."""
        curves = {new: self.curves[old] for new, old in enumerate(columns.tolist()) if old in self.curves}
        return attrs.evolve(
            self,
            curves=curves,
            units=self.units[columns],
            opening=self.opening[:, columns],
            spreads=self.spreads[rows],
            rejected=self.rejected[rows],
            discrete=self.discrete[columns],
        )


class DesignedMean(Mean):
    """A mean that leaves the fitting to a Design of its own for each group."""

    @abstractmethod
    def prepare(self, preview: Preview) -> Samples:
        """The given rows that are of use, with a design in their origin. With none, the mean is a constant.

        It may mark further cells as missing. If it leaves out columns, it is asked again without them in any group.
        """

    @abstractmethod
    def forecast(self, findings: Findings, samples: Samples, surprises: Floats | None) -> Forecast:
        """For rows in the data's units. `surprises` says how far from its mean each missing cell probably lies."""

    def regressors(self, samples: Samples) -> Floats:
        return np.empty((samples.n_samples, 0))

    def offsets(self, samples: Samples, coefficients: Floats) -> Floats:
        design: Design | None = samples.origin.design
        return design.offsets(coefficients) if design else super().offsets(samples, coefficients)
