"""The laws of a Transform."""

import numpy as np
from hypothesis import strategies as st

from edgewright.core.transform import Scale, Transform
from edgewright.models import Precision
from edgewright.numerics.arrays import Floats
from edgewright.testing.law import law, require, require_close
from edgewright.testing.tables import Table, samples_of, shuffle, tables


def _scaled(transform: Transform, values: Floats) -> tuple[Scale, Floats]:
    scale = transform.scale(samples_of(values), Precision())
    return scale, scale.forward(values)


@law("transform", table=tables(outliers=4, gaps=5), skewed=st.booleans())
def invertible(transform: Transform, table: Table, skewed: bool) -> None:
    """Each column's map rises and can be undone, and leaves gaps as gaps."""
    values = np.exp(table.values) if skewed else table.values
    scale, scaled = _scaled(transform, values)
    require(np.array_equal(np.isfinite(scaled), np.isfinite(values)), "It changes which cells are finite.")
    require(not (np.diff(np.take_along_axis(scaled, values.argsort(axis=0), 0), axis=0) < 0).any(), "A map falls.")
    require_close("The restored cell", np.nan_to_num(scale.backward(scaled)), np.nan_to_num(values))


@law("transform", table=tables(outliers=4))
def row_order(transform: Transform, table: Table) -> None:
    """The maps do not depend on the order of the rows."""
    order, values = shuffle(table.rows), table.values
    require_close(
        "With the rows shuffled, the cell", _scaled(transform, values[order])[1], _scaled(transform, values)[1][order]
    )
