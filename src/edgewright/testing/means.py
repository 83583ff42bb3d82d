"""The laws of a Mean."""

from typing import Any, cast

import attrs
import numpy as np
from hypothesis import strategies as st

from edgewright.api import fit
from edgewright.core.design import DesignedMean
from edgewright.core.mean import Mean
from edgewright.core.model import Model
from edgewright.core.opening import refitted
from edgewright.core.recipe import Recipe
from edgewright.data.samples import Samples, resample
from edgewright.data.table import samples_table
from edgewright.fitting.planning import plan
from edgewright.fitting.preparing import prepare
from edgewright.models import Precision
from edgewright.numerics.arrays import Floats
from edgewright.study.series import autoregression
from edgewright.study.world import labelled
from edgewright.testing.law import law, require_close, require_converged
from edgewright.testing.tables import MODELS, Table, samples_of, shuffle, tables
from edgewright.transforms import AsGiven
from edgewright.weightings import StudentT


def _posed(mean: Mean, table: Table) -> tuple[Mean, Samples]:
    """The mean with its settings chosen, and the rows as it gets them."""
    if not isinstance(mean, DesignedMean):
        return fit(table.values, Recipe(Precision(), mean=mean)).recipe.mean or mean, samples_of(table.values)
    planned = plan(Recipe(Precision(), mean=mean, transform=AsGiven()), {}, has_rows=True)
    return mean, cast(Samples, prepare({None: samples_table(_with_a_past(table))}, planned).groups[0])


def _with_a_past(table: Table) -> Any:
    """A design needs something to find: persistent rows, of two subjects."""
    return labelled(autoregression(table.values, 0.8), {"subject": 2 * np.arange(table.rows) // table.rows})


def _offsets(mean: Mean, samples: Samples, weights: Floats) -> Floats:
    """About their own mean, since the intercept takes up any constant."""
    offsets = mean.offsets(samples, refitted(mean, samples, samples.values, weights))
    return np.asarray(offsets - np.average(offsets, axis=0, weights=weights))


@law("mean", examples=6, table=tables(outliers=4, gaps=5), model=st.sampled_from(MODELS))
def fits(mean: Mean, table: Table, model: Model) -> None:
    """A robust fit with any model converges."""
    require_converged(fit(table.values, Recipe(model, StudentT(), mean=mean)), "The fit")


@law("mean", examples=6, table=tables())
def follows_its_rows(mean: Mean, table: Table) -> None:
    """Rows that are drawn in another order keep their offsets, as the bootstrap needs. See `samples.origin`."""
    mean, samples = _posed(mean, table)
    order, weights = np.array(shuffle(samples.n_samples)), np.ones(samples.n_samples)
    (drawn,) = resample([samples], [order])[0]
    require_close(
        "In the drawn rows, the offset", _offsets(mean, drawn, weights), _offsets(mean, samples, weights)[order], 1e-6
    )


@law("mean", examples=6, table=tables())
def heeds_the_weights(mean: Mean, table: Table) -> None:
    """A row with no weight has no effect on the coefficients."""
    mean, samples = _posed(mean, table)
    weights = 1.0 * (np.arange(samples.n_samples) % 7 != 3)
    spoiled = samples.values + 100 * (1 - weights[:, None])
    require_close(
        "With such rows spoiled, the coefficient",
        refitted(mean, samples, spoiled, weights),
        refitted(mean, samples, samples.values, weights),
        1e-6,
    )


@law("mean", examples=6, table=tables())
def units(mean: Mean, table: Table) -> None:
    """A column's offsets change with its unit, and not with its zero."""
    mean, samples = _posed(mean, table)
    weights, factors = np.ones(samples.n_samples), 2.0 ** np.arange(table.nodes)
    other = attrs.evolve(samples, values=samples.values * factors + 50)
    require_close(
        "In new units, the offset", _offsets(mean, other, weights) / factors, _offsets(mean, samples, weights), 1e-6
    )


@law("mean", examples=6, table=tables())
def predicts_what_it_fitted(mean: Mean, table: Table) -> None:
    """Under a plain fit, the fitted rows' squared distances average to the number of columns."""
    rows = _with_a_past(table)
    found = fit(rows, Recipe(Precision(), mean=mean))
    require_close("The mean distance", found.sample_weights @ found.distances(rows), table.nodes, 0.05)
