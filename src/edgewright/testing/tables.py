"""The data on which laws are tried."""

import attrs
import numpy as np
from hypothesis import strategies as st

from edgewright.core.context import Context
from edgewright.core.evidence import Evidence
from edgewright.core.model import Model
from edgewright.core.point import Point
from edgewright.core.weighting import Weighting
from edgewright.data.samples import Samples
from edgewright.models import GeneralizedLaplacian, Laplacian, Precision
from edgewright.numerics.arrays import Floats

MODELS = (Precision(), Laplacian(), GeneralizedLaplacian())


@attrs.frozen
class Table:
    """Rows from a chain of nodes. To study a failure, paste the Table that it shows and take its `values`."""

    nodes: int
    rows: int
    outliers: int = 0
    gaps: int = 0
    seed: int = 0

    @property
    def values(self) -> Floats:
        rng = np.random.default_rng(self.seed)
        values = rng.standard_normal((self.rows, self.nodes))
        for node in range(1, self.nodes):
            values[:, node] = 0.7 * (values[:, node - 1] + values[:, node])
        values[: self.outliers] += 6 * rng.standard_normal((self.outliers, self.nodes))
        values[rng.choice(self.rows, self.gaps, replace=False), rng.integers(self.nodes, size=self.gaps)] = np.nan
        return values

    @property
    def covariance(self) -> Floats:
        return np.cov(self.values.T)

    @property
    def groups(self) -> dict[int, Floats]:
        """Two related tables."""
        return {0: self.values, 1: attrs.evolve(self, seed=self.seed + 1).values}


def tables(outliers: int = 0, gaps: int = 0, fewest_rows: int = 60) -> st.SearchStrategy[Table]:
    sizes = st.integers(3, 7), st.integers(fewest_rows, 2 * fewest_rows)
    return st.builds(Table, *sizes, st.integers(0, outliers), st.integers(0, gaps), st.integers(0, 1000))


def samples_of(values: Floats) -> Samples:
    return Samples.of(np.ascontiguousarray(values), tuple(range(values.shape[1])))


def context_of(values: Floats, model: Model, weighting: Weighting) -> Context:
    return Context((samples_of(values),), model, weighting)


def evidence_of(values: Floats) -> Evidence:
    """The rows under their plain estimate."""
    samples, p = samples_of(values), values.shape[1]
    matrix = np.linalg.inv(np.cov(samples.values.T))
    point = Point(Precision(), np.r_[matrix[np.triu_indices(p, 1)], matrix.diagonal()], p)
    return Evidence(samples, samples.values.mean(axis=0), point)


def shuffle(size: int) -> list[int]:
    """An order in which nothing keeps its place."""
    order = np.random.default_rng(size).permutation(size)
    return [int(k) for k in np.roll(order, 1)[np.argsort(order)]]
