"""The laws of a Scatter."""

import numpy as np
from hypothesis import strategies as st

from edgewright.api import fit
from edgewright.core.evidence import Evidence
from edgewright.core.model import Model
from edgewright.core.recipe import Recipe
from edgewright.core.scatter import Scatter
from edgewright.core.weighting import Trust
from edgewright.models import Precision
from edgewright.numerics.arrays import Floats
from edgewright.testing.law import law, require, require_close, require_converged
from edgewright.testing.tables import MODELS, Table, evidence_of, shuffle, tables
from edgewright.weightings import Cellwise, Uniform

_TABLES = tables(outliers=4, gaps=5)


def _resolved(scatter: Scatter, table: Table) -> Scatter:
    return fit(table.values, Recipe(Precision(), scatter=scatter)).recipe.scatter or scatter


def _matrix(scatter: Scatter, evidence: Evidence, weights: Floats | None = None) -> Floats:
    return scatter.moments(evidence, Trust(np.ones(evidence.samples.n_samples) if weights is None else weights)).scatter


@law("scatter", examples=8, table=_TABLES)
def semidefinite(scatter: Scatter, table: Table) -> None:
    """The matrix is symmetric and semidefinite, with a positive diagonal."""
    matrix = _matrix(_resolved(scatter, table), evidence_of(table.values))
    require_close("The transposed entry", matrix.T, matrix)
    require(matrix.diagonal().min() > 0, f"Its diagonal is {matrix.diagonal()}.")
    require(np.linalg.eigvalsh(matrix)[0] > -1e-9 * matrix.max(), "It has a negative eigenvalue.")


@law("scatter", examples=8, table=_TABLES)
def order(scatter: Scatter, table: Table) -> None:
    """The matrix depends on neither the order of the rows nor that of the columns."""
    scatter, rows, columns = _resolved(scatter, table), shuffle(table.rows), shuffle(table.nodes)
    shuffled, matrix = (
        _matrix(scatter, evidence_of(each)) for each in (table.values[np.ix_(rows, columns)], table.values)
    )
    require_close("With both shuffled, the entry", shuffled, matrix[np.ix_(columns, columns)], 1e-4)


@law("scatter", examples=8, table=tables())
def heeds_the_weights(scatter: Scatter, table: Table) -> None:
    """Rows with no weight have next to no effect, so that it is robust beside a robust weighting."""
    scatter, weights = _resolved(scatter, table), 1.0 * (np.arange(table.rows) % 7 != 3)
    turned = table.values * np.where(weights[:, None] > 0, 1, 3 * (-1) ** np.arange(table.nodes))
    spoiled, clean = (_matrix(scatter, evidence_of(each), weights) for each in (turned, table.values))
    require_close("With such rows spoiled, the entry", spoiled, clean, 0.02)


@law("scatter", examples=1, nodes=st.just(12), rows=st.just(200), draws=st.just(15))
def information(scatter: Scatter, nodes: int, rows: int, draws: int) -> None:
    """Between independent Gaussian columns, a correlation's variance is 1 over the information, within a fifth."""
    scatter, squares = _resolved(scatter, Table(nodes, rows)), []
    for values in np.random.default_rng(0).standard_normal((draws, rows, nodes)):
        matrix, stated = (
            _matrix(scatter, evidence := evidence_of(values)),
            scatter.information(evidence, Trust(np.ones(rows))),
        )
        squares.append((matrix**2 / np.outer(matrix.diagonal(), matrix.diagonal()))[np.triu_indices(nodes, 1)] * stated)
    require(0.8 < np.mean(squares) < 1.2, f"It is {np.mean(squares):.2f} over the information.")


@law("scatter", examples=6, table=_TABLES, model=st.sampled_from(MODELS), robust=st.booleans())
def fits(scatter: Scatter, table: Table, model: Model, robust: bool) -> None:
    """A fit with any model converges, with equal weights or robust ones."""
    require_converged(fit(table.values, Recipe(model, Cellwise() if robust else Uniform(), scatter=scatter)), "The fit")
