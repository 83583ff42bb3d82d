"""What a fit keeps of a mean that differs from row to row, and how it applies that to a table."""

from collections.abc import Callable

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright.core.design import DesignedMean, Findings
from edgewright.core.mean import Mean
from edgewright.core.opening import offsets
from edgewright.data.samples import Samples
from edgewright.data.table import Table
from edgewright.estimates.matching import marks_of
from edgewright.estimates.prediction import Prediction
from edgewright.numerics.arrays import Flags, Floats


def unused_and_marked(table: Table, given: Samples, fitted: Samples) -> tuple[Flags, NDArray[np.int16]]:
    """For each row of the input: whether the fit had no use for it, and the mark by which it is known again."""
    count = given.n_samples if table.empty_rows is None else len(table.empty_rows)
    marks = np.full(count, -1, np.int16)
    marks[given.origin.positions] = marks_of(given.with_gaps(0))
    return ~np.isin(np.arange(count), fitted.origin.positions), marks


def under_row_means(
    under: Callable[..., Prediction],
    mean: Mean,
    found: Findings | Floats,
    rows: Samples,
    location: Floats,
    units: Floats | float,
) -> Prediction:
    """`under` takes the rows' means on the fitted scale. `found` is a design's findings, or else the coefficients."""
    if not isinstance(found, Findings):
        return under(location + offsets(mean, rows, found))
    if not isinstance(mean, DesignedMean):
        raise TypeError(f"{mean!r} has no use for the findings of a design.")
    rows, surprises = attrs.evolve(rows, values=rows.values * units), None
    # Once the rest of its row has filled a gap, it says more of the rows that follow.
    for _ in range(1 + bool(rows.gaps is not None and rows.gaps.any())):
        forecast = mean.forecast(found, rows, surprises)
        prediction = under(forecast.means / units, forecast.unsure, forecast.spreads)
        surprises = prediction.residuals * units
    return prediction
