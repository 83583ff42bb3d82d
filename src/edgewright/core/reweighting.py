"""One group's side of the loop: from an estimate to the moments reweighted at it."""

import math

import attrs
import numpy as np

from edgewright.core.arrays import Flags
from edgewright.core.collapse import check_collapse
from edgewright.core.context import opening_moments
from edgewright.core.data import Data, Moments, Samples
from edgewright.core.evidence import Evidence
from edgewright.core.guards import array_from, fault, object_from
from edgewright.core.pacing import Pacer
from edgewright.core.point import Point
from edgewright.core.weighting import Trust, Weighting

_MAX_LOOKS = 8


@attrs.frozen(eq=False)
class Graph:
    """One group's estimate, the moments reweighted at it, and its residual on those."""

    point: Point
    moments: Moments
    residual: float
    #: The number of Gaussian rows that would pin the scatter down as well as the weighted rows do.
    information: float

    @property
    def pair_information(self) -> float:
        """The same for a typical pair of columns, which only some rows hold together if there are gaps."""
        coverage = self.moments.coverage
        return self.information * (1.0 if coverage is None else float(coverage.mean()) ** 2)


class Reweighting:
    """`used` are the moments to solve on, and `proposed` those that the solution then leads to."""

    def __init__(self, data: Data, weighting: Weighting, start: Graph | None) -> None:
        self.data, self.weighting = data, weighting
        self.iterates = isinstance(data, Samples) and weighting.iterates(data)
        self.used = self.proposed = start.moments if start and self.iterates else opening_moments(data, weighting)
        self._evidence: Evidence | None = None
        self._pacer, self._looks_left = Pacer(), _MAX_LOOKS if self.iterates else 0

    def reweigh(self, point: Point) -> None:
        if not self.iterates:
            return
        assert isinstance(self.data, Samples)
        self._evidence = None
        evidence = Evidence(self.data, self.used.location, point, self.proposed.cells)
        if self._looks_left:
            cells = self._find_cells(evidence)
            # Flags are yes or no, and those on the cut-off would never settle, so they are held once few change.
            self._looks_left = 0 if _nearly_same(cells, evidence.cells) else self._looks_left - 1
            evidence = attrs.evolve(evidence, cells=cells)
        self._evidence, self.proposed = evidence, self._moments(evidence)
        check_collapse(self.weighting, evidence, self.proposed, finished=False)

    def is_still(self, tol: float) -> bool:
        """Whether the flags and the location have settled. Their errors barely show in the residual."""
        if not self.iterates:
            return True
        assert isinstance(self.data, Samples)
        drift = np.abs(self.proposed.location - self.used.location) / self.data.profile.spread
        return not self._looks_left and drift.max() <= 10 * tol

    def advance(self) -> None:
        if self.iterates:
            self.used = self.proposed if self._looks_left else self._pacer.next(self.used, self.proposed)

    def finish(self, point: Point, residual: float) -> Graph:
        evidence, moments = self._evidence, self.proposed
        if evidence is None:
            return Graph(point, moments, residual, moments.effective_size)
        check_collapse(self.weighting, evidence, moments, finished=True)
        assert moments.weights is not None
        # A row sways the scatter by its weight times its distance. For Gaussian rows, E[d²] = (1 + 2/r)·E[d]².
        sway = moments.weights * evidence.distances
        rows = min(sway.sum() ** 2 / (sway @ sway) * (1 + 2 / max(evidence.dof.mean(), 1)), np.count_nonzero(sway))
        # The location that is reported is the one at which the rows were last weighed.
        return Graph(point, attrs.evolve(moments, location=evidence.location), residual, rows / evidence.samples.copies)

    def _moments(self, evidence: Evidence) -> Moments:
        part, shape = self.weighting, (evidence.samples.n_samples,)
        trust = object_from(part, "weigh", part.weigh(evidence), Trust)
        weights = array_from(part, "weigh", np.asarray(trust.weights, dtype=float), shape)
        if weights.min() < 0 or not weights.any() or not 0 < trust.factor < math.inf:
            raise fault(part, "weigh", "must return weights that are not negative or all zero, and a positive factor")
        presence = weights if trust.presence is None else array_from(part, "weigh", trust.presence, shape)
        return evidence.moments(weights, trust.factor, presence)

    def _find_cells(self, evidence: Evidence) -> Flags | None:
        cells = self.weighting.find_cells(evidence)
        if cells is not None and (np.shape(cells), getattr(cells, "dtype", 0)) != (evidence.samples.values.shape, bool):
            raise fault(self.weighting, "find_cells", "must return a boolean array of the table's shape, or None")
        return cells if cells is not None and cells.any() else None


def _nearly_same(found: Flags | None, before: Flags | None) -> bool:
    if found is None or before is None:
        return found is None
    return bool(np.bitwise_count(np.packbits(found) ^ np.packbits(before)).sum() <= 0.05 * np.count_nonzero(found))
