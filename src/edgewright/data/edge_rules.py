"""What the user knows about single edges, given by node name or as a matrix."""

from collections.abc import Hashable, Mapping
from numbers import Real
from operator import length_hint
from typing import Any

import attrs
import numpy as np

from edgewright.errors import SettingError, listing, unknown
from edgewright.numerics.arrays import Floats, Nodes, pair_count, pair_index
from edgewright.settings import check_number

RULES = ("allowed", "forbidden", "unpenalised", "multipliers")
Pairs = tuple[tuple[Hashable, Hashable, float], ...]


@attrs.frozen(eq=False)
class EdgeMatrix:
    values: Floats
    labels: Nodes | None

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, EdgeMatrix) and self.labels == other.labels and np.array_equal(self.values, other.values)
        )

    def __hash__(self) -> int:
        return hash(self.labels)

    def __repr__(self) -> str:
        return f"<{len(self.values)} × {len(self.values)} matrix>"


def edge_matrix(values: Any, labels: Nodes | None, name: str) -> EdgeMatrix:
    try:
        matrix = np.array(values, dtype=float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise SettingError(f"{name} must be pairs of node names, or a square matrix of numbers.")
    if labels is not None and len(labels) != len(matrix):
        raise SettingError(f"The matrix for {name} has {len(matrix)} rows and {len(labels)} node names.")
    np.fill_diagonal(matrix, 0.0)
    if name != "multipliers":
        matrix = np.where(np.isnan(matrix), np.nan, matrix != 0)
    if not (matrix >= 0).all():
        raise SettingError(f"The matrix for {name} has a negative or missing entry at {_first(~(matrix >= 0))}.")
    if not (symmetric := np.isclose(matrix, matrix.T, rtol=1e-8, atol=0)).all():
        raise SettingError(f"The matrix for {name} is not symmetric at {_first(~symmetric)}. Fill both triangles.")
    return EdgeMatrix(matrix, labels)


def _first(flags: Any) -> str:
    return "row {}, column {}".format(*np.argwhere(flags)[0])


def _edge_values(given: Any, field: "attrs.Attribute[Any]") -> Pairs | EdgeMatrix | None:
    """Bring the forms that users hold edges in down to two."""
    if given is None or isinstance(given, EdgeMatrix):
        return given
    if hasattr(given, "columns"):
        if not {"source", "target"} <= set(given.columns):
            labels = tuple(given.columns)
            return edge_matrix(
                given.loc[list(labels)] if set(given.index) == set(labels) else given, labels, field.name
            )
        ends, others = zip(given["source"], given["target"], strict=True), given.drop(columns=["source", "target"])
        valued = field.name == "multipliers" and others.shape[1] == 1
        given = dict(zip(ends, others.iloc[:, 0], strict=True)) if valued else list(ends)
    if isinstance(given, np.ndarray) and (given.ndim != 2 or given.shape[1] != 2 or len(given) == 2):
        return edge_matrix(given, None, field.name)
    if isinstance(given, Mapping):
        for pair, value in given.items():
            if value != np.inf:
                check_number(f"The value for {pair!r} in {field.name}", value)
        given = [(*pair, value) if isinstance(pair, tuple) else () for pair, value in given.items()]
    elif isinstance(given, list) and len(given) > 2 and all(length_hint(row) == len(given) for row in given):
        return edge_matrix(given, None, field.name)
    try:
        pairs = [() if isinstance(pair, str) else tuple(pair) for pair in given]
    except TypeError:
        pairs = [()]
    if any(len(pair) not in (2, 3) or not all(isinstance(x, Real | np.bool_) for x in pair[2:]) for pair in pairs):
        raise SettingError(f"{field.name} must be pairs of node names, such as [('a', 'b')], or a square matrix.")
    if field.name == "multipliers" and any(len(pair) == 2 for pair in pairs):
        raise SettingError("multipliers needs a number for each edge: a mapping, a matrix, or one third column.")
    return tuple((pair[0], pair[1], float(pair[2]) if len(pair) == 3 else 1.0) for pair in pairs)


def _rule() -> Any:
    return attrs.field(default=None, converter=attrs.Converter(_edge_values, takes_field=True))


@attrs.frozen(kw_only=True)
class EdgeRules:
    """Edges that are treated differently from the rest.

    Each field takes pairs of node names, an edge list with the columns `source` and `target`, or a symmetric matrix
    (a data frame is matched by name). `multipliers` takes a matrix or a mapping from pairs to numbers.
    """

    #: The only edges that may appear.
    allowed: Any = _rule()
    forbidden: Any = _rule()
    unpenalised: Any = _rule()
    #: Factors on the sparsity penalty, 1 where none is given.
    multipliers: Any = _rule()
    #: All of the table's columns. A matrix without labels is read in this order, and rules on dropped columns lapse.
    columns: Nodes | None = attrs.field(default=None, repr=False, eq=False)

    #: Pairs that the table says nothing about, which are forbidden too.
    unobserved_pairs: Any = attrs.field(default=(), repr=False, eq=False)

    def apply(self, nodes: Nodes, slopes: Floats, ridge: Floats | None) -> None:
        """Change each pair's slope and ridge in place. A forbidden edge gets an infinite slope."""
        if self.multipliers is not None:
            multipliers = self._vector(self.multipliers, nodes, 1.0)
            finite = multipliers < np.inf
            slopes[finite] *= multipliers[finite]
            slopes[~finite] = np.inf
        if self.unpenalised is not None:
            free = self._vector(self.unpenalised, nodes, 0.0) != 0
            slopes[free] = 0.0
            if ridge is not None:
                ridge[free] = 0.0
        if self.forbidden is not None:
            slopes[self._vector(self.forbidden, nodes, 0.0) != 0] = np.inf
        if self.unobserved_pairs:
            slopes[self._vector(tuple((a, b, 1.0) for a, b in self.unobserved_pairs), nodes, 0.0) != 0] = np.inf
        if self.allowed is not None:
            slopes[self._vector(self.allowed, nodes, 0.0) == 0] = np.inf

    def _vector(self, rule: Pairs | EdgeMatrix, nodes: Nodes, default: float) -> Floats:
        columns, p = self.columns or nodes, len(nodes)
        if isinstance(rule, EdgeMatrix):
            if rule.labels is None and len(rule.values) != len(columns):
                raise SettingError(f"An edge matrix has {len(rule.values)} rows, but there are {len(columns)} columns.")
            place = {label: k for k, label in enumerate(rule.labels or columns)}
            if missing := [node for node in nodes if node not in place]:
                raise SettingError(f"An edge matrix lacks the nodes {listing(missing)}.")
            order = np.array([place[node] for node in nodes])
            heads, tails = np.triu_indices(p, 1)
            return np.asarray(rule.values[order[heads], order[tails]])
        vector = np.full(pair_count(p), default)
        place, known = {node: k for k, node in enumerate(nodes)}, set(columns)
        for head, tail, value in rule:
            for node in {head, tail} - known:
                raise unknown("node", node, columns)
            if head == tail:
                raise SettingError(f"An edge joins two different nodes, not {head!r} with itself.")
            if head in place and tail in place:
                vector[pair_index(place[head], place[tail], p)] = value
        return vector
