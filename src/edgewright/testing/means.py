"""The laws of a Mean."""

import attrs
import numpy as np
from hypothesis import strategies as st

from edgewright.api import fit
from edgewright.core.mean import Mean
from edgewright.core.model import Model
from edgewright.core.recipe import Recipe
from edgewright.data.samples import Samples, resample
from edgewright.models import Precision
from edgewright.numerics.arrays import Floats
from edgewright.testing.law import law, require_close, require_converged
from edgewright.testing.tables import MODELS, Table, samples_of, shuffle, tables
from edgewright.weightings import StudentT


def _resolved(mean: Mean, table: Table) -> Mean:
    return fit(table.values, Recipe(Precision(), mean=mean)).recipe.mean or mean


def _offsets(mean: Mean, samples: Samples, weights: Floats) -> Floats:
    """About their own mean, since the intercept takes up any constant."""
    offsets = mean.offsets(samples, mean.fit(samples, samples.values, weights))
    return np.asarray(offsets - np.average(offsets, axis=0, weights=weights))


@law("mean", examples=6, table=tables(outliers=4, gaps=5), model=st.sampled_from(MODELS))
def fits(mean: Mean, table: Table, model: Model) -> None:
    """A robust fit with any model converges."""
    require_converged(fit(table.values, Recipe(model, StudentT(), mean=mean)), "The fit")


@law("mean", examples=6, table=tables())
def follows_its_rows(mean: Mean, table: Table) -> None:
    """Rows that are drawn in another order keep their offsets, as the bootstrap needs. See `samples.origin`."""
    mean, samples, order = _resolved(mean, table), samples_of(table.values), np.array(shuffle(table.rows))
    (drawn,), weights = resample([samples], [order])[0], np.ones(table.rows)
    require_close(
        "In the drawn rows, the offset", _offsets(mean, drawn, weights), _offsets(mean, samples, weights)[order], 1e-6
    )


@law("mean", examples=6, table=tables())
def heeds_the_weights(mean: Mean, table: Table) -> None:
    """A row with no weight has no effect on the coefficients."""
    mean, samples, weights = _resolved(mean, table), samples_of(table.values), 1.0 * (np.arange(table.rows) % 7 != 3)
    spoiled = samples.values + 100 * (1 - weights[:, None])
    require_close(
        "With such rows spoiled, the coefficient",
        mean.fit(samples, spoiled, weights),
        mean.fit(samples, samples.values, weights),
        1e-6,
    )


@law("mean", examples=6, table=tables())
def units(mean: Mean, table: Table) -> None:
    """A column's offsets change with its unit, and not with its zero."""
    mean, samples, weights = _resolved(mean, table), samples_of(table.values), np.ones(table.rows)
    factors = 2.0 ** np.arange(table.nodes)
    other = attrs.evolve(samples, values=samples.values * factors + 50)
    require_close(
        "In new units, the offset", _offsets(mean, other, weights) / factors, _offsets(mean, samples, weights), 1e-6
    )
