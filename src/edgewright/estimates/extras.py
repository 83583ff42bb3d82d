"""The further results of a model, such as the loadings of hidden factors."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from edgewright.core.guards import fault
from edgewright.core.loss import PerNode, Results
from edgewright.core.model import Model
from edgewright.numerics.arrays import Floats


def checked_results(model: Model, results: Results, n_nodes: int) -> Results:
    """Each becomes a file of its name, and a plain array in the saved fit."""
    checked: dict[str, Floats | PerNode] = {}
    for name, result in results.items():
        values = np.asarray(result.values if isinstance(result, PerNode) else result)
        fits = values.shape[:1] == (n_nodes,) or not isinstance(result, PerNode)
        if not (name.isidentifier() and name.isascii() and values.dtype.kind in "biuf" and values.ndim <= 2 and fits):
            raise fault(model, "loss", f"has the result {name!r}, which must be a plain name for a table of numbers")
        checked[name] = PerNode(values, result.power) if isinstance(result, PerNode) else values
    return checked


def labelled(result: Floats | PerNode, nodes: list[Hashable], units: Floats | None) -> Any:
    if not isinstance(result, PerNode):
        return result
    import pandas as pd

    values = result.values if units is None else (result.values.T * units**result.power).T
    return pd.DataFrame(values, pd.Index(nodes, tupleize_cols=False, name="node"))
