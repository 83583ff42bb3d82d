"""The laws of a Weighting."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from edgewright.api import fit
from edgewright.core.evidence import Evidence
from edgewright.core.model import Model
from edgewright.core.recipe import Recipe
from edgewright.core.weighting import Weighting
from edgewright.models import Laplacian, Precision
from edgewright.numerics.arrays import Floats
from edgewright.scatters import EM
from edgewright.settings import gives_units
from edgewright.testing.law import law, require, require_close, require_converged
from edgewright.testing.tables import MODELS, Table, context_of, evidence_of, shuffle, tables

_TABLES = tables(outliers=4, gaps=5)


def _evidence(weighting: Weighting, values: Floats) -> tuple[Weighting, Evidence]:
    """The weighting with its settings filled in, and the rows under their plain estimate."""
    return weighting.resolve(context_of(values, Precision(), weighting)), evidence_of(values)


def _answers(weighting: Weighting, values: Floats) -> tuple[Floats, Any, Floats]:
    """The weights, the flagged cells and the opening scatter."""
    weighting, evidence = _evidence(weighting, values)
    weights, cells = np.asarray(weighting.weigh(evidence).weights, float), weighting.find_cells(evidence)
    flags = np.zeros(values.shape) if cells is None else cells
    return weights / weights.sum(), flags, (weighting.scatter or EM()).opening(evidence.samples, weighting).scatter


@law("weighting", table=_TABLES)
def valid_weights(weighting: Weighting, table: Table) -> None:
    """Each row gets a finite weight that is not negative, and the weights are equal unless `robust` is set."""
    weighting, evidence = _evidence(weighting, table.values)
    trust = weighting.weigh(evidence)
    weights = np.asarray(trust.weights, float)
    require(weights.shape == (table.rows,), f"The weights have the shape {weights.shape}.")
    require(weights.min() >= 0 and 0 < weights.sum() < np.inf, f"They run from {weights.min()} to {weights.max()}.")
    require(0 < trust.factor < np.inf, f"The factor is {trust.factor}.")
    require(weighting.robust or np.ptp(weights) == 0, "The weights differ, and robust is False.")


@law("weighting", table=_TABLES)
def no_side_effects(weighting: Weighting, table: Table) -> None:
    """Weighing changes none of the evidence, and gives the same answer each time."""
    weighting, evidence = _evidence(weighting, table.values)
    before = {name: getattr(evidence, name).copy() for name in ("residuals", "distances", "dof", "matrix")}
    first = np.array(weighting.weigh(evidence).weights)
    for name, value in before.items():
        require_close(f"evidence.{name} after weighing", getattr(evidence, name), value, 0.0)
    require_close("The weight at a second call", weighting.weigh(evidence).weights, first)


@law("weighting", table=_TABLES)
def row_order(weighting: Weighting, table: Table) -> None:
    """The answers do not depend on the order of the rows."""
    order, (weights, cells, scatter) = shuffle(table.rows), _answers(weighting, table.values)
    shuffled = _answers(weighting, table.values[order])
    require_close("With the rows shuffled, the weight", shuffled[0], weights[order], 1e-6)
    require_close("With the rows shuffled, the cell's flag", shuffled[1], cells[order])
    require_close("With the rows shuffled, the opening scatter", shuffled[2], scatter, 1e-4)


@law("weighting", table=_TABLES)
def column_order(weighting: Weighting, table: Table) -> None:
    """The answers do not depend on the order of the columns."""
    order, (weights, cells, scatter) = shuffle(table.nodes), _answers(weighting, table.values)
    shuffled = _answers(weighting, table.values[:, order])
    require_close("With the columns shuffled, the weight", shuffled[0], weights, 1e-6)
    require_close("With the columns shuffled, the cell's flag", shuffled[1], cells[:, order])
    require_close("With the columns shuffled, the opening scatter", shuffled[2], scatter[np.ix_(order, order)], 1e-4)


@law("weighting", examples=12, table=_TABLES, model=st.sampled_from(MODELS))
def fits(weighting: Weighting, table: Table, model: Model) -> None:
    """A fit with any model converges."""
    require_converged(fit(table.values, Recipe(model, weighting)), "The fit")


@law("weighting", examples=6, applies=lambda weighting: not gives_units(weighting), table=tables(outliers=4))
def units(weighting: Weighting, table: Table) -> None:
    """The weights do not depend on the data's unit, unless a setting with `units=True` is given."""
    plain, scaled = (fit(table.values * factor, Recipe(Laplacian(), weighting)) for factor in (1, 64))
    require_close("With the data times 64, the weight", scaled.sample_weights, plain.sample_weights, 1e-3)
